include "Passes/PassBase.td"

def ConvertConv2DToImg2ColPass : Pass<"cg-convert-conv2d-to-img2col"> {
  let summary = "Rewrite convolutions as a copy of their windows and a matmul";
  let description = [{
    Goes before a pipeline, on the module or on functions. Takes `tosa.conv2d`
    and linalg's convolutions on tensors, named or generic, with any layout,
    stride, dilation, groups and dynamic sizes. Depthwise and quantized
    convolutions are left alone.
  }];
  let dependentDialects = [Affine, Arith, Linalg, Tensor];
}

def DecomposeToGenericsPass : FuncPass<"cg-decompose-to-generics"> {
  let summary = "Rewrite tensor computations as linalg.generic and linalg.fill";
  let description = [{
    Decomposes softmax, pack, unpack, concat, generate, reshape, splat, gather,
    scatter and casts that keep the bits of each element, and generalizes the
    named linalg ops. An input whose indexing map cannot be
    tiled, such as a reversal, becomes a `tensor.extract` in the body. A sum of
    products that starts from a broadcast bias starts from zero instead, and the
    bias is added afterwards. A constant that is truncated is rounded here.

    An op that writes a row, a stride or another slice of its init computes that
    slice, which is then inserted. One that writes any other part, such as a
    diagonal, becomes loops. One with an empty loop is replaced by its inits.
  }];
  let dependentDialects = [Affine, Arith, Linalg, Math, Scf, Tensor];
}

def DropElementAssertionsPass : FuncPass<"cg-drop-element-assertions"> {
  let summary = "Erase the cf.assert ops in the bodies of linalg ops on tensors";
  let description = [{
    PyTorch's exporter guards divisions and gathers in this way. An op with an
    assertion can be neither fused nor tiled, and runs in one thread. The host's
    assertions stay.
  }];
}

def FuseElementwisePass : FuncPass<"cg-fuse-elementwise"> {
  let summary = "Fuse elementwise producers into their consumers";
  let description = [{
    A producer with several users is repeated in each where that saves memory
    traffic. Otherwise it becomes a further result of its first user, if that is
    elementwise. A contraction takes in only transposes, broadcasts and casts,
    and none that would cost it its matrix units or wide accesses.

    The backends take more than linear time over a long stretch of code. So a
    body grows to `max-body-ops` at most, and one that has twice as many to
    begin with is cut into several ops, at points where few values are live.
  }];
  let options = [
    Option<"maxOperands", "max-operands", "unsigned", "12",
           "The most operands that fusion may give an op">,
    Option<"maxBodyOps", "max-body-ops", "unsigned", "256",
           "The most ops that fusion may give a body">
  ];
  let dependentDialects = [Affine, Arith, Linalg, Tensor];
}

def KeepTosaSpecialValuesPass : Pass<"cg-keep-tosa-special-values"> {
  let summary = "Convert the TOSA ops whose NaNs, infinities or zeros upstream loses";
  let description = [{
    Upstream folds a float sum or product with a constant zero as it does one of
    integers, and starts a maximum from the least finite number. These ops are
    converted to linalg without the fold, and from an infinity.
  }];
  let dependentDialects = [Arith, Linalg, Math, Scf, Tensor,
                           "::mlir::index::IndexDialect"];
}

def LowerPadsPass : FuncPass<"cg-lower-pads"> {
  let summary = "Rewrite tensor.pad as ops that become kernels";
  let description = [{
    Where a kernel computes the source for the pad alone, the result is filled
    and that kernel writes into it. A large result is filled too, and the source
    copied into it with wide accesses. Any other pad becomes a guarded gather,
    unless it is marked `cg.on_load`.
  }];
  let options = [
    Option<"maxGathered", "max-gathered", "unsigned", "524288",
           "The most elements of a static result that is gathered">
  ];
  let dependentDialects = [Affine, Arith, Linalg, Scf, Tensor];
}

def PadOnLoadPass : FuncPass<"cg-pad-on-load"> {
  let summary = "Leave a convolution's padding to the loads of its own kernel";
  let description = [{
    Marks as `cg.on_load` a static pad of zeros around the image of a convolution
    of f16 or bf16 with channels last. It then joins that dispatch, as a
    `cg.padded_view`. Applies to targets whose asynchronous copies supply zeros.
  }];
  let options = [
    Option<"minChannels", "min-channels", "unsigned", "16",
           "The fewest channels of such an image">
  ];
  let dependentDialects = [Cg, Tensor];
}

def PadLinalgOpsPass : Pass<"cg-pad-linalg-ops"> {
  let summary = "Pad the M, N and K of matmuls to a multiple of a size";
  let description = [{
    Goes before a pipeline, on the module or on functions. Takes `tosa.matmul`
    and linalg's contractions on tensors, named or generic, static or dynamic.
    The operands gain zeros, and the result is sliced back. Batch dimensions and
    convolutions are left alone.
  }];
  let options = [
    Option<"padSize", "pad-size", "int64_t", "32",
           "What the sizes become a multiple of">
  ];
  let dependentDialects = [Affine, Arith, Linalg, Tensor];
}

def PropagateReshapesPass : FuncPass<"cg-propagate-reshapes"> {
  let summary = "Move reshapes and slices from between ops that could fuse";
  let description = [{
    Drops loops of size 1, and gives an elementwise op the shape of the root op
    that it follows, or else of its neighbours. The reshapes end up between
    dispatches, where they are views of a buffer. Contractions keep their loops.
  }];
  let dependentDialects = [Affine, Arith, Linalg, Tensor];
}

def ResolveDynamicBroadcastsPass : FuncPass<"cg-resolve-dynamic-broadcasts"> {
  let summary = "Remove the branches that broadcast TOSA's dynamic dimensions";
  let description = [{
    tosa-to-linalg tests at run time whether each dynamic dimension is 1. The
    test goes where the operands provably have one size. Elsewhere the operand
    is read through a clamped index, which serves both cases.
  }];
  let dependentDialects = [Affine, Arith, Linalg, Tensor];
}

def SetTargetPass : ModulePass<"cg-set-target"> {
  let summary = "Record the GPU to compile for as the module's cg.target";
  let description = [{
    Replaces any target that the input names. The functions of nested plain
    modules move up into this one, where the later passes look for them.
  }];
  let options = [
    Option<"arch", "arch", "std::string", "", "Name of the GPU, such as sm_90">
  ];
  let dependentDialects = [Cg];
}

def SplitReductionsPass : FuncPass<"cg-split-reductions"> {
  let summary = "Cut a long reduction with few results into parallel parts";
  let description = [{
    One op reduces each part and a second merges them, so the result is the same
    from run to run. Takes static contractions, sums and their like, and
    selections that keep the first of equal keys. Parts of an f16 or bf16 product
    are kept in f32.
  }];
  let options = [
    Option<"parts", "parts", "unsigned", "0",
           "About how many parts to make of every reduction; 0 chooses by the "
           "shape and the target, and 1 splits none">
  ];
  let dependentDialects = [Affine, Arith, Linalg, Tensor];
}

def TensorizePass : FuncPass<"cg-tensorize"> {
  let summary = "Rewrite the host's linalg ops on buffers as ops on tensors";
  let description = [{
    Each op loads its operands and stores its results, so that it becomes a
    dispatch like any other. Ops inside a kernel or a loop are left alone.
    `gpu.memset` counts as a fill.
  }];
  let dependentDialects = [Bufferization, Linalg];
}
