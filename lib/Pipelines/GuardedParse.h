// Some of upstream's ops have parsers that crash on text that is wrong or cut
// off. That is bad input, and has to end in an error.

#ifndef CG_PIPELINES_GUARDEDPARSE_H
#define CG_PIPELINES_GUARDEDPARSE_H

#include "mlir/IR/AsmState.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

namespace cg {

/// For a tool, which has nothing left to do once its input is refused. From now
/// on, text is parsed only once: on a crash, this process or the child that
/// parses prints the error and exits with `status`.
void exitOnParserCrash(int status);

/// As `parseSourceFileForTool`, but a bad access within a `parse` function of
/// libMLIR becomes an error. To see that coming, a child tries the text first;
/// in a tool, only if the call `mustReturn` or a parser has crashed before. A
/// crash in any other code, such as a plugin's, is left to show its stack.
mlir::OwningOpRef<mlir::Operation *>
parseGuarded(const std::shared_ptr<llvm::SourceMgr> &sources,
             const mlir::ParserConfig &config, bool implicitModule,
             bool mustReturn);

} // namespace cg

#endif // CG_PIPELINES_GUARDEDPARSE_H
