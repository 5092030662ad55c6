// DEFINE: %{run} = cg-opt %s --split-input-file --stop-after=cg-split-reductions
// RUN: %{run} -p 'cg-cuda{arch=sm_90}' | FileCheck %s
// RUN: %{run} -p 'cg-cuda{arch=sm_90 split=1}' | FileCheck %s --check-prefix=WHOLE
// RUN: %{run} -p 'cg-cuda{arch=sm_90 kind=general}' | FileCheck %s --check-prefix=WHOLE
// WHOLE-NOT: tensor.expand_shape

// CHECK-LABEL: func.func @skinny
// CHECK: tensor.expand_shape %arg0 {{.*}} into tensor<16x8x512xf16>
// CHECK: tensor.expand_shape %arg1 {{.*}} into tensor<8x512x64xf16>
// CHECK: } -> tensor<8x16x64xf32>
// CHECK: } -> tensor<16x64xf32>
// CHECK: arith.truncf
func.func @skinny(%a: tensor<16x4096xf16>, %b: tensor<4096x64xf16>, %c: tensor<16x64xf16>) -> tensor<16x64xf16> {
  %r = linalg.matmul ins(%a, %b : tensor<16x4096xf16>, tensor<4096x64xf16>) outs(%c : tensor<16x64xf16>) -> tensor<16x64xf16>
  return %r : tensor<16x64xf16>
}

// -----

// CHECK-LABEL: func.func @many_results
// CHECK-NOT: tensor.expand_shape
func.func @many_results(%x: tensor<1024x65536xf32>, %y: tensor<1024xf32>) -> tensor<1024xf32> {
  %r = linalg.reduce { arith.addf } ins(%x : tensor<1024x65536xf32>) outs(%y : tensor<1024xf32>) dimensions = [1]
  return %r : tensor<1024xf32>
}

// -----

// A part could overflow where the whole meets a zero first.
// CHECK-LABEL: func.func @product
// CHECK-NOT: tensor.expand_shape
func.func @product(%x: tensor<1048576xf32>, %y: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce { arith.mulf } ins(%x : tensor<1048576xf32>) outs(%y : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}
