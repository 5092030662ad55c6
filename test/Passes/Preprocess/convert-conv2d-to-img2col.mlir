// RUN: cg-opt %s --mlir-print-local-scope -p cg-convert-conv2d-to-img2col | FileCheck %s
// RUN: cg-opt %s --mlir-print-local-scope -p 'func.func(cg-convert-conv2d-to-img2col)' | FileCheck %s

// CHECK-LABEL: @strided
// CHECK: %[[COLUMNS:.+]] = linalg.generic {{.*}} -> (d0, d1, d4 * 2 + d2, d5 * 2 + d3)>
// CHECK: tensor.collapse_shape %[[COLUMNS]] {{.*}} into tensor<2x36x16xf16>
// CHECK: linalg.generic {{.*}} tensor<2x36x16xf16>, tensor<8x36xf16>) outs({{.*}} tensor<2x8x16xf32>)
func.func @strided(%x: tensor<2x4x9x9xf16>, %w: tensor<8x4x3x3xf16>, %y: tensor<2x8x4x4xf32>) -> tensor<2x8x4x4xf32> {
  %r = linalg.conv_2d_nchw_fchw {strides = dense<2> : vector<2xi64>} ins(%x, %w : tensor<2x4x9x9xf16>, tensor<8x4x3x3xf16>) outs(%y : tensor<2x8x4x4xf32>) -> tensor<2x8x4x4xf32>
  return %r : tensor<2x8x4x4xf32>
}

// CHECK-LABEL: @depthwise
// CHECK-NEXT: linalg.depthwise_conv_2d_nhwc_hwc
func.func @depthwise(%x: tensor<1x6x6x4xf32>, %w: tensor<3x3x4xf32>, %y: tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32> {
  %r = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %w : tensor<1x6x6x4xf32>, tensor<3x3x4xf32>) outs(%y : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
  return %r : tensor<1x4x4x4xf32>
}
