#loc2 = loc("../conv.mlir":2:17)
#loc3 = loc("../conv.mlir":2:47)
#loc4 = loc("../conv.mlir":5:13)
#loc5 = loc("../conv.mlir":11:11)
#map = affine_map<()[s0] -> (s0 * 128)>
#map1 = affine_map<()[s0] -> (s0 * -128 + 576, 128)>
#map2 = affine_map<(d0) -> (d0)>
#map3 = affine_map<()[s0, s1] -> (s0 * 128 + s1)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map5 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map6 = affine_map<(d0, d1, d2) -> (d0, d1)>
module attributes {cg.target = #cg.target<"generic">} {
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
    %c5 = arith.constant 5 : index loc(#loc4)
    gpu.launch blocks(%arg2, %arg3, %arg4) in (%arg8 = %c5, %arg9 = %c1, %arg10 = %c1) threads(%arg5, %arg6, %arg7) in (%arg11 = %c1, %arg12 = %c1, %arg13 = %c1) {
      %collapse_shape = memref.collapse_shape %arg1 [[0, 1, 2, 3]] : memref<1x6x6x16xf16> into memref<576xf16> loc(#loc4)
      %0 = affine.apply #map()[%arg2] loc(#loc4)
      %1 = affine.min #map1()[%arg2] loc(#loc4)
      %subview = memref.subview %collapse_shape[%0] [%1] [1] : memref<576xf16> to memref<?xf16, strided<[1], offset: ?>> loc(#loc4)
      %2 = tensor.empty(%1) : tensor<?xf16> loc(#loc4)
      %3 = linalg.generic {indexing_maps = [#map2], iterator_types = ["parallel"]} outs(%2 : tensor<?xf16>) {
      ^bb0(%out: f16 loc("../conv.mlir":5:13)):
        %4 = linalg.index 0 : index loc(#loc4)
        %5 = affine.apply #map3()[%arg2, %4] loc(#loc4)
        %c16 = arith.constant 16 : index loc(#loc4)
        %6 = arith.remsi %5, %c16 : index loc(#loc4)
        %7 = arith.divsi %5, %c16 : index loc(#loc4)
        %c6 = arith.constant 6 : index loc(#loc4)
        %8 = arith.remsi %7, %c6 : index loc(#loc4)
        %9 = arith.divsi %7, %c6 : index loc(#loc4)
        %c6_0 = arith.constant 6 : index loc(#loc4)
        %10 = arith.remsi %9, %c6_0 : index loc(#loc4)
        %11 = arith.subi %10, %c1 : index loc(#loc4)
        %12 = arith.cmpi ult, %11, %c4 : index loc(#loc4)
        %13 = arith.subi %8, %c1 : index loc(#loc4)
        %14 = arith.cmpi ult, %13, %c4 : index loc(#loc4)
        %15 = arith.andi %14, %12 : i1 loc(#loc4)
        %16 = scf.if %15 -> (f16) {
          %17 = memref.load %arg0[%c0, %11, %13, %6] : memref<1x4x4x16xf16> loc(#loc4)
          scf.yield %17 : f16 loc(#loc4)
        } else {
          scf.yield %cst : f16 loc(#loc4)
        } loc(#loc4)
        linalg.yield %16 : f16 loc(#loc4)
      } -> tensor<?xf16> loc(#loc4)
      bufferization.materialize_in_destination %3 in restrict writable %subview : (tensor<?xf16>, memref<?xf16, strided<[1], offset: ?>>) -> () loc(#loc4)
      gpu.terminator loc(#loc4)
    } {cg.strategy = #cg.strategy<general, tile = [128], threads = 128>} loc(#loc4)
    return loc(#loc4)
  } loc(#loc4)
  func.func private @conv_dispatch_1_conv_1x4x4x8x3x3x16(%arg0: memref<1x6x6x16xf16> {cg.access = #cg.access<read>} loc("../conv.mlir":5:13), %arg1: memref<3x3x16x8xf16> {cg.access = #cg.access<read>} loc("../conv.mlir":2:47), %arg2: memref<1x4x4x8xf32> {cg.access = #cg.access<write>} loc("../conv.mlir":11:11)) attributes {no_inline} {
    %cst = arith.constant 0.000000e+00 : f32 loc(#loc7)
    %c1 = arith.constant 1 : index loc(#loc5)
    gpu.launch blocks(%arg3, %arg4, %arg5) in (%arg9 = %c1, %arg10 = %c1, %arg11 = %c1) threads(%arg6, %arg7, %arg8) in (%arg12 = %c1, %arg13 = %c1, %arg14 = %c1) {
      %c0 = arith.constant 0 : index loc(#loc5)
      %c9 = arith.constant 9 : index loc(#loc5)
      %c1_0 = arith.constant 1 : index loc(#loc5)
      %0 = vector.broadcast %cst : f32 to vector<4x4x16xf32> loc(#loc5)
      %1 = vector.shape_cast %0 : vector<4x4x16xf32> to vector<16x16xf32> loc(#loc5)
      %2 = scf.for %arg15 = %c0 to %c9 step %c1_0 iter_args(%arg16 = %1) -> (vector<16x16xf32>) {
        %4:2 = affine.delinearize_index %arg15 into (3, 3) : index, index loc(#loc5)
        %subview = memref.subview %arg0[0, %4#0, %4#1, 0] [1, 4, 4, 16] [1, 1, 1, 1] : memref<1x6x6x16xf16> to memref<1x4x4x16xf16, strided<[576, 96, 16, 1], offset: ?>> loc(#loc4)
        %subview_5 = memref.subview %arg1[%4#0, %4#1, 0, 0] [1, 1, 16, 8] [1, 1, 1, 1] : memref<3x3x16x8xf16> to memref<1x1x16x8xf16, strided<[384, 128, 8, 1], offset: ?>> loc(#loc3)
        %c0_6 = arith.constant 0 : index loc(#loc5)
        %c0_7 = arith.constant 0 : index loc(#loc5)
        %c0_8 = arith.constant 0 : index loc(#loc5)
        %c0_9 = arith.constant 0 : index loc(#loc5)
        %cst_10 = arith.constant 0.000000e+00 : f16 loc(#loc5)
        %5 = vector.transfer_read %subview[%c0_6, %c0_7, %c0_8, %c0_9], %cst_10 {in_bounds = [true, true, true]} : memref<1x4x4x16xf16, strided<[576, 96, 16, 1], offset: ?>>, vector<4x4x16xf16> loc(#loc4)
        %6 = arith.extf %5 : vector<4x4x16xf16> to vector<4x4x16xf32> loc(#loc7)
        %7 = vector.shape_cast %6 : vector<4x4x16xf32> to vector<16x16xf32> loc(#loc7)
        %c0_11 = arith.constant 0 : index loc(#loc5)
        %c0_12 = arith.constant 0 : index loc(#loc5)
        %c0_13 = arith.constant 0 : index loc(#loc5)
        %c0_14 = arith.constant 0 : index loc(#loc5)
        %cst_15 = arith.constant 0.000000e+00 : f16 loc(#loc5)
        %8 = vector.transfer_read %subview_5[%c0_11, %c0_12, %c0_13, %c0_14], %cst_15 {in_bounds = [true, false]} : memref<1x1x16x8xf16, strided<[384, 128, 8, 1], offset: ?>>, vector<16x16xf16> loc(#loc3)
        %9 = arith.extf %8 : vector<16x16xf16> to vector<16x16xf32> loc(#loc7)
        %10 = vector.contract {indexing_maps = [#map4, #map5, #map6], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %7, %9, %arg16 : vector<16x16xf32>, vector<16x16xf32> into vector<16x16xf32> loc(#loc5)
        scf.yield %10 : vector<16x16xf32> loc(#loc5)
      } loc(#loc5)
      %3 = vector.shape_cast %2 : vector<16x16xf32> to vector<4x4x16xf32> loc(#loc5)
      %c0_1 = arith.constant 0 : index loc(#loc5)
      %c0_2 = arith.constant 0 : index loc(#loc5)
      %c0_3 = arith.constant 0 : index loc(#loc5)
      %c0_4 = arith.constant 0 : index loc(#loc5)
      vector.transfer_write %3, %arg2[%c0_1, %c0_2, %c0_3, %c0_4] {in_bounds = [true, true, false]} : vector<4x4x16xf32>, memref<1x4x4x8xf32> loc(#loc5)
      gpu.terminator loc(#loc5)
    } {cg.strategy = #cg.strategy<register_tiled, tile = [1, 4, 4, 16, 1, 1, 16], threads = 64>} loc(#loc5)
    return loc(#loc5)
  } loc(#loc5)
} loc(#loc)
#loc = loc("../conv.mlir":0:0)
#loc1 = loc("../conv.mlir":2:1)
#loc6 = loc("../conv.mlir":13:3)
#loc7 = loc(unknown)

{-#
  external_resources: {
    mlir_reproducer: {
      pipeline: "builtin.module(func.func(cg-promote-to-shared-memory,cse),func.func(cg-vulkan-distribute-to-cooperative-matrices),func.func(cg-distribute-to-threads,cg-tile-to-threads,cg-separate-fills,eliminate-empty-tensors),one-shot-bufferize{allow-return-allocs-from-loops=true},func.func(cse,canonicalize,scf-forall-to-for,cg-privatize-allocations,cg-expand-copies,convert-linalg-to-loops,cg-lower-padded-views,cg-swizzle-shared-memory,cg-pad-shared-memory,cg-extract-address-computations,cse),cg-propagate-alignment,func.func(cg-lower-masked-accesses,canonicalize,cg-decompose-affine-ops,cse,loop-invariant-code-motion,cg-fold-grid,cg-check-resource-limits,cg-pack-shared-memory,cg-prepare-kernel-arguments),gpu-kernel-outlining,cg-mark-noalias,gpu.module(convert-vector-to-scf{full-unroll=true},expand-strided-metadata,affine-expand-index-ops,cg-shift-affine-divisions,lower-affine,cse,cg-expand-unsupported-ops,arith-expand{include-f8e8m0=true},cg-emulate-small-floats),gpu.module(cg-vulkan-expand-atomics,scf-for-to-while,cg-vulkan-scalarize-vectors,cg-vulkan-emulate-narrow-arithmetic,cg-vulkan-expand-math,cg-vulkan-emulate-i64,cg-vulkan-scalarize-vectors,cse,cg-vulkan-convert-to-spirv),cg-vulkan-serialize,cg-vulkan-validate)",
      disable_threading: false,
      verify_each: true
    }
  }
#-}
