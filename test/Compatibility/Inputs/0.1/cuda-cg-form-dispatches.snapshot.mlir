#loc2 = loc("../conv.mlir":2:17)
#loc3 = loc("../conv.mlir":2:47)
#loc9 = loc("../conv.mlir":5:13)
#loc10 = loc(unknown)
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1 + d4, d2 + d5, d6)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d4, d5, d6, d3)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3)>
module attributes {cg.target = #cg.target<"sm_90">} {
  func.func @conv(%arg0: tensor<1x4x4x16xf16> loc("../conv.mlir":2:17), %arg1: tensor<3x3x16x8xf16> loc("../conv.mlir":2:47)) -> tensor<1x4x4x8xf32> {
    %0 = tensor.empty() : tensor<1x4x4x8xf32> loc(#loc4)
    %1 = cg.dispatch @conv_dispatch_0_conv_1x4x4x8x3x3x16(%arg1, %arg0) outs(%0 : tensor<1x4x4x8xf32>) : (tensor<3x3x16x8xf16>, tensor<1x4x4x16xf16>) -> tensor<1x4x4x8xf32> loc(#loc4)
    return %1 : tensor<1x4x4x8xf32> loc(#loc5)
  } loc(#loc1)
  func.func private @conv_dispatch_0_conv_1x4x4x8x3x3x16(%arg0: tensor<3x3x16x8xf16> loc("../conv.mlir":2:47), %arg1: tensor<1x4x4x16xf16> loc("../conv.mlir":2:17)) -> tensor<1x4x4x8xf32> {
    %cst = arith.constant 0.000000e+00 : f32 loc(#loc6)
    %0 = tensor.empty() : tensor<1x4x4x8xf32> loc(#loc7)
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32> loc(#loc8)
    %cst_0 = arith.constant 0.000000e+00 : f16 loc(#loc9)
    %padded = tensor.pad %arg1 low[0, 1, 1, 0] high[0, 1, 1, 0] {
    ^bb0(%arg2: index loc("../conv.mlir":5:13), %arg3: index loc("../conv.mlir":5:13), %arg4: index loc("../conv.mlir":5:13), %arg5: index loc("../conv.mlir":5:13)):
      tensor.yield %cst_0 : f16 loc(#loc9)
    } {cg.on_load} : tensor<1x4x4x16xf16> to tensor<1x6x6x16xf16> loc(#loc9)
    %2 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%padded, %arg0 : tensor<1x6x6x16xf16>, tensor<3x3x16x8xf16>) outs(%1 : tensor<1x4x4x8xf32>) {
    ^bb0(%in: f16 loc(unknown), %in_1: f16 loc(unknown), %out: f32 loc(unknown)):
      %3 = arith.extf %in : f16 to f32 loc(#loc10)
      %4 = arith.extf %in_1 : f16 to f32 loc(#loc10)
      %5 = arith.mulf %3, %4 : f32 loc(#loc10)
      %6 = arith.addf %out, %5 : f32 loc(#loc10)
      linalg.yield %6 : f32 loc(#loc10)
    } -> tensor<1x4x4x8xf32> loc(#loc4)
    return %2 : tensor<1x4x4x8xf32> loc(#loc4)
  } loc(#loc4)
} loc(#loc)
#loc = loc("../conv.mlir":0:0)
#loc1 = loc("../conv.mlir":2:1)
#loc4 = loc("../conv.mlir":11:11)
#loc5 = loc("../conv.mlir":13:3)
#loc6 = loc("../conv.mlir":4:11)
#loc7 = loc("../conv.mlir":9:12)
#loc8 = loc("../conv.mlir":10:11)

{-#
  external_resources: {
    mlir_reproducer: {
      pipeline: "builtin.module(cg-bufferize-host,func.func(canonicalize,cse),cg-forward-destinations,cg-outline-copies,func.func(cg-wrap-serial-code,cg-plan-memory),cg-deduplicate-kernels,func.func(cg-collapse-loops,cg-merge-windows{max-channels=0},cg-select-strategy{stages=2 threads=128 tile={1,8,8,64,1,1,64}},cg-tile-to-workgroups,cg-tile-reductions,cg-vectorize,cg-promote-to-shared-memory,cse),cg-cuda-distribute-to-warpgroups,func.func(cg-cuda-specialize-warps,cg-coalesce-stores,cg-cuda-distribute-to-tensor-cores),func.func(cg-distribute-to-threads,cg-tile-to-threads,cg-separate-fills,eliminate-empty-tensors),one-shot-bufferize{allow-return-allocs-from-loops=true},func.func(cse,canonicalize,scf-forall-to-for,cg-privatize-allocations,cg-expand-copies,convert-linalg-to-loops,cg-lower-padded-views,cg-swizzle-shared-memory,cg-pad-shared-memory,cg-extract-address-computations,cse),cg-propagate-alignment,func.func(cg-cuda-create-async-copies,cg-cuda-pipeline-copies),func.func(cg-lower-masked-accesses,canonicalize,cg-decompose-affine-ops,cse,loop-invariant-code-motion,cg-fold-grid,cg-check-resource-limits,cg-pack-shared-memory,cg-prepare-kernel-arguments),gpu-kernel-outlining,cg-mark-noalias,gpu.module(convert-vector-to-scf{full-unroll=true},expand-strided-metadata,affine-expand-index-ops,cg-shift-affine-divisions,lower-affine,cse,cg-expand-unsupported-ops,arith-expand{include-f8e8m0=true},cg-emulate-small-floats),nvvm-attach-target{O=3 chip=sm_90 features=+ptx80},gpu.module(cg-cuda-lower-hopper-ops,cg-emulate-narrow-types,cg-cuda-lower-bf16-mma,convert-nvgpu-to-nvvm,convert-scf-to-cf,convert-gpu-to-nvvm{use-bare-ptr-memref-call-conv=true},convert-math-to-llvm,convert-vector-to-llvm,convert-arith-to-llvm,convert-ub-to-llvm,reconcile-unrealized-casts),cg-cuda-translate-to-llvm,cg-cuda-compile-ptx,cg-cuda-assemble-cubin)",
      disable_threading: false,
      verify_each: true
    }
  }
#-}
