include "cg/Passes/PassBase.td"

defvar Spirv = "::mlir::spirv::SPIRVDialect";
defvar Ub = "::mlir::ub::UBDialect";

class KernelModulePass<string flag> : Pass<flag, "::mlir::gpu::GPUModuleOp">;

def ConvertToSpirvPass : KernelModulePass<"cg-vulkan-convert-to-spirv"> {
  let summary = "Convert scalar kernels to a spirv.module with Vulkan's ABI";
  let description = [{
    Buffer arguments become storage buffers, scalars push constants, and indices
    32 bits wide. Memory is accessed in words of up to 128 bits, as far as each
    access is aligned. Elements that the target cannot address are cut from
    words, and stored atomically. The module declares only the capabilities that
    it uses.
  }];
  let dependentDialects = [Arith, Func, Scf, Spirv];
}

def DemoteI64Pass : FuncPass<"cg-vulkan-demote-i64"> {
  let summary = "Compute in i32 what a kernel computes in i64";
  let description = [{
    Demotes the ops whose operands are known to fit, and those of whose result
    only the low half is used. The other ops and all buffers stay 64 bits wide,
    so no value is truncated. On a target without i64, a constant that does not
    fit is an error.
  }];
  let dependentDialects = [Arith];
}

def DistributeToCooperativeMatricesPass
    : FuncPass<"cg-vulkan-distribute-to-cooperative-matrices"> {
  let summary = "Split a tensor_core kernel among subgroups, as matrix ops";
  let description = [{
    Vulkan does not say which lane holds which element of a matrix. The sums
    stay matrices throughout the reduction, and then reach the epilogue through
    shared memory, one matrix at a time.
  }];
  let dependentDialects = [Affine, Arith, Gpu, MemRef, Scf, Vector];
}

def EmulateI64Pass : KernelModulePass<"cg-vulkan-emulate-i64"> {
  let summary = "Compute on pairs of i32 where the target has no i64";
  let dependentDialects = [Arith, Vector];
}

def EmulateNarrowArithmeticPass
    : KernelModulePass<"cg-vulkan-emulate-narrow-arithmetic"> {
  let summary = "Compute in 32 bits on the types that the target only stores";
  let description = [{
    Each op on narrow integers or bf16, and on f16 where the target lacks it,
    extends its operands and truncates its result. It therefore wraps and rounds
    as before. Expects scalars.
  }];
  let dependentDialects = [Arith];
}

def ExpandAtomicsPass : KernelModulePass<"cg-vulkan-expand-atomics"> {
  let summary = "Expand the atomics that Vulkan lacks";
  let description = [{
    An atomic op other than those on i32 becomes `memref.generic_atomic_rmw`.
  }];
  let dependentDialects = [Arith, MemRef];
}

def ExpandMathPass : KernelModulePass<"cg-vulkan-expand-math"> {
  let summary = "Expand the math that GLSL lacks, or leaves imprecise or undefined";
  let dependentDialects = [Arith, Math, Scf];
}

def ScalarizeVectorsPass : KernelModulePass<"cg-vulkan-scalarize-vectors"> {
  let summary = "Compute on scalars, and keep vectors only to access memory";
  let description = [{
    SPIR-V's vectors have at most four elements, and drivers split even those.
    What remains are loads, stores and bit casts, next to `vector.to_elements`
    and `vector.from_elements`.
  }];
  let dependentDialects = [Arith, Math, MemRef, Scf, Ub, Vector];
}

def SerializeSpirvPass : ModulePass<"cg-vulkan-serialize"> {
  let summary = "Replace each converted gpu.module by a gpu.binary of SPIR-V";
}

def ValidateSpirvPass : ModulePass<"cg-vulkan-validate"> {
  let summary = "Check each SPIR-V binary against the rules of Vulkan 1.2";
  let description = [{
    Runs the validator of SPIRV-Tools, and reports each module that fails.
  }];
}
