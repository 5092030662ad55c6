include "Passes/PassBase.td"

defvar NvGpu = "::mlir::nvgpu::NVGPUDialect";
defvar Nvvm = "::mlir::NVVM::NVVMDialect";

defvar ToolkitOption = Option<"toolkit", "toolkit", "std::string", "",
    "CUDA toolkit folder; by default $CUDA_HOME, then the one that the build "
    "found, then /usr/local/cuda">;

def AssembleCubinPass : ModulePass<"cg-cuda-assemble-cubin"> {
  let summary = "Add a cubin to each binary that holds PTX, if ptxas is installed";
  let options = [ToolkitOption];
}

def CompilePtxPass : ModulePass<"cg-cuda-compile-ptx"> {
  let summary = "Add PTX to each binary that holds LLVM bitcode for NVIDIA";
}

def CreateAsyncCopiesPass : FuncPass<"cg-cuda-create-async-copies"> {
  let summary = "Copy from global to shared memory with cp.async";
  let description = [{
    Replaces a load that only feeds a store to shared memory, where both are
    aligned to at least 4 bytes, and waits for the copy at the next barrier.
  }];
  let dependentDialects = [Affine, Arith, NvGpu];
}

def DistributeToTensorCoresPass
    : FuncPass<"cg-cuda-distribute-to-tensor-cores"> {
  let summary = "Split a tensor-core kernel among warps and threads";
  let description = [{
    As `cg-distribute-to-threads`, for the `tensor_core` strategy: each warp
    multiplies its part of the tile with mma.sync, fed by ldmatrix.
  }];
  let dependentDialects = [Affine, Arith, Gpu, MemRef, NvGpu, Scf, Vector];
}

def LowerBf16MmaPass : Pass<"cg-cuda-lower-bf16-mma"> {
  let summary = "Lower nvgpu.mma.sync on bf16, which convert-nvgpu-to-nvvm rejects";
  let dependentDialects = [Llvm, Nvvm, Vector];
}

def LowerMathPass : Pass<"cg-cuda-lower-math", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lower the math ops for which upstream calls the wrong function";
  let description = [{
    `math.fma` of 16 bits and `math.rsqrt` of f32 round once. With the flag
    `afn`, `math.sqrt` and `math.tanh` of f32 are single instructions.
  }];
  let dependentDialects = [Llvm, Vector];
}

def LowerSubgroupOpsPass
    : Pass<"cg-cuda-lower-subgroup-ops", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lower the subgroup ops that not all lanes of a warp may reach";
  let description = [{
    The lanes vote before each branch and each iteration around such an op, and
    its shuffles name those that came. Also expands `gpu.subgroup_id` and
    `gpu.num_subgroups`.
  }];
  let dependentDialects = [Arith, Gpu, Llvm, Math, Nvvm, Vector,
                           "::mlir::index::IndexDialect"];
}

def PipelineCopiesPass : FuncPass<"cg-cuda-pipeline-copies"> {
  let summary = "Fetch the tiles of later iterations while computing this one";
  let description = [{
    Gives each shared tile of a loop as many slots as the strategy has stages,
    and moves its asynchronous copies that many iterations ahead, less one. One
    barrier an iteration remains.
  }];
  let dependentDialects = [Affine, Arith, Gpu, MemRef, NvGpu];
}

def TranslateToLlvmPass : ModulePass<"cg-cuda-translate-to-llvm"> {
  let summary = "Replace each gpu.module by a binary of optimized LLVM bitcode";
  let description = [{
    Links libdevice if the module calls into it, with square roots that are
    correctly rounded.
  }];
  let options = [ToolkitOption];
  let dependentDialects = [Gpu, Llvm, Nvvm];
}

defvar Hopper = "::cg::hopper::HopperDialect";

def DistributeToWarpgroupsPass : ModulePass<"cg-cuda-distribute-to-warpgroups"> {
  let summary = "Split a tensor_core kernel among Hopper's warpgroups";
  let description = [{
    The copy engine fetches the operands, and `wgmma` multiplies them from shared
    memory. Applies where the tile has 64 rows for each 128 threads, 64 to 256
    columns and a depth of 64, its sums fit the registers, the reduction takes
    several steps, and the operands are static, dense and aligned to 16 bytes.
    Other kernels are left to `mma.sync`, with a remark that says why.
  }];
  let dependentDialects = [Affine, Arith, Gpu, Hopper, MemRef, Scf, Vector];
}

def LowerHopperOpsPass : Pass<"cg-cuda-lower-hopper-ops", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Write the ops of cg_hopper as PTX";
  let description = [{
    Adds the fences between plain accesses and those of the copy engine. A
    module that uses `wgmma` has its target changed from sm_90 to sm_90a, and
    one that uses tensor maps from PTX 8.0 to 8.3.
  }];
  let dependentDialects = [Arith, Llvm, MemRef, Vector];
}

def SpecializeWarpsPass : FuncPass<"cg-cuda-specialize-warps"> {
  let summary = "Add a warp that fetches the operands of the warpgroups ahead";
  let description = [{
    It fills a ring of as many slots as the strategy has stages. Barriers in
    shared memory say when a slot is full, and when it is free again.
  }];
  let dependentDialects = [Affine, Arith, Gpu, Hopper, MemRef, Scf];
}
