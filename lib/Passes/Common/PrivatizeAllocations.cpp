#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "Passes/Plan/Tiling.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"

namespace cg {
#define GEN_PASS_DEF_PRIVATIZEALLOCATIONSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Above this, a single thread's temporary goes to global memory.
constexpr int64_t maxSerialPrivateBytes = 4096;

/// Whether `buffer`, or a view of it, is carried out of its block. The buffers
/// of two loop iterations may then be alive at once.
static bool outlivesBlock(Value buffer) {
  for (SmallVector<Value> views = {buffer}; !views.empty();)
    for (Operation *user : views.pop_back_val().getUsers()) {
      if (user->hasTrait<OpTrait::IsTerminator>())
        return true;
      if (isa<ViewLikeOpInterface>(user))
        views.push_back(user->getResult(0));
    }
  return false;
}

static std::optional<MemRefType> getBoundingType(memref::AllocOp alloc) {
  MemRefType type = alloc.getType();
  if (type.hasStaticShape())
    return type;
  if (!type.getLayout().isIdentity())
    return std::nullopt;
  // Beside an extent of 0, the others need no bound.
  SmallVector<int64_t> shape;
  bool isBounded = true, isEmpty = false;
  for (OpFoldResult size : alloc.getMixedSizes()) {
    std::optional<int64_t> bound = getUpperBound(size);
    shape.push_back(std::max<int64_t>(bound.value_or(0), 0));
    isBounded &= bound.has_value();
    isEmpty |= bound && *bound <= 0;
  }
  if (!isBounded && !isEmpty)
    return std::nullopt;
  return MemRefType(MemRefType::Builder(type).setShape(shape));
}

static void replaceByArray(memref::AllocOp alloc, MemRefType arrayType,
                           gpu::LaunchOp launch) {
  Location loc = alloc.getLoc();
  OpBuilder builder = OpBuilder::atBlockBegin(&launch.getBody().front());
  Value array = memref::AllocaOp::create(builder, loc, arrayType);
  if (arrayType != alloc.getType()) {
    builder.setInsertionPoint(alloc);
    SmallVector<OpFoldResult> sizes = alloc.getMixedSizes();
    array = memref::ReinterpretCastOp::create(
        builder, loc, alloc.getType(), array, builder.getIndexAttr(0), sizes,
        memref::computeStridesIRBlock(loc, builder, sizes));
  }
  alloc.replaceAllUsesWith(array);
  alloc.erase();
}

static LogicalResult privatize(memref::AllocOp alloc) {
  auto launch = alloc->getParentOfType<gpu::LaunchOp>();
  if (alloc->getParentOp() != launch && outlivesBlock(alloc)) {
    remarkDeclined(launch, "cg-privatize-allocations",
                   "not private: a temporary outlives its loop iteration",
                   "memref.alloca private-bytes");
    return success();
  }
  eraseDeallocs(alloc);

  std::optional<MemRefType> type = getBoundingType(alloc);
  bool small = type && getBufferBytes(*type) <= maxSerialPrivateBytes;
  if (!small && hasOneThread(launch) && hasOneWorkgroup(launch) &&
      llvm::all_of(alloc->getOperands(), [&](Value size) {
        return succeeded(hoistToHost(size, launch));
      })) {
    alloc->moveBefore(launch);
    return success();
  }
  if (!type)
    return emitError(alloc.getLoc())
           << "a temporary of type " << alloc.getType()
           << " has no bound on its size, so it cannot be a private array";
  replaceByArray(alloc, *type, launch);
  return success();
}

namespace {
struct PrivatizeAllocations final
    : cg::impl::PrivatizeAllocationsPassBase<PrivatizeAllocations> {
  void runOnOperation() override {
    for (auto alloc : collectKernelOps<memref::AllocOp>(getOperation()))
      if (!isSharedMemory(alloc) && failed(privatize(alloc)))
        signalPassFailure();
  }
};
} // namespace
