#include "Slices.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace cg;

std::optional<SmallVector<int64_t>>
cg::matchSliceShape(ArrayRef<OpFoldResult> sizes, ArrayRef<int64_t> shape) {
  SmallVector<int64_t> kept;
  int64_t toDrop = int64_t(sizes.size()) - int64_t(shape.size());
  for (OpFoldResult size : sizes) {
    int64_t extent = getConstantIntValue(size).value_or(ShapedType::kDynamic);
    if (extent == 1 && toDrop > 0 &&
        (kept.size() >= shape.size() || shape[kept.size()] != 1))
      --toDrop;
    else
      kept.push_back(extent);
  }
  if (failed(verifyCompatibleShape(kept, shape)))
    return std::nullopt;
  return kept;
}

Value cg::createSubview(ImplicitLocOpBuilder &builder, Value buffer,
                        ArrayRef<int64_t> shape, const SliceBounds &bounds) {
  SliceBounds folded = bounds;
  for (auto *list : {&folded.offsets, &folded.sizes, &folded.strides})
    (void)foldDynamicIndexList(*list);
  auto &[offsets, sizes, strides] = folded;
  MemRefType type = memref::SubViewOp::inferRankReducedResultType(
      *matchSliceShape(sizes, shape), cast<MemRefType>(buffer.getType()),
      offsets, sizes, strides);
  return memref::SubViewOp::create(builder, type, buffer, offsets, sizes,
                                   strides);
}

Value cg::loadTensor(ImplicitLocOpBuilder &builder, Value buffer, Type type) {
  Value tensor = bufferization::ToTensorOp::create(
      builder, memref::getTensorTypeFromMemRefType(buffer.getType()), buffer,
      /*restrict=*/true);
  return builder.createOrFold<tensor::CastOp>(type, tensor);
}

void cg::storeTensor(ImplicitLocOpBuilder &builder, Value tensor,
                     Value buffer) {
  tensor = builder.createOrFold<tensor::CastOp>(
      memref::getTensorTypeFromMemRefType(buffer.getType()), tensor);
  bufferization::MaterializeInDestinationOp::create(
      builder, Type(), tensor, buffer,
      /*restrict=*/false, /*writable=*/true);
}
