#include "Prologue.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace cg;

Prologue::Prologue(func::FuncOp function) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  marker = arith::ConstantIndexOp::create(builder, function.getLoc(), 0);
}

Value Prologue::hoist(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return value.getParentBlock() == marker->getBlock() &&
                   value.getType().isIntOrIndex()
               ? value
               : Value();
  if (contains(op))
    return value;
  if (!llvm::is_contained({"affine", "arith"},
                          op->getName().getDialectNamespace()) ||
      op->getNumResults() != 1 || op->getNumRegions() ||
      !isMemoryEffectFree(op))
    return {};
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(hoist(operand)))
      return {};

  // The original stays, unused, so that no handle to it dangles.
  Operation *copy = OpBuilder(marker).clone(*op);
  copy->setOperands(operands);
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
