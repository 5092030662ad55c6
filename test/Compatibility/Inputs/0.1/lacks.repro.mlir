// RUN: cg-reduce --check %s
// END.
// lacks in cg-select-strategy: there is never a 'amdgpu.mfma'; not tensor_core: the option kind=general overrides the rules

module {
  func.func @f(%arg0: tensor<1x1x1x1xf16>, %arg1: tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32> {
    %0 = linalg.conv_2d_nhwc_hwcf ins(%arg0, %arg0 : tensor<1x1x1x1xf16>, tensor<1x1x1x1xf16>) outs(%arg1 : tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
    return %0 : tensor<1x1x1x1xf32>
  }
}

{-#
  external_resources: {
    mlir_reproducer: {
      pipeline: "builtin.module(cg-import-iree,cg-import-rocmlir,cg-fill-elided,cg-set-target{arch=gfx942},cg-inline-gpu-funcs,func.func(lift-cf-to-scf),inline{default-pipeline=},func.func(cg-normalize-kernel-memory,tosa-optional-decompositions,tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale=true},tosa-to-tensor,cg-resolve-dynamic-broadcasts,convert-elementwise-to-linalg,cg-drop-element-assertions,cg-tensorize,cg-decompose-to-generics,canonicalize,cse,cg-propagate-reshapes,cse,cg-fuse-elementwise,cg-split-reductions{parts=1},cg-fuse-elementwise,cg-pad-on-load,cg-lower-pads),cg-form-dispatches,cg-bufferize-host,func.func(canonicalize,cse),cg-forward-destinations,cg-outline-copies,func.func(cg-wrap-serial-code,cg-plan-memory),cg-deduplicate-kernels,func.func(cg-collapse-loops,cg-merge-windows{max-channels=0},cg-select-strategy{kind=general},cg-tile-to-workgroups,cg-tile-reductions,cg-vectorize,cg-promote-to-shared-memory,cse),func.func(cg-rocm-distribute-to-mfma),func.func(cg-distribute-to-threads))",
      disable_threading: true,
      verify_each: true
    },
    cg: {
      baseline: "builtin.module(cg-import-iree,cg-import-rocmlir,cg-fill-elided,cg-set-target{arch=gfx942},cg-inline-gpu-funcs,func.func(lift-cf-to-scf),inline{default-pipeline=},func.func(cg-normalize-kernel-memory,tosa-optional-decompositions,tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale=true},tosa-to-tensor,cg-resolve-dynamic-broadcasts,convert-elementwise-to-linalg,cg-drop-element-assertions,cg-tensorize,cg-decompose-to-generics,canonicalize,cse,cg-propagate-reshapes,cse,cg-fuse-elementwise,cg-split-reductions,cg-fuse-elementwise,cg-pad-on-load,cg-lower-pads),cg-form-dispatches,cg-bufferize-host,func.func(canonicalize,cse),cg-forward-destinations,cg-outline-copies,func.func(cg-wrap-serial-code,cg-plan-memory),cg-deduplicate-kernels,func.func(cg-collapse-loops,cg-merge-windows,cg-select-strategy,cg-tile-to-workgroups,cg-tile-reductions,cg-vectorize,cg-promote-to-shared-memory,cse),func.func(cg-rocm-distribute-to-mfma),func.func(cg-distribute-to-threads))",
      digest: "863450d8facb15dc",
      format: "1",
      pass: "cg-select-strategy",
      signature: "not tensor_core: the option kind=general overrides the rules",
      symptom: "lacks:amdgpu.mfma",
      version: "cg-opt 0.1.0, MLIR 22.1.8"
    }
  }
#-}
