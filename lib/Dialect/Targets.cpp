#include "cg/Dialect/Targets.h"

#include "cg/Dialect/CgDialect.h"

using namespace mlir;
using namespace cg;

static constexpr Target nvidia(StringLiteral arch, int64_t sharedKiB,
                               int64_t computeUnits) {
  return {.arch = arch,
          .subgroupSize = 32,
          .maxThreads = 1024,
          .maxWorkgroupSize = {1024, 1024, 64},
          .maxWorkgroupCount = {INT32_MAX, 65535, 65535},
          .maxSharedBytes = sharedKiB * 1024,
          .maxPrivateBytes = 512 * 1024,
          .computeUnits = computeUnits,
          .matrixShape = {16, 8, 16}};
}

static constexpr Target targets[] = {
    nvidia("sm_80", /*sharedKiB=*/163, /*computeUnits=*/108),
    nvidia("sm_86", /*sharedKiB=*/99, /*computeUnits=*/82),
    nvidia("sm_89", /*sharedKiB=*/99, /*computeUnits=*/128),
    nvidia("sm_90", /*sharedKiB=*/227, /*computeUnits=*/132),
};

const Target *cg::findTarget(StringRef arch) {
  for (const Target &target : targets)
    if (target.arch == arch)
      return &target;
  return nullptr;
}

std::string cg::describeUnknownArch(StringRef arch) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (arch.empty())
    os << "no arch given";
  else
    os << "unknown arch '" << arch << "'";
  os << "; expected one of ";
  llvm::interleaveComma(targets, os,
                        [&](const Target &target) { os << target.arch; });
  return text;
}

const Target *cg::getTarget(Operation *op) {
  for (Operation *scope = op; scope; scope = scope->getParentOp())
    if (auto attr = scope->getAttrOfType<TargetAttr>(CgDialect::targetAttrName))
      return findTarget(attr.getArch());
  emitError(op->getLoc()) << "no target is set; run cg-set-target{arch=...} "
                             "before this pass";
  return nullptr;
}
