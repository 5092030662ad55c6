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
