#include "Targets.h"

#include "CgDialect.h"

using namespace mlir;
using namespace cg;

static constexpr Target nvidia(StringLiteral arch, int64_t sharedKiB,
                               int64_t computeUnits,
                               bool hasWarpgroups = false) {
  return {.arch = arch,
          .api = Api::Cuda,
          .subgroupSize = 32,
          .maxThreads = 1024,
          .maxWorkgroupSize = {1024, 1024, 64},
          .maxWorkgroupCount = {INT32_MAX, 65535, 65535},
          .maxSharedBytes = sharedKiB * 1024,
          .maxPrivateBytes = 512 * 1024,
          .computeUnits = computeUnits,
          .matrixUnit = MatrixUnit{{16, 8, 16}},
          .hasAsyncCopies = true,
          .hasWarpgroups = hasWarpgroups};
}

static constexpr Target cdna(StringLiteral arch, int64_t computeUnits,
                             int64_t depthOfI8) {
  return {.arch = arch,
          .api = Api::Rocm,
          .subgroupSize = 64,
          .maxThreads = 1024,
          .maxWorkgroupSize = {1024, 1024, 1024},
          .maxWorkgroupCount = {INT32_MAX, 65535, 65535},
          .maxSharedBytes = 64 * 1024,
          // The scratch of a wave is counted in 13 bits of KiB.
          .maxPrivateBytes = 8191 * 1024 / 64,
          .computeUnits = computeUnits,
          .matrixUnit = MatrixUnit{
              .shape = {16, 16, 16}, .depthOfI8 = depthOfI8, .depthOfF32 = 4}};
}

static constexpr Target vulkan(StringLiteral arch, int64_t subgroupSize,
                               int64_t sharedKiB, int64_t computeUnits,
                               int denormPreserveWidths = 0,
                               std::optional<MatrixUnit> unit = std::nullopt) {
  return {.arch = arch,
          .api = Api::Vulkan,
          .subgroupSize = subgroupSize,
          .maxThreads = 1024,
          .maxWorkgroupSize = {1024, 1024, 64},
          .maxWorkgroupCount = {65535, 65535, 65535},
          .maxSharedBytes = sharedKiB * 1024,
          // Vulkan states no limit.
          .maxPrivateBytes = 64 * 1024,
          .computeUnits = computeUnits,
          // Older SPIRV-Tools could not validate the kernels.
          .matrixUnit =
              CG_SPIRV_TOOLS_HAS_COOPERATIVE_MATRIX ? unit : std::nullopt,
          .denormPreserveWidths = denormPreserveWidths};
}

/// What Vulkan 1.2 asks of every device, and 16-bit storage.
static constexpr Target anyVulkanDevice() {
  Target target = vulkan("generic", /*subgroupSize=*/0, /*sharedKiB=*/16,
                         /*computeUnits=*/16);
  target.maxThreads = 128;
  target.maxWorkgroupSize = {128, 128, 64};
  target.hasNarrowTypes = target.hasWideTypes = false;
  target.emulatesI64 = true;
  return target;
}

static constexpr Target nvidiaUnderVulkan() {
  Target target = vulkan("nvidia", /*subgroupSize=*/32, /*sharedKiB=*/48,
                         /*computeUnits=*/132, /*denormPreserveWidths=*/16,
                         MatrixUnit{{16, 16, 16}, /*takesBf16=*/false});
  // Driver 580 miscompiles some i64 arithmetic on extended i32 and constants.
  target.emulatesI64 = true;
  return target;
}

static constexpr Target targets[] = {
    nvidia("sm_80", /*sharedKiB=*/163, /*computeUnits=*/108),
    nvidia("sm_86", /*sharedKiB=*/99, /*computeUnits=*/82),
    nvidia("sm_89", /*sharedKiB=*/99, /*computeUnits=*/128),
    nvidia("sm_90", /*sharedKiB=*/227, /*computeUnits=*/132,
           /*hasWarpgroups=*/true),
    nvidia("sm_90a", /*sharedKiB=*/227, /*computeUnits=*/132,
           /*hasWarpgroups=*/true),
    cdna("gfx90a", /*computeUnits=*/110, /*depthOfI8=*/16),
    cdna("gfx942", /*computeUnits=*/304, /*depthOfI8=*/32),
    anyVulkanDevice(),
    vulkan("lavapipe", /*subgroupSize=*/8, /*sharedKiB=*/32, /*computeUnits=*/8,
           /*denormPreserveWidths=*/0,
           MatrixUnit{{8, 8, 8}, /*takesBf16=*/false, /*keepsHalfSums=*/true}),
    nvidiaUnderVulkan(),
    vulkan("rdna2", /*subgroupSize=*/64, /*sharedKiB=*/64, /*computeUnits=*/80,
           /*denormPreserveWidths=*/16 + 32 + 64),
};

const Target *cg::findTarget(StringRef arch) {
  for (const Target &target : targets)
    if (target.arch == arch)
      return &target;
  return nullptr;
}

std::string cg::describeUnknownArch(StringRef arch, std::optional<Api> api) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (arch.empty())
    os << "no arch given";
  else
    os << "unknown arch '" << arch << "'";
  os << "; expected one of ";
  llvm::ListSeparator comma;
  for (const Target &target : targets)
    if (!api || target.api == api)
      os << comma << target.arch;
  return text;
}

const Target *cg::findTargetOf(Operation *op) {
  for (Operation *scope = op; scope; scope = scope->getParentOp())
    if (auto attr = scope->getAttrOfType<TargetAttr>(CgDialect::targetAttrName))
      return findTarget(attr.getArch());
  return nullptr;
}

const Target *cg::getTarget(Operation *op) {
  const Target *target = findTargetOf(op);
  if (!target)
    emitError(op->getLoc()) << "no target is set; run cg-set-target{arch=...} "
                               "before this pass";
  return target;
}
