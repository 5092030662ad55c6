include "cg/Passes/PassBase.td"

def DecomposeToGenericsPass : FuncPass<"cg-decompose-to-generics"> {
  let summary = "Rewrite tensor computations as linalg.generic and linalg.fill";
  let description = [{
    Decomposes softmax, pack, unpack, pad, concat, generate, reshape and splat, and
    generalizes the named linalg ops. An input whose indexing map cannot be
    tiled, such as a reversal, becomes a `tensor.extract` in the body.
  }];
  let dependentDialects = [Affine, Arith, Linalg, Math, Scf, Tensor];
}

def FuseElementwisePass : FuncPass<"cg-fuse-elementwise"> {
  let summary = "Fuse elementwise producers into their only consumer";
  let description = [{
    A contraction takes in only transposes, broadcasts and extensions, since
    anything else would keep it off the matrix units.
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

def TensorizePass : FuncPass<"cg-tensorize"> {
  let summary = "Rewrite the host's linalg ops on buffers as ops on tensors";
  let description = [{
    Each op loads its operands and stores its results, so that it becomes a
    dispatch like any other. Ops inside a kernel or a loop are left alone.
  }];
  let dependentDialects = [Bufferization, Linalg];
}
