#include "Passes.h"

#include "Dialect/Targets.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_NORMALIZEKERNELMEMORYPASS
#include "Passes/Dispatch/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static void allocateAttributions(gpu::LaunchOp launch) {
  Block &body = launch.getBody().front();
  OpBuilder builder = OpBuilder::atBlockBegin(&body);
  SmallVector<BlockArgument> buffers(launch.getWorkgroupAttributions());
  if (buffers.empty() || !llvm::all_of(buffers, [](BlockArgument buffer) {
        return isSharedMemory(buffer) &&
               cast<MemRefType>(buffer.getType()).hasStaticShape();
      }))
    return;
  for (BlockArgument buffer : buffers)
    buffer.replaceAllUsesWith(memref::AllocOp::create(
        builder, buffer.getLoc(), cast<MemRefType>(buffer.getType())));
  body.eraseArguments(buffers.front().getArgNumber(), buffers.size());
  launch->setAttr(launch.getNumWorkgroupAttributionsAttrName(),
                  builder.getI64IntegerAttr(0));
}

static void replaceGlobals(gpu::LaunchOp launch) {
  llvm::StringMap<Value> buffers;
  for (auto access : collectKernelOps<memref::GetGlobalOp>(launch)) {
    MemRefType type = access.getType();
    bool isShared = isSharedMemory(type);
    // An empty array stands for the launch's dynamic shared memory.
    if (isShared ? type.getNumElements() == 0 : bool(type.getMemorySpace()))
      continue;
    Value &buffer = buffers[access.getName()];
    if (!buffer && isShared) {
      OpBuilder builder = OpBuilder::atBlockBegin(&launch.getBody().front());
      buffer = memref::AllocOp::create(builder, access.getLoc(), type);
    } else if (!buffer) {
      buffer = OpBuilder(launch).clone(*access)->getResult(0);
    }
    access.replaceAllUsesWith(buffer);
    access.erase();
  }
}

/// Gives each view of dynamic shared memory an allocation of its own, if their
/// places are known and do not overlap.
static void allocateDynamicViews(gpu::LaunchOp launch) {
  using Range = std::pair<int64_t, int64_t>;
  llvm::MapVector<std::pair<Range, Type>, SmallVector<memref::ViewOp>> parts;
  for (auto memory : collectKernelOps<gpu::DynamicSharedMemoryOp>(launch))
    for (Operation *user : memory->getUsers()) {
      auto view = dyn_cast<memref::ViewOp>(user);
      if (!view)
        return;
      std::optional<int64_t> start = getConstantIntValue(view.getByteShift());
      std::optional<int64_t> bytes = getBufferBytes(view.getType());
      if (!start || !bytes)
        return;
      parts[{{*start, *start + *bytes}, view.getType()}].push_back(view);
    }
  SmallVector<Range> ranges = llvm::map_to_vector(
      parts, [](const auto &part) { return part.first.first; });
  llvm::sort(ranges);
  for (auto [range, next] :
       llvm::zip(ranges, llvm::drop_begin(ranges, !ranges.empty())))
    if (range.second > next.first)
      return;

  OpBuilder builder = OpBuilder::atBlockBegin(&launch.getBody().front());
  for (SmallVector<memref::ViewOp> &views : llvm::make_second_range(parts)) {
    Value buffer = memref::AllocOp::create(builder, views.front().getLoc(),
                                           views.front().getType());
    for (memref::ViewOp view : views)
      view.replaceAllUsesWith(buffer);
  }
  launch.getDynamicSharedMemorySizeMutable().clear();
  eraseDeadOps(launch);
}

namespace {
struct NormalizeKernelMemory final
    : cg::impl::NormalizeKernelMemoryPassBase<NormalizeKernelMemory> {
  void runOnOperation() override {
    const Target *target = findTargetOf(getOperation());
    bool isVulkan = target && target->api == Api::Vulkan;
    getOperation().walk([&](gpu::LaunchOp launch) {
      if (isVulkan && launch.getDynamicSharedMemorySize())
        allocateDynamicViews(launch);
      allocateAttributions(launch);
      replaceGlobals(launch);
    });
  }
};
} // namespace
