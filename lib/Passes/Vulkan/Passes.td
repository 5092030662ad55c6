include "Passes/PassBase.td"

defvar Spirv = "::mlir::spirv::SPIRVDialect";
defvar Ub = "::mlir::ub::UBDialect";

class KernelModulePass<string flag> : Pass<flag, "::mlir::gpu::GPUModuleOp">;

def ConvertToSpirvPass : KernelModulePass<"cg-vulkan-convert-to-spirv"> {
  let summary = "Convert scalar kernels to a spirv.module with Vulkan's ABI";
  let description = [{
    Buffer arguments become storage buffers, and scalars push constants. Threads
    that have lanes take their ids from their subgroups. Memory is accessed in
    words of up to 128 bits, as far as each
    access is aligned. Elements that the target cannot address are cut from
    words, and stored atomically. The module declares only the capabilities that
    it uses.
  }];
  let dependentDialects = [Arith, Func, Math, Scf, Spirv, Vector];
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
  let summary = "Compute on pairs of i32 where the target has no sound i64";
  let description = [{
    An index that was not narrowed is computed as an i64. A target with i64
    computes an i128 on pairs of those.
  }];
  let dependentDialects = [Arith, Math, Scf, Vector];
}

def EmulateNarrowArithmeticPass
    : KernelModulePass<"cg-vulkan-emulate-narrow-arithmetic"> {
  let summary = "Compute in 32 bits on the types that the target only stores";
  let description = [{
    Each op on narrow integers or bf16, and on f16 where the target lacks it,
    extends its operands and truncates its result. It therefore wraps and rounds
    as before. Expects scalars.
  }];
  let dependentDialects = [Arith, Math];
}

def EmulateSubnormalsPass : KernelModulePass<"cg-vulkan-emulate-subnormals"> {
  let summary = "Keep the subnormals of f32 and f64 where a device may flush them";
  let description = [{
    Comparisons, conversions and absolute values work on bits. A run of additions
    and multiplications is followed by a test of its operands, and is computed
    again on bits if one of them is tiny. Ops with `fastmath<afn>` stay as they
    are, and so does a type that has `DenormPreserve` on the target. Expects
    scalars.
  }];
  let dependentDialects = [Arith, Math, MemRef, Scf];
  let options = [
    Option<"allowFlush", "allow-flush", "bool", "false",
           "Leave subnormals to the device">
  ];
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
  let description = [{
    Division, `sqrt`, `fma` and `remf` are rounded correctly, and the other
    functions are within a few units of the last place. With `fastmath<afn>`, or
    `arcp` on a division, GLSL's instruction is used where there is one.
  }];
  let dependentDialects = [Arith, Math, Scf];
}

def ExpandSubgroupReductionsPass
    : KernelModulePass<"cg-vulkan-expand-subgroup-reductions"> {
  let summary = "Leave only the subgroup reductions that Vulkan does exactly";
  let description = [{
    Those are of i32, over the active lanes of a subgroup or of a cluster of
    adjacent ones. Other integers and the extremes of floats are mapped to them.
    For the rest, each lane reads the other active lanes in turn.
  }];
  let dependentDialects = [Arith, Scf, Vector];
}

def FillSubgroupsPass : ModulePass<"cg-vulkan-fill-subgroups"> {
  let summary = "Make a workgroup that has lanes one row of full subgroups";
  let description = [{
    Vulkan promises full subgroups only if they divide the threads along x. Any
    other workgroup is flattened, and gets idle threads to fill its last
    subgroup, which take part in nothing but barriers.
  }];
  let dependentDialects = [Arith, MemRef, Scf, Ub];
}

def MarkSizesPass : ModulePass<"cg-vulkan-mark-sizes"> {
  let summary = "Confine the sizes that a kernel is given to 32 bits";
  let description = [{
    An argument that is always a size, a stride or an offset of a buffer gets an
    `llvm.range`. It is then passed in 32 bits, and the launcher refuses a value
    that does not fit.
  }];
  let dependentDialects = [Llvm];
}

def NarrowIndicesPass : KernelModulePass<"cg-vulkan-narrow-indices"> {
  let summary = "Compute indices in i32 where that gives the same result";
  let description = [{
    That is where the ranges of ids, sizes, constants and loop counters prove
    that a value fits, and where only its low half is used, as in the address of
    an access. The same goes for i64. Expects scalars.
  }];
  let dependentDialects = [Arith];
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
