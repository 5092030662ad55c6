#include "cg/Passes/Common/Passes.h"

#include "cg/Dialect/Targets.h"
#include "cg/Passes/Support/Buffers.h"
#include "cg/Passes/Support/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_CHECKRESOURCELIMITSPASS
#include "cg/Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Checks that `buffers`, each rounded up to `alignment`, and `reserved` more
/// bytes fit in `limit`.
static LogicalResult checkMemory(gpu::LaunchOp launch, const Target &target,
                                 StringRef space, ArrayRef<Value> buffers,
                                 int64_t reserved, int64_t alignment,
                                 int64_t limit) {
  int64_t total = reserved;
  for (Value buffer : buffers) {
    std::optional<int64_t> bytes =
        getBufferBytes(cast<MemRefType>(buffer.getType()));
    if (!bytes)
      return emitError(buffer.getLoc())
             << "a buffer in " << space
             << " memory needs a static size, but is a " << buffer.getType();
    total += llvm::alignTo(*bytes, alignment);
  }
  if (total <= limit)
    return success();
  InFlightDiagnostic error =
      emitError(launch.getLoc())
      << "kernel '" << launch->getParentOfType<func::FuncOp>().getName()
      << "' needs " << total << " bytes of " << space << " memory, but "
      << target.arch << " has " << limit;
  for (Value buffer : buffers)
    error.attachNote(buffer.getLoc())
        << *getBufferBytes(cast<MemRefType>(buffer.getType())) << " bytes for "
        << buffer.getType();
  return error;
}

static LogicalResult checkSizes(gpu::LaunchOp launch, const Target &target,
                                StringRef what, gpu::KernelDim3 sizes,
                                ArrayRef<int64_t> limits, int64_t totalLimit) {
  auto exceeds = [&](int64_t count, int64_t limit, const Twine &where) {
    if (count > limit)
      emitError(launch.getLoc())
          << "kernel has " << count << " " << what << where << ", but "
          << target.arch << " allows " << limit;
    return count > limit;
  };
  int64_t total = 1;
  for (auto [size, limit, name] : llvm::zip(
           std::array{sizes.x, sizes.y, sizes.z}, limits, StringRef("xyz"))) {
    int64_t count = getConstantIntValue(size).value_or(1);
    if (exceeds(count, limit, Twine(" along ") + Twine(name)))
      return failure();
    total *= count;
  }
  return failure(exceeds(total, totalLimit, ""));
}

static LogicalResult checkKernel(gpu::LaunchOp launch) {
  const Target *target = getTarget(launch);
  if (!target)
    return failure();
  SmallVector<Value> shared(launch.getWorkgroupAttributions());
  llvm::append_range(shared, collectSharedBuffers(launch));
  SmallVector<Value> local(launch.getPrivateAttributions());
  llvm::append_range(local, collectKernelOps<memref::AllocaOp>(launch));
  Value dynamic = launch.getDynamicSharedMemorySize();
  int64_t reserved = dynamic ? getConstantIntValue(dynamic).value_or(0) : 0;

  bool fits =
      succeeded(checkMemory(launch, *target, "shared", shared, reserved,
                            sharedBufferAlignment, target->maxSharedBytes));
  fits &= succeeded(checkMemory(launch, *target, "private", local, 0, 1,
                                target->maxPrivateBytes));
  fits &= succeeded(checkSizes(launch, *target, "threads",
                               launch.getBlockSizeOperandValues(),
                               target->maxWorkgroupSize, target->maxThreads));
  fits &= succeeded(checkSizes(launch, *target, "workgroups",
                               launch.getGridSizeOperandValues(),
                               target->maxWorkgroupCount, INT64_MAX));
  return success(fits);
}

namespace {
struct CheckResourceLimits final
    : cg::impl::CheckResourceLimitsPassBase<CheckResourceLimits> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), checkKernel)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
