// The part of `OpScalarizer` that turns masked and strided accesses into those
// of single elements.

#include "Scalarizer.h"

#include <map>

using namespace mlir;
using namespace cg;

Value OpScalarizer::accessElement(Value buffer, ValueRange indices,
                                  Value condition, Value value) {
  bool isLoad = op->getNumResults() != 0;
  auto emit = [&](OpBuilder &at) -> Value {
    if (isLoad)
      return memref::LoadOp::create(at, op->getLoc(), buffer, indices);
    memref::StoreOp::create(at, op->getLoc(), value, buffer, indices);
    return nullptr;
  };
  if (!condition)
    return emit(builder);
  auto yield = [&](OpBuilder &at, Value result) {
    scf::YieldOp::create(at, op->getLoc(),
                         isLoad ? ValueRange(result) : ValueRange());
  };
  auto choice = scf::IfOp::create(
      builder, condition, [&](OpBuilder &at, Location) { yield(at, emit(at)); },
      [&](OpBuilder &at, Location) { yield(at, value); });
  return isLoad ? choice.getResult(0) : nullptr;
}

Elements OpScalarizer::transfer(VectorTransferOpInterface transfer,
                                AtPosition getValue) {
  AffineMap map = transfer.getPermutationMap();
  return tabulate(
      transfer.getVectorType().getShape(), [&](const Position &position) {
        SmallVector<Value> indices = transfer.getIndices();
        // A mask has the dimensions of the buffer that the vector spans.
        std::map<unsigned, int64_t> maskPosition;
        Value isEnabled;
        for (auto [dim, coordinate] : llvm::enumerate(position)) {
          if (transfer.isBroadcastDim(dim))
            continue;
          unsigned source = map.getDimPosition(dim);
          maskPosition[source] = coordinate;
          indices[source] = builder.createOrFold<arith::AddIOp>(
              indices[source], index(coordinate));
          if (!transfer.isDimInBounds(dim))
            isEnabled =
                both(isEnabled, isBelow(indices[source],
                                        builder.createOrFold<memref::DimOp>(
                                            transfer.getBase(), source)));
        }
        if (Value mask = transfer.getMask())
          isEnabled =
              both(isEnabled,
                   at(mask, Position(llvm::make_second_range(maskPosition))));
        return accessElement(transfer.getBase(), indices, isEnabled,
                             getValue(position));
      });
}

std::optional<Elements> OpScalarizer::access() {
  // `offsets` is null for adjacent elements.
  auto masked = [&](auto access, Value values, Value offsets) {
    return tabulate(shapeOf(values), [&](const Position &position) {
      SmallVector<Value> indices(op->getOperands().drop_front().take_front(
          cast<MemRefType>(access.getBase().getType()).getRank()));
      if (offsets)
        indices.back() = builder.createOrFold<arith::AddIOp>(
            indices.back(), getValueOrCreateCastToIndexLike(
                                builder, op->getLoc(), builder.getIndexType(),
                                at(offsets, position)));
      else
        for (auto [start, step] :
             llvm::zip(llvm::reverse(indices), llvm::reverse(position)))
          start = builder.createOrFold<arith::AddIOp>(start, index(step));
      return accessElement(access.getBase(), indices,
                           at(access.getMask(), position),
                           at(values, position));
    });
  };
  if (llvm::any_of(op->getOperandTypes(), [](Type type) {
        return isa<BaseMemRefType, TensorType>(type) &&
               (!isa<MemRefType>(type) ||
                isa<VectorType>(getElementTypeOrSelf(type)));
      }))
    return std::nullopt;
  return Switch(op)
      .Case([&](vector::TransferReadOp read) {
        return transfer(read,
                        [&](const Position &) { return read.getPadding(); });
      })
      .Case([&](vector::TransferWriteOp write) {
        return transfer(write, [&](const Position &position) {
          return at(write.getVector(), position);
        });
      })
      .Case([&](vector::MaskedLoadOp load) {
        return masked(load, load.getPassThru(), nullptr);
      })
      .Case([&](vector::MaskedStoreOp store) {
        return masked(store, store.getValueToStore(), nullptr);
      })
      .Case([&](vector::GatherOp gather) {
        return masked(gather, gather.getPassThru(), gather.getIndices());
      })
      .Case([&](vector::ScatterOp scatter) {
        return masked(scatter, scatter.getValueToStore(), scatter.getIndices());
      })
      .Default(std::nullopt);
}
