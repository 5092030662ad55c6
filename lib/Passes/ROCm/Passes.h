// Kernel passes for AMD GPUs.

#ifndef CG_PASSES_ROCM_PASSES_H
#define CG_PASSES_ROCM_PASSES_H

#include "Passes/Dialects.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace cg {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Passes/ROCm/Passes.h.inc"

} // namespace cg

#endif // CG_PASSES_ROCM_PASSES_H
