// The ways in which a pass can get one op wrong.

#ifndef CG_TEST_PLUGIN_SLIPS_H
#define CG_TEST_PLUGIN_SLIPS_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

namespace cg::test {

struct Slip {
  llvm::StringLiteral name;
  bool (*fits)(mlir::Operation *);
  /// The builder stands just before the op.
  void (*apply)(mlir::ImplicitLocOpBuilder &, mlir::Operation *);
};

llvm::ArrayRef<Slip> getSlips();
/// The same ones, on the ops of the llvm and of the spirv dialect.
llvm::ArrayRef<Slip> getLoweredSlips();
llvm::ArrayRef<Slip> getSpirvSlips();

inline mlir::Type getResultElement(mlir::Operation *op) {
  return op->getNumResults() == 1 ? getElementTypeOrSelf(op->getResult(0))
                                  : mlir::NoneType::get(op->getContext());
}

/// Whether it computes data, and not an address.
inline bool isOnData(mlir::Operation *op) {
  return !op->use_empty() && getResultElement(op).isIntOrFloat();
}

/// Gives the users of `value` what `change` makes of it.
inline void rewriteUses(mlir::ImplicitLocOpBuilder &b, mlir::Value value,
                        llvm::function_ref<mlir::Value()> change) {
  auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
  b.setInsertionPointAfterValue(value);
  mlir::Value changed = change();
  for (mlir::OpOperand *use : uses)
    use->set(changed);
}

using Rename = std::pair<llvm::StringLiteral, llvm::StringLiteral>;

inline llvm::StringRef findOtherName(llvm::ArrayRef<Rename> renames,
                                     mlir::Operation *op) {
  for (auto [name, other] : renames)
    if (op->getName().getStringRef() == name)
      return other;
  return "";
}

template <const auto &Table>
constexpr Slip renaming(llvm::StringLiteral name) {
  return {name,
          [](mlir::Operation *op) {
            return isOnData(op) && !findOtherName(Table, op).empty();
          },
          [](mlir::ImplicitLocOpBuilder &b, mlir::Operation *op) {
            op->replaceAllUsesWith(b.OpBuilder::create(
                op->getLoc(), b.getStringAttr(findOtherName(Table, op)),
                op->getOperands(), op->getResultTypes()));
            op->erase();
          }};
}

} // namespace cg::test

#endif // CG_TEST_PLUGIN_SLIPS_H
