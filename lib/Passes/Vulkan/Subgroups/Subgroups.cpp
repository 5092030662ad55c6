#include "Subgroups.h"

using namespace mlir;
using namespace cg;

std::optional<SubgroupNeed> cg::findSubgroupNeed(gpu::GPUModuleOp module,
                                                 const Target &target) {
  bool hasLanes = false;
  int64_t width = 0, cluster = 1;
  module.walk([&](Operation *op) {
    hasLanes |= isa<gpu::LaneIdOp, gpu::NumSubgroupsOp, gpu::RotateOp,
                    gpu::ShuffleOp, gpu::SubgroupBroadcastOp, gpu::SubgroupIdOp,
                    gpu::SubgroupMmaLoadMatrixOp, gpu::SubgroupMmaStoreMatrixOp,
                    gpu::SubgroupReduceOp, gpu::SubgroupSizeOp>(op);
    if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
      width =
          std::max(width, getConstantIntValue(shuffle.getWidth()).value_or(0));
    if (auto rotate = dyn_cast<gpu::RotateOp>(op))
      width = std::max<int64_t>(width, rotate.getWidth());
    if (auto reduce = dyn_cast<gpu::SubgroupReduceOp>(op))
      cluster = std::max<int64_t>(cluster, reduce.getClusterSize().value_or(1));
  });
  if (!hasLanes)
    return std::nullopt;
  if (target.subgroupSize)
    return SubgroupNeed{target.subgroupSize, /*isExact=*/true};
  // The width of a shuffle tells what its author took a subgroup to be, unless
  // GPUs have no such subgroups.
  return SubgroupNeed{std::max<int64_t>(llvm::PowerOf2Ceil(width), cluster),
                      /*isExact=*/width >= 8 && llvm::isPowerOf2_64(width)};
}

Value cg::getThreadCoordinate(ImplicitLocOpBuilder &builder, Value linear,
                              ArrayRef<int32_t> sizes,
                              gpu::Dimension dimension) {
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(
        builder, builder.getIntegerAttr(linear.getType(), value));
  };
  auto axis = unsigned(dimension);
  Value row = builder.createOrFold<arith::DivUIOp>(
      linear, number(llvm::product_of(sizes.take_front(axis))));
  return builder.createOrFold<arith::RemUIOp>(row, number(sizes[axis]));
}
