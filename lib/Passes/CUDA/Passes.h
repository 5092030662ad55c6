// Kernel passes for NVIDIA GPUs.

#ifndef CG_PASSES_CUDA_PASSES_H
#define CG_PASSES_CUDA_PASSES_H

#include "Dialect/Hopper.h"
#include "Passes/Dialects.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace cg {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Passes/CUDA/Passes.h.inc"

} // namespace cg

#endif // CG_PASSES_CUDA_PASSES_H
