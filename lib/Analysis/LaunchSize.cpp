#include "Readers.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace cg;
using namespace cg::analysis;

/// The extents that are left out are 1.
template <typename T>
static Extents toExtents(ArrayRef<T> sizes) {
  Extents extents = {1, 1, 1};
  for (auto [extent, size] : llvm::zip(extents, sizes))
    extent = size;
  return extents;
}

static Extents toExtents(gpu::KernelDim3 sizes) {
  return {getConstantIntValue(sizes.x), getConstantIntValue(sizes.y),
          getConstantIntValue(sizes.z)};
}

static Extents toExtents(ArrayAttr sizes) {
  SmallVector<std::optional<int64_t>> numbers;
  for (Attribute size : sizes)
    numbers.push_back(getConstantIntValue(size));
  return toExtents(ArrayRef(numbers));
}

static Extents findStatedWorkgroupSize(Operation *function) {
  for (StringRef name : {"known_block_size", "gpu.known_block_size",
                         "nvvm.reqntid", "rocdl.reqd_work_group_size"})
    if (auto sizes = function->getAttrOfType<DenseI32ArrayAttr>(name))
      return toExtents(sizes.asArrayRef());
  if (auto abi = function->getAttrOfType<spirv::EntryPointABIAttr>(
          spirv::getEntryPointABIAttrName());
      abi && abi.getWorkgroupSize())
    return toExtents(abi.getWorkgroupSize().asArrayRef());

  if (function->getName().getStringRef() == "spirv.func" &&
      function->getBlock())
    for (Operation &op : *function->getBlock())
      if (auto mode =
              op.getAttrOfType<spirv::ExecutionModeAttr>("execution_mode");
          mode && mode.getValue() == spirv::ExecutionMode::LocalSize &&
          op.getAttrOfType<FlatSymbolRefAttr>("fn").getValue() ==
              getSymbolName(function))
        return toExtents(op.getAttrOfType<ArrayAttr>("values"));
  return {};
}

template <typename OpT>
static void readLaunch(OpT launch, Profile &profile) {
  if (Extents sizes = toExtents(launch.getBlockSizeOperandValues());
      !profile.workgroupSize[0])
    profile.workgroupSize = sizes;
  profile.workgroupCount = toExtents(launch.getGridSizeOperandValues());
  Value size = launch.getDynamicSharedMemorySize();
  if (size && getConstantIntValue(size) != 0)
    profile.allocations.push_back({MemorySpace::Shared,
                                   getConstantIntValue(size), launch,
                                   launch.getLoc(), "dynamic shared memory",
                                   /*isOfLaunch=*/true});
}

void cg::analysis::readLaunchSize(Profile &profile) {
  const Kernel &kernel = profile.kernel;
  if (isFunction(kernel.op))
    profile.workgroupSize = findStatedWorkgroupSize(kernel.op);
  if (auto launch = dyn_cast_or_null<gpu::LaunchOp>(kernel.launch))
    readLaunch(launch, profile);
  if (auto launch = dyn_cast_or_null<gpu::LaunchFuncOp>(kernel.launch))
    readLaunch(launch, profile);
}
