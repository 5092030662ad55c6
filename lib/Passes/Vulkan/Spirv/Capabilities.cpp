#include "Capabilities.h"

#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"

using namespace mlir;
using namespace cg;
using enum spirv::Capability;

static spirv::TargetEnvAttr
makeEnvironment(ArrayRef<spirv::Capability> capabilities,
                spirv::ResourceLimitsAttr limits) {
  // Vulkan 1.2 takes SPIR-V 1.5, which has absorbed the other extensions.
  SmallVector<spirv::Extension> extensions;
  if (llvm::is_contained(capabilities, CooperativeMatrixKHR))
    extensions.push_back(spirv::Extension::SPV_KHR_cooperative_matrix);
  return spirv::TargetEnvAttr::get(
      spirv::VerCapExtAttr::get(spirv::Version::V_1_5, capabilities, extensions,
                                limits.getContext()),
      limits, spirv::ClientAPI::Vulkan);
}

spirv::TargetEnvAttr cg::getEnvironment(MLIRContext *context,
                                        const Target &target,
                                        std::optional<SubgroupNeed> subgroups) {
  SmallVector<spirv::Capability> capabilities = {
      Shader,
      DenormPreserve,
      RoundingModeRTE,
      SignedZeroInfNanPreserve,
      StorageBuffer16BitAccess,
      GroupNonUniform,
      GroupNonUniformArithmetic,
      GroupNonUniformBallot,
      GroupNonUniformClustered,
      GroupNonUniformShuffle,
      GroupNonUniformShuffleRelative};
  if (target.hasNarrowTypes)
    capabilities.append({StorageBuffer8BitAccess, Float16, Int16, Int8});
  if (target.hasWideTypes)
    capabilities.append({Float64, Int64, Int64Atomics});
  if (target.matrixUnit)
    capabilities.append({CooperativeMatrixKHR, VulkanMemoryModel});
  std::optional<int> least, greatest;
  if (subgroups)
    least = subgroups->size;
  if (subgroups && subgroups->isExact)
    greatest = least;
  SmallVector<int32_t> sizes(target.maxWorkgroupSize.begin(),
                             target.maxWorkgroupSize.end());
  return makeEnvironment(capabilities,
                         spirv::ResourceLimitsAttr::get(
                             context, int(target.maxSharedBytes),
                             int(target.maxThreads),
                             Builder(context).getI32ArrayAttr(sizes),
                             greatest.value_or(target.getThreadGranule()),
                             least, greatest, nullptr, nullptr));
}

namespace {
struct Needs {
  void addValue(Type type) {
    if (auto matrix = dyn_cast<spirv::CooperativeMatrixType>(type)) {
      used.insert_range(std::array{CooperativeMatrixKHR, VulkanMemoryModel});
      type = matrix.getElementType();
    }
    type = getElementTypeOrSelf(type);
    if (!type.isIntOrFloat())
      return;
    bool isFloat = isa<FloatType>(type);
    switch (type.getIntOrFloatBitWidth()) {
    case 8:
      used.insert(Int8);
      break;
    case 16:
      used.insert_range(
          std::array{isFloat ? Float16 : Int16, StorageBuffer16BitAccess});
      break;
    case 64:
      used.insert(isFloat ? Float64 : Int64);
      break;
    default:
      break;
    }
  }

  void addOp(Operation *op) {
    for (Type type : op->getResultTypes()) {
      auto pointer = dyn_cast<spirv::PointerType>(type);
      addValue(pointer ? pointer.getPointeeType() : type);
      if (pointer &&
          pointer.getStorageClass() == spirv::StorageClass::StorageBuffer &&
          pointer.getPointeeType().isInteger(8))
        used.insert(StorageBuffer8BitAccess);
    }
    if (auto query = dyn_cast<spirv::QueryCapabilityInterface>(op))
      for (ArrayRef<spirv::Capability> choices : query.getCapabilities())
        used.insert_range(choices);
    if (isa<spirv::AtomicCompareExchangeOp>(op) &&
        op->getResult(0).getType().isInteger(64))
      used.insert(Int64Atomics);
    if (auto mode = dyn_cast<spirv::ExecutionModeOp>(op))
      if (auto needed = spirv::getCapabilities(mode.getExecutionMode()))
        used.insert_range(*needed);
    auto global = dyn_cast<spirv::GlobalVariableOp>(op);
    if (global && global.getBuiltIn().value_or("").contains("Subgroup"))
      used.insert(GroupNonUniform);
  }

  llvm::SmallDenseSet<spirv::Capability> used = {Shader};
};
} // namespace

spirv::TargetEnvAttr cg::getNeeds(spirv::ModuleOp module,
                                  spirv::TargetEnvAttr environment) {
  Needs needs;
  module.walk([&](Operation *op) { needs.addOp(op); });
  return makeEnvironment(
      llvm::filter_to_vector(environment.getCapabilities(),
                             [&](spirv::Capability capability) {
                               return needs.used.contains(capability);
                             }),
      environment.getResourceLimits());
}
