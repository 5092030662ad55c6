// DEFINE: %{run} = cg-opt %s --split-input-file --mlir-print-local-scope --stop-after=cg-merge-windows
// RUN: %{run} -p cg-cuda | FileCheck %s
// RUN: %{run} -p 'cg-cuda{kind=general}' | FileCheck %s --check-prefix=KEPT
// KEPT-NOT: reinterpret_cast

// CHECK-LABEL: func.func private @strided_
// CHECK: memref.reinterpret_cast %arg0 {{.*}} sizes: [1, 9, 4, 9], strides: [243, 27, 6, 1]
// CHECK: memref.collapse_shape %arg1 {{.*}} into memref<3x9x8xf16>
// CHECK: affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + d4, d2, d5)>
// CHECK-SAME: affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5, d3)>
func.func @strided(%x: tensor<1x9x9x3xf16>, %w: tensor<3x3x3x8xf16>, %y: tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32> {
  %r = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>}
      ins(%x, %w : tensor<1x9x9x3xf16>, tensor<3x3x3x8xf16>) outs(%y : tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32>
  return %r : tensor<1x4x4x8xf32>
}

// -----

// The taps of a dilated window are not adjacent.
// CHECK-LABEL: func.func private @dilated_
// CHECK-NOT: reinterpret_cast
func.func @dilated(%x: tensor<1x8x8x3xf16>, %w: tensor<3x3x3x8xf16>, %y: tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32> {
  %r = linalg.conv_2d_nhwc_hwcf {dilations = dense<2> : tensor<2xi64>}
      ins(%x, %w : tensor<1x8x8x3xf16>, tensor<3x3x3x8xf16>) outs(%y : tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32>
  return %r : tensor<1x4x4x8xf32>
}
