#include "Limits.h"

#include "Dialect/CgDialect.h"
#include "Dialect/Targets.h"
#include "Readers.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace cg;
using namespace cg::analysis;

/// A chip outside our table has the limits that its whole family shares.
static TargetLimits getChipLimits(StringRef chip) {
  TargetLimits limits;
  limits.name = chip;
  limits.threads = 1024;
  bool isNvidia = chip.starts_with("sm_");
  if (isNvidia)
    limits.staticSharedBytes = 48 * 1024;
  else if (!chip.starts_with("gfx95") && !chip.starts_with("gfx125"))
    limits.sharedBytes = 64 * 1024;

  // sm_90a is sm_90 with more instructions.
  if (const Target *target = findTarget(isNvidia ? chip.rtrim("af") : chip)) {
    limits.sharedBytes = target->maxSharedBytes;
    limits.privateBytes = target->maxPrivateBytes;
    limits.threads = target->maxThreads;
    llvm::copy(target->maxWorkgroupSize, limits.workgroupSize.begin());
    llvm::copy(target->maxWorkgroupCount, limits.workgroupCount.begin());
  }
  return limits;
}

static std::optional<TargetLimits> getStatedLimits(Attribute target) {
  if (auto object = dyn_cast_or_null<gpu::ObjectAttr>(target))
    target = object.getTarget();
  if (StringRef chip = getChip(target); !chip.empty())
    return getChipLimits(chip);
  auto environment = dyn_cast_or_null<spirv::TargetEnvAttr>(target);
  if (!environment)
    return std::nullopt;
  spirv::ResourceLimitsAttr stated = environment.getResourceLimits();
  TargetLimits limits;
  limits.name = "its spirv.target_env";
  limits.sharedBytes = stated.getMaxComputeSharedMemorySize();
  limits.threads = stated.getMaxComputeWorkgroupInvocations();
  if (ArrayAttr sizes = stated.getMaxComputeWorkgroupSize())
    for (auto [limit, size] : llvm::zip(limits.workgroupSize, sizes))
      limit = getConstantIntValue(size);
  return limits;
}

static std::optional<TargetLimits> getLimitsAt(Operation *op) {
  for (StringRef name : {"objects", "targets"})
    if (auto targets = op->getAttrOfType<ArrayAttr>(name);
        targets && !targets.empty())
      if (std::optional<TargetLimits> limits = getStatedLimits(targets[0]))
        return limits;
  if (Attribute environment = op->getAttr(spirv::getTargetEnvAttrName()))
    return getStatedLimits(environment);
  for (const CompilerFacts &facts : getCompilerFacts())
    if (auto limits = facts.findLimits ? facts.findLimits(op) : std::nullopt)
      return limits;
  return std::nullopt;
}

std::optional<TargetLimits>
cg::analysis::findTargetLimits(const Kernel &kernel) {
  if (const Target *ours = findTargetOf(kernel.op)) {
    TargetLimits limits = getChipLimits(ours->arch);
    // Until it is outlined, a kernel's shared buffers are still to be packed
    // into its dynamic shared memory.
    if (isa<gpu::LaunchOp, func::FuncOp>(kernel.op) &&
        std::exchange(limits.staticSharedBytes, std::nullopt))
      limits.sharedAlignment = sharedBufferAlignment;
    return limits;
  }
  for (Operation *op = kernel.op; op; op = op->getParentOp())
    if (std::optional<TargetLimits> limits = getLimitsAt(op))
      return limits;
  return std::nullopt;
}

namespace {
struct LimitChecker {
  /// Returns whether the limit is exceeded.
  bool checkMemory(MemorySpace space, std::optional<int64_t> limit,
                   int64_t alignment = 1, bool onlyStatic = false);
  void checkExtents(StringRef metric, const Extents &extents,
                    const Extents &limits, std::optional<int64_t> totalLimit);

  const Profile &profile;
  StringRef target;
  std::vector<ExceededLimit> exceeded;
};
} // namespace

bool LimitChecker::checkMemory(MemorySpace space, std::optional<int64_t> limit,
                               int64_t alignment, bool onlyStatic) {
  std::vector<Allocation> counted;
  CG_ASSERT(space != MemorySpace::Global && alignment > 0);
  int64_t total = 0;
  for (const Allocation &allocation : profile.allocations) {
    if (allocation.space != space || (onlyStatic && allocation.isOfLaunch))
      continue;
    counted.push_back(allocation);
    total += llvm::alignTo(allocation.bytes.value_or(0), alignment);
  }
  if (!limit || total <= *limit)
    return false;
  exceeded.push_back(
      {space == MemorySpace::Shared ? "shared-bytes" : "private-bytes", total,
       *limit,
       llvm::formatv("kernel '{}' needs {} bytes of {}{} memory, but {} has {}",
                     profile.kernel.name, total, onlyStatic ? "static " : "",
                     getName(space), target, *limit),
       std::move(counted)});
  return true;
}

void LimitChecker::checkExtents(StringRef metric, const Extents &extents,
                                const Extents &limits,
                                std::optional<int64_t> totalLimit) {
  auto exceeds = [&](int64_t count, std::optional<int64_t> limit,
                     const Twine &where) {
    if (!limit || count <= *limit)
      return false;
    exceeded.push_back(
        {metric,
         count,
         *limit,
         llvm::formatv("kernel '{}' has {} {}{}, but {} allows {}",
                       profile.kernel.name, count, metric, where, target,
                       *limit),
         {}});
    return true;
  };
  int64_t total = 1;
  for (auto [extent, limit, axis] :
       llvm::zip(extents, limits, StringRef("xyz"))) {
    if (exceeds(extent.value_or(1), limit, " along " + Twine(axis)))
      return;
    total = llvm::checkedMul(total, extent.value_or(1)).value_or(INT64_MAX);
  }
  exceeds(total, totalLimit, "");
}

std::vector<ExceededLimit>
cg::analysis::findExceededLimits(const Profile &profile) {
  std::optional<TargetLimits> limits = findTargetLimits(profile.kernel);
  if (!limits)
    return {};
  LimitChecker checker{profile, limits->name, {}};
  if (!checker.checkMemory(MemorySpace::Shared, limits->sharedBytes,
                           limits->sharedAlignment))
    checker.checkMemory(MemorySpace::Shared, limits->staticSharedBytes,
                        /*alignment=*/1, /*onlyStatic=*/true);
  checker.checkMemory(MemorySpace::Private, limits->privateBytes);
  checker.checkExtents("threads", profile.workgroupSize, limits->workgroupSize,
                       limits->threads);
  checker.checkExtents("workgroups", profile.workgroupCount,
                       limits->workgroupCount, std::nullopt);
  return std::move(checker.exceeded);
}
