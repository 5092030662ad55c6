// Converting the scalar ops of a kernel.

#ifndef CG_LIB_PASSES_VULKAN_SPIRV_PATTERNS_H
#define CG_LIB_PASSES_VULKAN_SPIRV_PATTERNS_H

#include "Dialect/Targets.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace cg {

/// Converts all that is not yet SPIR-V in `module`. Reports the first op that
/// cannot be.
mlir::LogicalResult convertScalarOps(mlir::spirv::ModuleOp module,
                                     mlir::spirv::TargetEnvAttr environment,
                                     const Target &target);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_SPIRV_PATTERNS_H
