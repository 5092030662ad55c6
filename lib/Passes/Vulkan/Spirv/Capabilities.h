// What a SPIR-V module may use on a target, and what it does use.

#ifndef CG_LIB_PASSES_VULKAN_SPIRV_CAPABILITIES_H
#define CG_LIB_PASSES_VULKAN_SPIRV_CAPABILITIES_H

#include "Passes/Vulkan/Subgroups/Subgroups.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace cg {

/// All that `target` offers. The least and the greatest subgroup size are those
/// of `subgroups`.
mlir::spirv::TargetEnvAttr
getEnvironment(mlir::MLIRContext *context, const Target &target,
               std::optional<SubgroupNeed> subgroups);

/// The part of `environment` that `module` needs. Upstream's deduction does not
/// serve: it takes a 16-bit value for 16-bit arithmetic.
mlir::spirv::TargetEnvAttr getNeeds(mlir::spirv::ModuleOp module,
                                    mlir::spirv::TargetEnvAttr environment);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_SPIRV_CAPABILITIES_H
