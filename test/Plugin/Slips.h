// The ways in which a pass can get one op wrong.

#ifndef CG_TEST_PLUGIN_SLIPS_H
#define CG_TEST_PLUGIN_SLIPS_H

#include "mlir/IR/Builders.h"

namespace cg::test {

struct Slip {
  llvm::StringLiteral name;
  bool (*fits)(mlir::Operation *);
  /// The builder stands just before the op.
  void (*apply)(mlir::ImplicitLocOpBuilder &, mlir::Operation *);
};

llvm::ArrayRef<Slip> getSlips();

} // namespace cg::test

#endif // CG_TEST_PLUGIN_SLIPS_H
