// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'func.func(convert-elementwise-to-linalg,cg-decompose-to-generics,cg-fuse-elementwise),cg-form-dispatches' | FileCheck %s

// CHECK-LABEL: func.func @layer
// CHECK: %[[FIRST:.+]] = cg.dispatch @layer_dispatch_0_matmul_4x6x8(%arg0, %arg1)
// CHECK: cg.dispatch @layer_dispatch_1_reduction_4x6(%[[FIRST]], %arg2)
// CHECK: func.func private @layer_dispatch_0_matmul_4x6x8
// CHECK: linalg.fill
// CHECK: arith.mulf
// CHECK: math.tanh
// CHECK: func.func private @layer_dispatch_1_reduction_4x6
func.func @layer(%a: tensor<4x8xf32>, %b: tensor<8x6xf32>, %sums: tensor<4xf32>) -> (tensor<4x6xf32>, tensor<4xf32>) {
  %zeros = arith.constant dense<0.0> : tensor<4x6xf32>
  %p = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x6xf32>) outs(%zeros : tensor<4x6xf32>) -> tensor<4x6xf32>
  %t = math.tanh %p : tensor<4x6xf32>
  %s = linalg.reduce { arith.addf } ins(%t : tensor<4x6xf32>) outs(%sums : tensor<4xf32>) dimensions = [1]
  return %t, %s : tensor<4x6xf32>, tensor<4xf32>
}

// -----

// The host cannot read device memory, so the scalar is computed in the kernel.
// CHECK-LABEL: func.func @scalar_from_tensor
// CHECK-NOT: tensor.extract
// CHECK: func.func private @scalar_from_tensor_dispatch_0_fill_D
// CHECK: tensor.extract
func.func @scalar_from_tensor(%s: tensor<i32>, %n: index) -> tensor<?xi32> {
  %x = tensor.extract %s[] : tensor<i32>
  %y = arith.addi %x, %x : i32
  %r = tensor.splat %y[%n] : tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

// CHECK-LABEL: func.func @zero_points
// CHECK: cg.dispatch @zero_points_dispatch_0_matmul_4x6x8(
// CHECK: cg.dispatch @zero_points_dispatch_1_conv_
// CHECK: cg.dispatch @zero_points_dispatch_2_depthwise_conv_
!image = tensor<1x6x6x4xi8>
!features = tensor<1x4x4x4xi32>
func.func @zero_points(%a: tensor<4x8xi8>, %b: tensor<8x6xi8>, %c: tensor<4x6xi32>, %image: !image,
                       %full: tensor<3x3x4x4xi8>, %flat: tensor<3x3x4xi8>, %init: !features, %x: i32, %y: i32)
    -> (tensor<4x6xi32>, !features, !features) {
  %0 = linalg.quantized_matmul ins(%a, %b, %x, %y : tensor<4x8xi8>, tensor<8x6xi8>, i32, i32)
    outs(%c : tensor<4x6xi32>) -> tensor<4x6xi32>
  %1 = linalg.conv_2d_nhwc_hwcf_q ins(%image, %full, %x, %y : !image, tensor<3x3x4x4xi8>, i32, i32)
    outs(%init : !features) -> !features
  %2 = linalg.depthwise_conv_2d_nhwc_hwc_q ins(%image, %flat, %x, %y : !image, tensor<3x3x4xi8>, i32, i32)
    outs(%init : !features) -> !features
  return %0, %1, %2 : tensor<4x6xi32>, !features, !features
}
