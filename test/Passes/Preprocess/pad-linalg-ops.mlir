// RUN: cg-opt %s -p 'func.func(cg-pad-linalg-ops{pad-size=32})' | FileCheck %s
// RUN: not cg-opt %s -p 'cg-pad-linalg-ops{pad-size=0}' 2>&1 | FileCheck %s --check-prefix=ZERO

// ZERO: error: pad-size 0 is not between 1 and 65536

// CHECK-LABEL: @tosa
// CHECK: tensor.pad %arg0 low[0, 0, 0] high[0, 19, 0]
// CHECK: tensor.pad %arg1 low[0, 0, 0] high[0, 0, 19]
// CHECK: linalg.fill {{.*}} -> tensor<12x96x96xf32>
// CHECK: %[[PADDED:.+]] = linalg.batch_matmul
// CHECK: tensor.extract_slice %[[PADDED]][0, 0, 0] [12, 77, 77]
func.func @tosa(%a: tensor<12x77x64xf32>, %b: tensor<12x64x77xf32>) -> tensor<12x77x77xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %r = tosa.matmul %a, %b, %zero, %zero : (tensor<12x77x64xf32>, tensor<12x64x77xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<12x77x77xf32>
  return %r : tensor<12x77x77xf32>
}

// CHECK-LABEL: @aligned
// CHECK-NEXT: linalg.matmul
func.func @aligned(%a: tensor<32x64xf32>, %b: tensor<64x32xf32>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<32x64xf32>, tensor<64x32xf32>) outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %r : tensor<32x32xf32>
}
