include "Passes/PassBase.td"

def CheckResourceLimitsPass : FuncPass<"cg-check-resource-limits"> {
  let summary = "Fail if a kernel needs more than its target has";
  let description = [{
    Checks shared and private memory, the workgroup size and the workgroup
    count. The error gives the total and the limit, with a note at each
    allocation.
  }];
}

def CoalesceStoresPass : FuncPass<"cg-coalesce-stores"> {
  let summary = "Pass a product's results through shared memory, to store them wide";
  let description = [{
    A matrix unit leaves each thread a few adjacent results. Where those are
    narrow or stored transposed, and the sums are so short that storing takes
    most of the time, the tile is first put in the order of its buffer.
  }];
  let options = [
    Option<"maxTerms", "max-terms", "unsigned", "512",
           "The most terms that each sum of such a kernel has">
  ];
  let dependentDialects = [Arith, Gpu, MemRef, Vector];
}

def CollapseLoopsPass : FuncPass<"cg-collapse-loops"> {
  let summary = "Merge the loops of a kernel that walk memory as one";
  let description = [{
    An elementwise op on 12x77x77 elements becomes one on 71148, which tiles and
    vectorizes without ragged rows. Applies to a root op, with or without an
    epilogue, on static, dense buffers.
  }];
  let dependentDialects = [Affine, Arith, Bufferization, Linalg, MemRef, Tensor];
}

def DecomposeAffineOpsPass : FuncPass<"cg-decompose-affine-ops"> {
  let summary = "Split index sums by the loop that each term depends on";
  let description = [{
    Each `affine.apply` in a kernel becomes a chain of additions, outermost
    terms first and the constant last. Code motion then hoists the invariant
    part, and accesses that differ by a constant share one address.

    A remainder or a floor division that hoisting will take out of a loop gets
    the divisor 1 in place of 0, since the loop may not run.
  }];
  let dependentDialects = [Affine, Arith];
}

def DistributeToThreadsPass : FuncPass<"cg-distribute-to-threads"> {
  let summary = "Split workgroup-wide vectors among the threads";
  let description = [{
    Sets the workgroup size and leaves per-thread code on short vectors:
    coalesced accesses, shuffles for reductions, register tiles for
    contractions, and barriers around writes to shared memory. Kernels with the
    `tensor_core` strategy are left to their target's own pass.
  }];
  let dependentDialects = [Affine, Arith, Gpu, MemRef, Scf, Vector];
}

def EmulateNarrowTypesPass : Pass<"cg-emulate-narrow-types"> {
  let summary = "Access integers of 2 and 4 bits through the bytes that hold them";
  let description = [{
    Such elements are packed, lowest bits first. A store changes its own bits
    atomically, since other threads write the same byte. Expects scalar accesses
    to flat buffers in a `gpu.func`, and leaves ops of the llvm dialect.
  }];
  let dependentDialects = [Arith, Llvm, MemRef];
}

def EmulateSmallFloatsPass : Pass<"cg-emulate-small-floats"> {
  let summary = "Compute on floats of 8 bits and fewer through f32";
  let description = [{
    Integer arithmetic extends each operand and rounds each result.
  }];
  let dependentDialects = [Arith, Math];
}

def ExpandArithPass : Pass<"cg-expand-arith"> {
  let summary = "Expand the integer and scaling ops that arith-expand does";
  let description = [{
    Minima and maxima of floats stay, since upstream's expansion of them does
    not order the two zeros.
  }];
  let dependentDialects = [Arith, Vector];
}

def ExpandCopiesPass : FuncPass<"cg-expand-copies"> {
  let summary = "Rewrite a kernel's memref.copy ops as linalg.copy";
  let description = [{
    A kernel has no run-time library to call, so a copy has to become loops.
  }];
  let dependentDialects = [Linalg];
}

def ExpandUnsupportedOpsPass : Pass<"cg-expand-unsupported-ops"> {
  let summary = "Expand the ops that upstream's GPU conversions do not lower";
  let description = [{
    `math.ipowi` becomes a loop, `math.fpowi` products or a `math.powf`,
    `math.clampf` a minimum and a maximum, and `math.isinf` and `math.isnormal`
    comparisons, and `math.sincos` a sine and a cosine.

    `arith.truncf` with a rounding mode rounds to nearest, and corrects that.
    Conversions of integers to bf16, and `math.fma` where the target computes it
    in a wider type, are made to round once. Atomics that no backend has become
    loops.

    `gpu.all_reduce` becomes a tree in shared memory, with an element for each
    thread that the workgroup may have. `gpu.subgroup_reduce` becomes shuffles
    if all lanes reach it; under Vulkan the subgroups must also be full. Any
    other is left to the target's own steps.
  }];
  let dependentDialects = [Arith, Gpu, Math, MemRef, Scf, Vector];
}

def ExtractAddressComputationsPass
    : FuncPass<"cg-extract-address-computations"> {
  let summary = "Make each access in a kernel index a flat buffer";
  let description = [{
    Folds subviews and strides into one `affine.apply`, where the address
    arithmetic can be analyzed, shared and hoisted.
  }];
  let dependentDialects = [Affine, Arith, MemRef];
}

def FoldGridPass : FuncPass<"cg-fold-grid"> {
  let summary = "Fold a row of workgroups that may be too long into several";
  let description = [{
    Vulkan allows 65,535 workgroups along each dimension, and ROCm fewer than
    2^32 threads. The kernel still sees one row, and the workgroups past its end
    do nothing.
  }];
  let dependentDialects = [Arith, Scf];
}

def LowerFloatAtomicsPass : Pass<"cg-lower-float-atomics"> {
  let summary = "Prepare the atomics on floats for LLVM";
  let description = [{
    PTX's atomic add of f32 flushes subnormals, so a tiny term takes a loop.
    LLVM's `cmpxchg` takes no floats, so each loop updates an integer, through a
    cast of the buffer that the conversion to LLVM removes.
  }];
  let dependentDialects = [Arith, Math, MemRef, Scf];
}

def LowerMaskedAccessesPass : FuncPass<"cg-lower-masked-accesses"> {
  let summary = "Replace masked loads and stores by branches around plain ones";
  let description = [{
    An access whose mask is all or nothing keeps its width; others take their
    ragged end one element at a time. Vectors of elements such as i4 and i48,
    which memory holds differently, are also accessed by element.
  }];
  let dependentDialects = [Arith, MemRef, Scf, Vector];
}

def LowerPaddedViewsPass : FuncPass<"cg-lower-padded-views"> {
  let summary = "Replace loads from a cg.padded_view by masked loads from its source";
  let description = [{
    Expects per-thread code. A load from the border gets an empty mask, and so
    gives zeros; `cp.async` can still take its place.
  }];
  let dependentDialects = [Affine, Arith, Vector];
}

def MarkNoAliasPass : ModulePass<"cg-mark-noalias"> {
  let summary = "Mark the kernel arguments that no other argument overwrites";
  let description = [{
    Looks at the buffers that each `gpu.launch_func` passes. The backend may
    then keep values in registers and use the read-only cache.
  }];
  let dependentDialects = [Llvm];
}

def MergeWindowsPass : FuncPass<"cg-merge-windows"> {
  let summary = "Make one loop of a convolution's few channels and its window's width";
  let description = [{
    With channels last, a row of a window is adjacent in memory. As one loop it
    fills a step of k that three or four channels would leave mostly empty. The
    image is read through a view whose rows overlap.
  }];
  let options = [
    Option<"maxChannels", "max-channels", "unsigned", "15",
           "The most channels of such a convolution">
  ];
  let dependentDialects = [Bufferization, MemRef];
}

def PackSharedMemoryPass : FuncPass<"cg-pack-shared-memory"> {
  let summary = "Give a kernel's shared allocations the form that its target takes";
  let description = [{
    For CUDA that is one block of dynamic shared memory, and for ROCm workgroup
    attributions. Vulkan's kernels are left alone.
  }];
  let dependentDialects = [Arith, Gpu, MemRef];
}

def PadSharedMemoryPass : FuncPass<"cg-pad-shared-memory"> {
  let summary = "Lengthen the rows of shared tiles to avoid bank conflicts";
  let description = [{
    Applies to matrices that are only accessed directly, which leaves out those
    that `cg-swizzle-shared-memory` has handled.
  }];
  let options = [
    Option<"paddingBytes", "padding-bytes", "unsigned", "16",
           "Bytes to add to each row">
  ];
  let dependentDialects = [MemRef];
}

def PrepareKernelArgumentsPass : FuncPass<"cg-prepare-kernel-arguments"> {
  let summary = "Reduce what a kernel captures to pointers and scalars";
  let description = [{
    Constants move into the kernel. A buffer with dynamic sizes or strides is
    passed as its base and those numbers, and an integer of an odd width as a
    wider one. The kernel gets a name that every assembler accepts.
  }];
  let dependentDialects = [Affine, Arith, MemRef];
}

def PreventUnsoundFoldsPass : FuncPass<"cg-prevent-unsound-folds"> {
  let summary = "Rewrite the ops whose results canonicalize or cse would change";
  let description = [{
    `canonicalize` joins a conversion from an integer and an `arith.truncf` into
    one rounding, unless the latter states its rounding mode. `cse` takes a
    broadcast from the first active lane for the same inside a branch and
    outside, unless it names that lane. `canonicalize` also drops the cast of an
    index to a narrow integer and back, unless it goes through i64.
  }];
  let dependentDialects = [Arith, Gpu];
}

def PrivatizeAllocationsPass : FuncPass<"cg-privatize-allocations"> {
  let summary = "Turn a kernel's bounded temporaries into static private arrays";
  let description = [{
    A dynamic temporary becomes a view of an array of its greatest size. In a
    kernel of a single thread, a large or unbounded one is allocated by the
    host instead. Any other is an error.
  }];
  let dependentDialects = [Arith, MemRef];
}

def PromoteToSharedMemoryPass : FuncPass<"cg-promote-to-shared-memory"> {
  let summary = "Stage the operands of contractions in shared memory";
  let description = [{
    Each operand of a workgroup-wide `vector.contract` is written to a shared
    tile and read back. The tile is always whole: ragged edges arrive as zeros.
  }];
  let dependentDialects = [Arith, Gpu, MemRef, Vector];
}

def PropagateAlignmentPass : ModulePass<"cg-propagate-alignment"> {
  let summary = "Record on each vector access the alignment that it has";
  let description = [{
    Follows each buffer from its allocation or binding, byte offset included,
    through calls and index arithmetic. Without the record the backend splits an
    access into elements. Expects flat buffers.
  }];
}

def SelectStrategyPass : FuncPass<"cg-select-strategy"> {
  let summary = "Choose how to compile each kernel, and record it as cg.strategy";
  let description = [{
    The choice follows from the root op, its extents and the target. A kernel
    that has a strategy keeps it, and per-thread code gets none. The options
    override parts of the choice.
  }];
  let options = [
    Option<"kind", "kind", "std::string", "",
           "general, elementwise, reduction, register_tiled or tensor_core">,
    ListOption<"tile", "tile", "int64_t", "Tile size for each loop">,
    Option<"threads", "threads", "int64_t", "0", "Threads in a workgroup">,
    Option<"stages", "stages", "int64_t", "0",
           "Operand tiles that a contraction keeps in shared memory">,
    Option<"only", "only", "std::string", "",
           "Override only the kernels with this name, part of a name or number">
  ];
  let dependentDialects = [Affine, Arith, Cg, MemRef, Tensor];
}

def SeparateFillsPass : FuncPass<"cg-separate-fills"> {
  let summary = "Give each user of a kernel's linalg.fill a fill of its own";
  let description = [{
    Bufferization computes a fill in the buffer of the first result that starts
    from it. It does not see that storing that result overwrites another one that
    starts from the same fill.

    Bufferization also drops an init that a body does not read. Where the op may
    leave elements as they are, as an empty reduction does, the body gets a read.
  }];
  let dependentDialects = [Arith];
}

def ShiftAffineDivisionsPass : Pass<"cg-shift-affine-divisions"> {
  let summary = "Take divisions by powers of two out of affine.apply, as shifts and masks";
  let description = [{
    A `floordiv` becomes `arith.shrsi` and a `mod` becomes `arith.andi`, which is
    exact for negative numbers too. `lower-affine` makes up to seven ops of each,
    and the backend then spends its time on removing them.
  }];
  let dependentDialects = [Affine, Arith];
}

def SwizzleSharedMemoryPass : FuncPass<"cg-swizzle-shared-memory"> {
  let summary = "Permute the rows of tensor-core tiles to avoid bank conflicts";
  let description = [{
    XORs the number of each 16-byte chunk with bits of its row, so that eight
    rows of one column lie in eight different banks. Unlike padding this takes
    no memory.
  }];
  let dependentDialects = [Affine, Arith, MemRef];
}

def TileReductionsPass : FuncPass<"cg-tile-reductions"> {
  let summary = "Step through a kernel's reduction in tiles";
  let description = [{
    All reduction loops of the root op become one `scf.for`. Kernels with the
    `general` strategy are left alone.
  }];
  let dependentDialects = [Affine, Arith, Bufferization, MemRef, Scf, Tensor];
}

def TileToThreadsPass : FuncPass<"cg-tile-to-threads"> {
  let summary = "Give each thread single output points of a workgroup's tile";
  let description = [{
    The general path, for any kernel that is still on tensors. A thread runs the
    reduction loops of its point in their original order.
  }];
  let dependentDialects = [Affine, Arith, Bufferization, Gpu, MemRef, Scf, Tensor];
}

def TileToWorkgroupsPass : FuncPass<"cg-tile-to-workgroups"> {
  let summary = "Give each workgroup one tile of the parallel loops";
  let description = [{
    Sets the workgroup count. A tile is static unless the extent is dynamic or
    leaves a ragged last tile. A kernel that already has its workgroups loops
    over the tiles instead.
  }];
  let options = [
    Option<"bandRows", "band-rows", "unsigned", "8",
           "A contraction's workgroups walk bands of up to this many tile "
           "rows, so that those that run together share operands in cache">,
    Option<"knownCount", "known-count", "bool", "true",
           "Simplify the tile bounds with the workgroup count known. Without "
           "it, any tile may be the ragged last one">
  ];
  let dependentDialects = [Affine, Arith, Bufferization, MemRef, Scf, Tensor];
}

def VectorizePass : FuncPass<"cg-vectorize"> {
  let summary = "Compute a workgroup's tile on vectors of the tile's size";
  let description = [{
    Ragged tiles become transfers that may run out of bounds. A reduction keeps
    one partial result for each position in the tile and merges them after its
    loop. A kernel that does not suit its strategy stays on tensors, with a
    remark that says why.
  }];
  let options = [
    Option<"raggedTiles", "ragged-tiles", "bool", "true",
           "Vectorize a tile whose size is dynamic but bounded">
  ];
  let dependentDialects = [Affine, Arith, MemRef, Scf, Tensor, Vector];
}
