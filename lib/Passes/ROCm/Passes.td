include "Passes/PassBase.td"

defvar AmdGpu = "::mlir::amdgpu::AMDGPUDialect";
defvar Rocdl = "::mlir::ROCDL::ROCDLDialect";

def CompileAmdgcnPass : ModulePass<"cg-rocm-compile-amdgcn"> {
  let summary = "Add assembly to each binary that holds LLVM bitcode for AMD";
}

def DistributeToMfmaPass : FuncPass<"cg-rocm-distribute-to-mfma"> {
  let summary = "Split a tensor-core kernel among waves and threads";
  let description = [{
    As `cg-distribute-to-threads`, for the `tensor_core` strategy: each wave
    multiplies its part of the tile with the 16x16 MFMA instruction of its
    element type.
  }];
  let dependentDialects = [Affine, AmdGpu, Arith, Gpu, MemRef, Scf, Vector];
}

def ExpandGpuOpsPass : Pass<"cg-rocm-expand-gpu-ops"> {
  let summary = "Expand the ops that convert-gpu-to-rocdl gets wrong or lacks";
  let description = [{
    Upstream lowers `cf.assert` as for a host, and lacks `gpu.subgroup_id` and
    `gpu.num_subgroups`. Its shuffles take a lane below 0 for valid, and are
    wrong unless the width is a power of two. A `gpu.subgroup_reduce` that is
    left reads only the active lanes. `math.sin` of `f16`, and `math.expm1` and
    `math.log1p` of `f64`, are kept from faults of the device libraries.
  }];
  let dependentDialects = [Arith, Gpu, Llvm, Math, Rocdl, Scf, Vector,
                           "::mlir::index::IndexDialect"];
}

def LinkCodeObjectPass : ModulePass<"cg-rocm-link-code-object"> {
  let summary = "Add a linked code object to each binary that holds AMD assembly";
  let options = [
    Option<"linkerFolder", "linker-folder", "std::string", "",
           "The folder of ld.lld; by default that of the build's LLVM, then "
           "llvm/bin in $ROCM_PATH or /opt/rocm, then PATH">
  ];
}

def TranslateRocdlToLlvmPass : ModulePass<"cg-rocm-translate-to-llvm"> {
  let summary = "Replace each gpu.module by a binary of optimized LLVM bitcode";
  let description = [{
    Links the device libraries that the module calls into, set up as its
    `#rocdl.target` says.
  }];
  let options = [
    Option<"deviceLibraries", "device-libraries", "std::string", "",
           "The folder of ocml.bc and ockl.bc; by default amdgcn/bitcode in "
           "$ROCM_PATH, then the one that the build found, then in /opt/rocm">
  ];
  let dependentDialects = [Gpu, Llvm, Rocdl];
}
