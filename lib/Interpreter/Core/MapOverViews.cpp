// Elementwise ops, such as those of `arith`, on tensors. A tensor has a slot
// besides its view, which holds each of its elements in turn.

#include "Decoder.h"
#include "Memory.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace cg::interp {
namespace {

struct MappedTensor {
  ViewReg view;
  Reg element;
  ElementLayout layout;
};

struct TensorMap {
  bool run(Thread &t) const;

  SmallVector<MappedTensor> operands, results;
  Label body;
};

} // namespace

bool TensorMap::run(Thread &t) const {
  const Indices &shape = t[operands.front().view].sizes;
  for (const MappedTensor &operand : operands)
    if (t[operand.view].sizes != shape)
      return t.fail(FailureKind::OutOfBounds,
                    "the operands have the shapes " + formatShape(shape) +
                        " and " + formatShape(t[operand.view].sizes));
  for (const MappedTensor &result : results)
    if (!allocate(t, t[result.view], result.layout, shape, Storage::Tensor))
      return false;
  return forEachIndex(shape, [&](ArrayRef<int64_t> index) {
    int64_t position = 0;
    for (const MappedTensor &operand : operands)
      if (!locate(t, t[operand.view], index, position) ||
          !load(t, t[operand.view], position, t[operand.element]))
        return false;
    return t.runNested(body) &&
           llvm::all_of(results, [&](const MappedTensor &result) {
             return locate(t, t[result.view], index, position) &&
                    store(t, t[result.view], position, t[result.element]);
           });
  });
}

bool mapsOverViews(Operation *op) {
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return isView(select.getCondition().getType());
  return op->hasTrait<OpTrait::Elementwise>() &&
         llvm::any_of(op->getOperandTypes(), isView);
}

void emitMapOverViews(Decoder &d, Operation *op,
                      const OpTable::Handler &handler) {
  if (llvm::any_of(op->getOperandTypes(), [](Type type) {
        return isa<BaseMemRefType>(type) ||
               isa<VectorType>(getElementTypeOrSelf(type));
      }))
    return d.emitUnsupported("on memrefs or tensors of vectors");
  TensorMap map;
  map.body = d.decodeNested([&] { handler(d, op); });
  auto collect = [&](ValueRange values, SmallVector<MappedTensor> &tensors) {
    for (Value value : values)
      if (isView(value.getType()))
        tensors.push_back(
            {d.view(value), d.reg(value), ElementLayout::of(value.getType())});
  };
  collect(op->getOperands(), map.operands);
  collect(op->getResults(), map.results);
  d.emit([=](Thread &t) { return map.run(t); });
}

} // namespace cg::interp
