// Reads the IR of a dump, whichever compiler printed it.

#ifndef CG_FOREIGN_LOG_PARSEDUMP_H
#define CG_FOREIGN_LOG_PARSEDUMP_H

#include "mlir/IR/Operation.h"
#include "mlir/IR/OwningOpRef.h"

namespace cg {

struct ParsedDump {
  /// Null if the text does not parse.
  mlir::OwningOpRef<mlir::Operation *> root;
  /// Why it does not parse or verify; empty if it does.
  std::string problem;
  /// The line that has to precede the text, if it holds unread ops.
  std::string mark;
};

/// Ops that cannot be parsed are read for their structure alone.
ParsedDump parseDump(llvm::StringRef text, llvm::StringRef name,
                     mlir::MLIRContext &context);

} // namespace cg

#endif // CG_FOREIGN_LOG_PARSEDUMP_H
