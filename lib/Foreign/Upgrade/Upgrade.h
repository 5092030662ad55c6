// Brings IR from other versions of MLIR to this one. What cannot be parsed is
// edited as text; what only fails to verify is mended as IR.

#ifndef CG_FOREIGN_UPGRADE_UPGRADE_H
#define CG_FOREIGN_UPGRADE_UPGRADE_H

#include "mlir/IR/Operation.h"

#include <set>

namespace cg {

/// What was done to the input, for the user.
struct UpgradeLog {
  /// The constructs that were upgraded, by their old spelling.
  std::set<std::string> upgraded;
  /// How many top-level ops were left out as host code.
  int hostOps = 0;
  /// The names of the ops that were read for their structure alone.
  std::set<std::string> unread;
  /// Whether anything else was read that belongs to no known dialect.
  bool hasUnknownSymbols = false;
};

/// Every token of the result is on the line that it came from.
std::string upgradeText(llvm::StringRef text, mlir::MLIRContext &context,
                        UpgradeLog &log, bool keepsHostCode);

/// Mends IR that was parsed from `upgradeText`'s result and not yet verified.
mlir::LogicalResult upgradeOps(mlir::Operation *root, UpgradeLog &log);

/// How many operands a TOSA op has today, if it once had fewer; otherwise 0.
size_t getTosaOperandCount(llvm::StringRef name);

/// The part of `upgradeOps` for one op, if it is of TOSA.
mlir::LogicalResult upgradeTosaOp(mlir::Operation *op, UpgradeLog &log);

} // namespace cg

#endif // CG_FOREIGN_UPGRADE_UPGRADE_H
