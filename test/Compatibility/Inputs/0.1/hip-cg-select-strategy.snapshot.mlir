#loc2 = loc("../conv.mlir":2:17)
#loc3 = loc("../conv.mlir":2:47)
#loc4 = loc("../conv.mlir":5:13)
#loc5 = loc("../conv.mlir":11:11)
#loc7 = loc(unknown)
#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1 + d4, d2 + d5, d6)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d4, d5, d6, d3)>
#map3 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3)>
module attributes {cg.target = #cg.target<"gfx942">} {
  func.func @conv(%arg0: memref<1x4x4x16xf16> {cg.access = #cg.access<read>} loc("../conv.mlir":2:17), %arg1: memref<3x3x16x8xf16> {cg.access = #cg.access<read>} loc("../conv.mlir":2:47)) -> memref<1x4x4x8xf32> {
    %alloc = memref.alloc() : memref<1x6x6x16xf16> loc(#loc4)
    call @conv_dispatch_0_pad_1x6x6x16(%arg0, %alloc) : (memref<1x4x4x16xf16>, memref<1x6x6x16xf16>) -> () loc(#loc4)
    %alloc_0 = memref.alloc() : memref<1x4x4x8xf32> loc(#loc5)
    call @conv_dispatch_1_conv_1x4x4x8x3x3x16(%alloc, %arg1, %alloc_0) : (memref<1x6x6x16xf16>, memref<3x3x16x8xf16>, memref<1x4x4x8xf32>) -> () loc(#loc5)
    memref.dealloc %alloc : memref<1x6x6x16xf16> loc(#loc4)
    return %alloc_0 : memref<1x4x4x8xf32> loc(#loc6)
  } loc(#loc1)
  func.func private @conv_dispatch_0_pad_1x6x6x16(%arg0: memref<1x4x4x16xf16> {cg.access = #cg.access<read>} loc("../conv.mlir":2:17), %arg1: memref<1x6x6x16xf16> {cg.access = #cg.access<write>} loc("../conv.mlir":5:13)) attributes {no_inline} {
    %c0 = arith.constant 0 : index loc(#loc7)
    %c4 = arith.constant 4 : index loc(#loc7)
    %cst = arith.constant 0.000000e+00 : f16 loc(#loc7)
    %c1 = arith.constant 1 : index loc(#loc7)
    gpu.launch blocks(%arg2, %arg3, %arg4) in (%arg8 = %c1, %arg9 = %c1, %arg10 = %c1) threads(%arg5, %arg6, %arg7) in (%arg11 = %c1, %arg12 = %c1, %arg13 = %c1) {
      %0 = tensor.empty() : tensor<576xf16> loc(#loc4)
      %1 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%0 : tensor<576xf16>) {
      ^bb0(%out: f16 loc("../conv.mlir":5:13)):
        %2 = linalg.index 0 : index loc(#loc4)
        %c16 = arith.constant 16 : index loc(#loc4)
        %3 = arith.remsi %2, %c16 : index loc(#loc4)
        %4 = arith.divsi %2, %c16 : index loc(#loc4)
        %c6 = arith.constant 6 : index loc(#loc4)
        %5 = arith.remsi %4, %c6 : index loc(#loc4)
        %6 = arith.divsi %4, %c6 : index loc(#loc4)
        %c6_0 = arith.constant 6 : index loc(#loc4)
        %7 = arith.remsi %6, %c6_0 : index loc(#loc4)
        %8 = arith.subi %7, %c1 : index loc(#loc4)
        %9 = arith.cmpi ult, %8, %c4 : index loc(#loc4)
        %10 = arith.subi %5, %c1 : index loc(#loc4)
        %11 = arith.cmpi ult, %10, %c4 : index loc(#loc4)
        %12 = arith.andi %11, %9 : i1 loc(#loc4)
        %13 = scf.if %12 -> (f16) {
          %14 = memref.load %arg0[%c0, %8, %10, %3] : memref<1x4x4x16xf16> loc(#loc4)
          scf.yield %14 : f16 loc(#loc4)
        } else {
          scf.yield %cst : f16 loc(#loc4)
        } loc(#loc4)
        linalg.yield %13 : f16 loc(#loc4)
      } -> tensor<576xf16> loc(#loc4)
      %collapse_shape = memref.collapse_shape %arg1 [[0, 1, 2, 3]] : memref<1x6x6x16xf16> into memref<576xf16> loc(#loc4)
      bufferization.materialize_in_destination %1 in restrict writable %collapse_shape : (tensor<576xf16>, memref<576xf16>) -> () loc(#loc4)
      gpu.terminator loc(#loc4)
    } {cg.strategy = #cg.strategy<general, tile = [128], threads = 128>} loc(#loc4)
    return loc(#loc4)
  } loc(#loc4)
  func.func private @conv_dispatch_1_conv_1x4x4x8x3x3x16(%arg0: memref<1x6x6x16xf16> {cg.access = #cg.access<read>} loc("../conv.mlir":5:13), %arg1: memref<3x3x16x8xf16> {cg.access = #cg.access<read>} loc("../conv.mlir":2:47), %arg2: memref<1x4x4x8xf32> {cg.access = #cg.access<write>} loc("../conv.mlir":11:11)) attributes {no_inline} {
    %cst = arith.constant 0.000000e+00 : f32 loc(#loc7)
    %c1 = arith.constant 1 : index loc(#loc5)
    gpu.launch blocks(%arg3, %arg4, %arg5) in (%arg9 = %c1, %arg10 = %c1, %arg11 = %c1) threads(%arg6, %arg7, %arg8) in (%arg12 = %c1, %arg13 = %c1, %arg14 = %c1) {
      %0 = bufferization.to_tensor %arg0 restrict : memref<1x6x6x16xf16> to tensor<1x6x6x16xf16> loc(#loc4)
      %1 = bufferization.to_tensor %arg1 restrict : memref<3x3x16x8xf16> to tensor<3x3x16x8xf16> loc(#loc3)
      %2 = tensor.empty() : tensor<1x4x4x8xf32> loc(#loc8)
      %3 = linalg.fill ins(%cst : f32) outs(%2 : tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32> loc(#loc9)
      %4 = linalg.generic {indexing_maps = [#map1, #map2, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%0, %1 : tensor<1x6x6x16xf16>, tensor<3x3x16x8xf16>) outs(%3 : tensor<1x4x4x8xf32>) {
      ^bb0(%in: f16 loc(unknown), %in_0: f16 loc(unknown), %out: f32 loc(unknown)):
        %5 = arith.extf %in : f16 to f32 loc(#loc7)
        %6 = arith.extf %in_0 : f16 to f32 loc(#loc7)
        %7 = arith.mulf %5, %6 : f32 loc(#loc7)
        %8 = arith.addf %out, %7 : f32 loc(#loc7)
        linalg.yield %8 : f32 loc(#loc7)
      } -> tensor<1x4x4x8xf32> loc(#loc5)
      bufferization.materialize_in_destination %4 in restrict writable %arg2 : (tensor<1x4x4x8xf32>, memref<1x4x4x8xf32>) -> () loc(#loc5)
      gpu.terminator loc(#loc5)
    } {cg.strategy = #cg.strategy<tensor_core, tile = [1, 4, 4, 16, 1, 1, 16], threads = 64>} loc(#loc5)
    return loc(#loc5)
  } loc(#loc5)
} loc(#loc)
#loc = loc("../conv.mlir":0:0)
#loc1 = loc("../conv.mlir":2:1)
#loc6 = loc("../conv.mlir":13:3)
#loc8 = loc("../conv.mlir":9:12)
#loc9 = loc("../conv.mlir":10:11)

{-#
  external_resources: {
    mlir_reproducer: {
      pipeline: "builtin.module(func.func(cg-tile-to-workgroups,cg-tile-reductions,cg-vectorize,cg-promote-to-shared-memory,cse),func.func(cg-rocm-distribute-to-mfma),func.func(cg-distribute-to-threads,cg-tile-to-threads,cg-separate-fills,eliminate-empty-tensors),one-shot-bufferize{allow-return-allocs-from-loops=true},func.func(cse,canonicalize,scf-forall-to-for,cg-privatize-allocations,cg-expand-copies,convert-linalg-to-loops,cg-lower-padded-views,cg-swizzle-shared-memory,cg-pad-shared-memory,cg-extract-address-computations,cse),cg-propagate-alignment,func.func(cg-lower-masked-accesses,canonicalize,cg-decompose-affine-ops,cse,loop-invariant-code-motion,cg-fold-grid,cg-check-resource-limits,cg-pack-shared-memory,cg-prepare-kernel-arguments),gpu-kernel-outlining,cg-mark-noalias,gpu.module(convert-vector-to-scf{full-unroll=true},expand-strided-metadata,affine-expand-index-ops,cg-shift-affine-divisions,lower-affine,cse,cg-expand-unsupported-ops,arith-expand{include-f8e8m0=true},cg-emulate-small-floats),gpu.module(cg-emulate-narrow-types,cg-rocm-expand-gpu-ops,convert-scf-to-cf,convert-gpu-to-rocdl{chipset=gfx942 runtime=HIP use-bare-ptr-memref-call-conv=true},convert-math-to-llvm,convert-vector-to-llvm,convert-arith-to-llvm,convert-ub-to-llvm,reconcile-unrealized-casts),rocdl-attach-target{O=3 abi=400 chip=gfx942},cg-rocm-translate-to-llvm,cg-rocm-compile-amdgcn,cg-rocm-link-code-object)",
      disable_threading: false,
      verify_each: true
    }
  }
#-}
