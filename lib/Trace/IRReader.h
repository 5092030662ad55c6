// Reading the states of runs, whoever wrote them.

#ifndef CG_TRACE_IRREADER_H
#define CG_TRACE_IRREADER_H

#include "Constants.h"
#include "cg/Trace/Trace.h"

namespace cg {
class Importer;

/// Makes a context with no threads, in which nothing has been read yet.
using ContextFactory = std::function<std::unique_ptr<mlir::MLIRContext>()>;

/// Reads all into one context, so that types and attributes can be compared.
class IRReader {
public:
  IRReader(ContextFactory makeContext, Importer *importer)
      : makeContext(std::move(makeContext)), importer(importer) {}

  /// Tries our dialects, then the importer. For text in generic form, it then
  /// takes what it cannot read as opaque, and at last all ops. Says nothing,
  /// and returns null, if all that fails.
  SharedIR read(llvm::StringRef bytes);

  /// Reads what `ConstantWriter::writeBytecode` wrote.
  SharedIR readRecorded(llvm::StringRef bytes, bool elidesConstants);

  mlir::MLIRContext &getContext();

  ConstantPool constants;

private:
  SharedIR readKnownParts(llvm::StringRef bytes);

  ContextFactory makeContext;
  Importer *importer;
  std::shared_ptr<mlir::MLIRContext> context, opaqueContext;
  /// Of the types and attributes that were in doubt, whether they can be read.
  std::map<std::string, bool, std::less<>> verdicts;
  std::vector<std::string> refusedOps;
};

} // namespace cg

#endif // CG_TRACE_IRREADER_H
