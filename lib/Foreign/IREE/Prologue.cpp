#include "Prologue.h"

#include "Dialect/CgDialect.h"
#include "Support/Sources.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace cg;

Prologue::Prologue(func::FuncOp function) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (BindingOp binding : function.front().getOps<BindingOp>())
    builder.setInsertionPointAfter(binding);
  marker = arith::ConstantIndexOp::create(builder, function.getLoc(), 0);
}

Value Prologue::hoist(Value value) {
  auto isForeignArgument = [&](Value source) {
    return isa<BlockArgument>(source) &&
           (source.getParentBlock() != marker->getBlock() ||
            !source.getType().isIntOrIndex());
  };
  auto canHoist = [&](Operation *op) {
    return llvm::is_contained({"affine", "arith"},
                              op->getName().getDialectNamespace()) &&
           op->getNumResults() == 1 && op->getNumRegions() == 0 &&
           isMemoryEffectFree(op) &&
           llvm::none_of(op->getOperands(), isForeignArgument);
  };
  SmallVector<Operation *> ops = collectSourceOps(
      value, [&](Value source) { return contains(source.getDefiningOp()); });
  if (isForeignArgument(value) || !llvm::all_of(ops, canHoist))
    return {};
  for (Operation *op : ops)
    value = replaceByCopy(op);
  return value;
}

Value Prologue::replaceByCopy(Operation *op) {
  // The original stays, unused, so that no handle to it dangles.
  Operation *copy = OpBuilder(marker).clone(*op);
  for (Operation &earlier :
       llvm::make_range(marker->getBlock()->begin(), copy->getIterator())) {
    if (OperationEquivalence::isEquivalentTo(
            &earlier, copy, OperationEquivalence::exactValueMatch, nullptr,
            OperationEquivalence::IgnoreLocations)) {
      std::exchange(copy, &earlier)->erase();
      break;
    }
  }
  op->replaceAllUsesWith(copy);
  return copy->getResult(0);
}
