#include "Passes.h"

#include "Dialect/Targets.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_PACKSHAREDMEMORYPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Gives shared memory its name wherever `launch` uses its number.
static void nameAddressSpace(gpu::LaunchOp launch, Attribute space) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](MemRefType type) -> Type {
    if (!isSharedMemory(type))
      return type;
    return MemRefType(MemRefType::Builder(type).setMemorySpace(space));
  });
  replacer.recursivelyReplaceElementsIn(launch, /*replaceAttrs=*/false,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

static LogicalResult packAsDynamic(gpu::LaunchOp launch,
                                   ArrayRef<memref::AllocOp> allocs,
                                   Attribute space) {
  Location loc = launch.getLoc();
  Value reserved = launch.getDynamicSharedMemorySize();
  std::optional<int64_t> end = reserved ? getConstantIntValue(reserved) : 0;
  if (!end)
    return emitError(loc)
           << "cannot place allocations after an unknown amount of "
              "dynamic shared memory";
  OpBuilder builder = OpBuilder::atBlockBegin(&launch.getBody().front());
  Value memory = gpu::DynamicSharedMemoryOp::create(
      builder, loc,
      MemRefType::get({ShapedType::kDynamic}, builder.getI8Type(), AffineMap(),
                      space));

  for (memref::AllocOp alloc : allocs) {
    int64_t start = llvm::alignTo(
        *end, std::max<uint64_t>(sharedBufferAlignment,
                                 alloc.getAlignment().value_or(1)));
    end = start + *getBufferBytes(alloc.getType());
    builder.setInsertionPoint(alloc);
    Value shift = arith::ConstantIndexOp::create(builder, loc, start);
    IRRewriter(alloc).replaceOpWithNewOp<memref::ViewOp>(
        alloc, alloc.getType(), memory, shift, ValueRange());
  }
  builder.setInsertionPoint(launch);
  launch.getDynamicSharedMemorySizeMutable().assign(
      arith::ConstantIntOp::create(builder, loc, *end, 32));
  return success();
}

static LogicalResult packKernel(gpu::LaunchOp launch) {
  SmallVector<memref::AllocOp> allocs = collectSharedBuffers(launch);
  // Without a target, shared memory is packed as for CUDA.
  const Target *target = findTargetOf(launch);
  Api api = target ? target->api : Api::Cuda;
  if (allocs.empty() || api == Api::Vulkan)
    return success();
  auto space = gpu::AddressSpaceAttr::get(launch.getContext(),
                                          gpu::AddressSpace::Workgroup);
  nameAddressSpace(launch, space);
  for (memref::AllocOp alloc : allocs) {
    if (!getBufferBytes(alloc.getType()) ||
        !alloc.getType().getLayout().isIdentity())
      return emitError(alloc.getLoc())
             << "a buffer in shared memory must be static and dense, but is a "
             << alloc.getType();
    eraseDeallocs(alloc);
  }
  if (api == Api::Cuda)
    return packAsDynamic(launch, allocs, space);
  // AMD's backend budgets registers by the static shared memory that it sees.
  for (memref::AllocOp alloc : allocs) {
    alloc.replaceAllUsesWith(
        launch.addWorkgroupAttribution(alloc.getType(), alloc.getLoc()));
    alloc.erase();
  }
  return success();
}

namespace {
struct PackSharedMemory final
    : cg::impl::PackSharedMemoryPassBase<PackSharedMemory> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), packKernel)))
      signalPassFailure();
  }
};
} // namespace
