// RUN: cg-opt %s -p 'func.func(convert-elementwise-to-linalg,cg-decompose-to-generics,cg-propagate-reshapes)' \
// RUN:   | FileCheck %s

// CHECK-LABEL: @epilogue_takes_the_roots_shape
// CHECK: %[[PRODUCT:.+]] = linalg.generic {{.*}}"reduction"
// CHECK: %[[ROOTS:.+]] = linalg.generic {{.*}} ins(%[[PRODUCT]] : tensor<8x12xf32>)
// CHECK: tensor.expand_shape %[[ROOTS]]
func.func @epilogue_takes_the_roots_shape(%a: tensor<8x4xf32>, %b: tensor<4x12xf32>, %c: tensor<8x12xf32>) -> tensor<8x3x4xf32> {
  %p = linalg.matmul ins(%a, %b : tensor<8x4xf32>, tensor<4x12xf32>) outs(%c : tensor<8x12xf32>) -> tensor<8x12xf32>
  %e = tensor.expand_shape %p [[0], [1, 2]] output_shape [8, 3, 4] : tensor<8x12xf32> into tensor<8x3x4xf32>
  %r = math.sqrt %e : tensor<8x3x4xf32>
  return %r : tensor<8x3x4xf32>
}

// Splitting M would leave a tile 4 rows.
// CHECK-LABEL: @contraction_keeps_its_loops
// CHECK: linalg.generic {{.*}} ["parallel", "parallel", "reduction"]
func.func @contraction_keeps_its_loops(%a: tensor<4x16x8xf32>, %b: tensor<8x8xf32>, %c: tensor<64x8xf32>) -> tensor<64x8xf32> {
  %empty = tensor.empty() : tensor<16x4x8xf32>
  %t = linalg.transpose ins(%a : tensor<4x16x8xf32>) outs(%empty : tensor<16x4x8xf32>) permutation = [1, 0, 2]
  %rows = tensor.collapse_shape %t [[0, 1], [2]] : tensor<16x4x8xf32> into tensor<64x8xf32>
  %p = linalg.matmul ins(%rows, %b : tensor<64x8xf32>, tensor<8x8xf32>) outs(%c : tensor<64x8xf32>) -> tensor<64x8xf32>
  return %p : tensor<64x8xf32>
}

// Without its loop of size 1 the window would have to cover all 3 elements.
// CHECK-LABEL: @window_with_slack
// CHECK: linalg.generic {{.*}} tensor<1x3x4xf32>
func.func @window_with_slack(%x: tensor<1x3x4xf32>, %window: tensor<2xf32>, %y: tensor<1x1x4xf32>) -> tensor<1x1x4xf32> {
  %p = linalg.pooling_nwc_max {strides = dense<2> : vector<1xi64>} ins(%x, %window : tensor<1x3x4xf32>, tensor<2xf32>) outs(%y : tensor<1x1x4xf32>) -> tensor<1x1x4xf32>
  %r = math.exp %p : tensor<1x1x4xf32>
  return %r : tensor<1x1x4xf32>
}
