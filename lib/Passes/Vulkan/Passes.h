// Kernel passes for Vulkan.

#ifndef CG_PASSES_VULKAN_PASSES_H
#define CG_PASSES_VULKAN_PASSES_H

#include "Passes/Dialects.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace cg {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Passes/Vulkan/Passes.h.inc"

} // namespace cg

#endif // CG_PASSES_VULKAN_PASSES_H
