// The dialects of IREE and rocMLIR, as far as they can be read.

#ifndef CG_FOREIGN_SYNTAX_FOREIGNDIALECTS_H
#define CG_FOREIGN_SYNTAX_FOREIGNDIALECTS_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/ADT/StringRef.h"

namespace cg {

/// Any op may carry this dialect's name. An upgrade gives it to an old op, to
/// be replaced after parsing.
constexpr llvm::StringLiteral outdatedDialect = "cg_outdated";

/// Lets `context` load these dialects, where it knows none of the same name.
void addForeignDialects(mlir::MLIRContext &context);

/// Lets `context` hold unregistered ops, of these dialects too.
void admitUnknownOps(mlir::MLIRContext &context);

bool isForeignDialect(llvm::StringRef name);

} // namespace cg

#endif // CG_FOREIGN_SYNTAX_FOREIGNDIALECTS_H
