// Some of upstream's ops have parsers that crash on text that is wrong or cut
// off. That is bad input, and has to end in an error.

#ifndef CG_PIPELINES_GUARDEDPARSE_H
#define CG_PIPELINES_GUARDEDPARSE_H

#include "mlir/IR/AsmState.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

namespace cg {

/// As `parseSourceFileForTool`, but a bad access within a `parse` function of
/// libMLIR becomes an error, and what was parsed so far is leaked. A crash in
/// any other code, such as a plugin's, is left to show its stack.
mlir::OwningOpRef<mlir::Operation *>
parseGuarded(const std::shared_ptr<llvm::SourceMgr> &sources,
             const mlir::ParserConfig &config, bool implicitModule);

} // namespace cg

#endif // CG_PIPELINES_GUARDEDPARSE_H
