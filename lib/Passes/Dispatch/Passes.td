include "Passes/PassBase.td"

def BufferizeHostPass : ModulePass<"cg-bufferize-host"> {
  let summary = "Give buffers to the tensors that pass between dispatches";
  let description = [{
    Tensor arguments become read-only memrefs and tensor results returned
    memrefs. Each `cg.dispatch` becomes a call, and its callee a `gpu.launch` of
    one thread that loads its inputs, computes on tensors and stores to fresh
    buffers. The inside of a kernel stays on tensors.
  }];
  let dependentDialects = [Affine, Arith, Bufferization, Cg, Func, Gpu, Linalg,
                           MemRef, Scf, Tensor];
}

def DeduplicateKernelsPass : ModulePass<"cg-deduplicate-kernels"> {
  let summary = "Compile identical kernels once";
  let description = [{
    Calls of a later copy go to the first, and keep the name of their dispatch
    in the attribute `cg.name`. Skip this step to give one of them a strategy of
    its own.
  }];
}

def FormDispatchesPass : ModulePass<"cg-form-dispatches"> {
  let summary = "Outline each linalg op, with its epilogue, as a dispatch";
  let description = [{
    A dispatch holds one root op, the fills that initialize it, the pads marked
    `cg.on_load` that it reads, and at most one elementwise consumer. Its name
    says what it computes, as in
    `main_dispatch_0_matmul_80x1280x1280`. The numbers follow the order of
    launch. Only ops at the top level of a function are taken. A contraction
    refuses a consumer that cannot be vectorized.

    Reductions whose results are broadcast back over their rows, as in a softmax
    or a layer norm, join the op that uses them, if a workgroup of the module's
    target can hold a row. Such a dispatch is named `rowwise`.
  }];
  let options = [
    Option<"fuseRows", "fuse-rows", "bool", "true",
           "Put the reductions of a row and their user in one dispatch">
  ];
  let dependentDialects = [Affine, Arith, Cg, Func, Linalg, Tensor];
}

def ForwardDestinationsPass : ModulePass<"cg-forward-destinations"> {
  let summary = "Let a kernel write where its result would be copied to";
  let description = [{
    Removes a temporary and the copy out of it, if nothing uses the destination
    in between. The kernel itself may read the destination, provided that each
    element depends only on the one that it replaces.
  }];
  let dependentDialects = [Cg];
}

def InlineGpuFuncsPass : ModulePass<"cg-inline-gpu-funcs"> {
  let summary = "Turn hand-written gpu.func kernels into gpu.launch ops";
  let description = [{
    The later steps work on `gpu.launch`, and outline it again under the same
    name. Where nothing is launched, each kernel gets an entry function, with
    the sizes from `known_grid_size` and `known_block_size`; a size that is not
    stated is an argument. A `gpu.module` that is already lowered, or is
    launched on clusters, is left alone.
  }];
  let dependentDialects = [Arith, Func, Gpu];
}

def IsolateDispatchPass : ModulePass<"cg-isolate-dispatch"> {
  let summary = "Keep one dispatch, and an entry function that runs it";
  let description = [{
    The last step of the pipeline `cg-extract-dispatch`. By itself it works on
    the IR after any step from `cg-stage-dispatch` on. The buffers become
    arguments, with the layout, alignment and aliasing that they had, so the
    result compiles to the same kernel.
  }];
  let options = [
    Option<"name", "name", "std::string", "",
           "The name of the dispatch, a part that only it has, or its number">
  ];
  let dependentDialects = [Cg, Func, MemRef, Arith];
}

def LogPrintsPass : ModulePass<"cg-log-prints"> {
  let summary = "Have kernels leave what they print in a buffer, for the host";
  let description = [{
    Each `vector.print` in a launch appends a record to a buffer, which the host
    prints after the launch by a call of `cg_print_log`. So does a `gpu.printf`
    in such a launch, or in any under Vulkan, which has no `printf` of its own.
  }];
  let options = [
    Option<"words", "words", "int64_t", "1048576",
           "The size of the buffer of one launch, in words of 32 bits">
  ];
  let dependentDialects = [Arith, Func, Gpu, MemRef, Scf, Vector];
}

def LowerRunnerCallsPass : ModulePass<"cg-lower-runner-calls"> {
  let summary = "Turn what a program asks of mlir-runner into plain ops";
  let description = [{
    Calls of `fillResource*` become `linalg.fill`, and those of `printF32` and
    the like `vector.print`. Only `printMemref*` stays a call, of a buffer.
    `gpu.host_register` goes, since a bundle keeps all buffers on the device, and
    an `async.execute` runs where it is made. In such a program, a function
    that is called with vectors, or with buffers of open shape, becomes private,
    and so is compiled only as a part of its callers.
  }];
  let dependentDialects = [Arith, Bufferization, Linalg, MemRef, Vector];
}

def NormalizeKernelMemoryPass : FuncPass<"cg-normalize-kernel-memory"> {
  let summary = "Give a hand-written kernel its memory as our kernels get theirs";
  let description = [{
    Workgroup attributions and globals in shared memory become `memref.alloc`
    ops, which the later steps count and place. A global in the default memory
    space becomes a buffer of the host. Vulkan has no dynamic shared memory, so
    there its views become allocations too, unless they overlap.
  }];
  let dependentDialects = [MemRef];
}

def OutlineCopiesPass : ModulePass<"cg-outline-copies"> {
  let summary = "Turn the host's memref.copy ops into kernels";
  let description = [{
    Any kernel that only stores what it loads gets a `linalg.generic` for that,
    without which it would run in one thread.
  }];
  let dependentDialects = [Arith, Bufferization, Cg, Func, Gpu, Linalg, MemRef,
                           Tensor];
}

def PlanMemoryPass : FuncPass<"cg-plan-memory"> {
  let summary = "Let temporaries whose lives do not overlap share memory";
  let description = [{
    Static temporaries of one element type become `memref.reinterpret_cast`
    views of as few allocations as the order of launches allows. Each
    allocation, dynamic ones included, is freed after its last use. Results and
    buffers that the program frees itself are left alone.
  }];
  let dependentDialects = [MemRef];
}

def WrapSerialCodePass : FuncPass<"cg-wrap-serial-code"> {
  let summary = "Run what else touches data as kernels of one thread";
  let description = [{
    The host only sizes buffers and launches kernels. Loads, stores and loops
    that are still in it move to the device, where they are right but slow. A
    scalar that they compute for the caller is returned in a rank-0 buffer.
    The host itself reads an integer that places or sizes a buffer, and runs a
    loop or a branch that launches kernels or prints buffers.
  }];
  let dependentDialects = [Arith, Gpu, MemRef];
}
