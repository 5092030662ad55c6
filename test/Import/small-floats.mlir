// RUN: cg-opt %s --interpret | FileCheck %s
// RUN: sed 's/, 0.3) :/, 0.2) :/' %s | not cg-opt --interpret 2>&1 | FileCheck %s --check-prefix=TIGHTER

// CHECK: scaled: passed
func.func @scaled() {
  %wide = util.unfoldable_constant dense<[0.0, 5.0, -24.0, 2.0]> : tensor<4xf32>
  %scale = util.unfoldable_constant dense<4.0> : tensor<4xf8E8M0FNU>
  %narrow = arith.scaling_truncf %wide, %scale : tensor<4xf32>, tensor<4xf8E8M0FNU> to tensor<4xf4E2M1FN>
  %back = arith.scaling_extf %narrow, %scale : tensor<4xf4E2M1FN>, tensor<4xf8E8M0FNU> to tensor<4xf32>
  check.expect_eq_const(%back, dense<[0.0, 4.0, -24.0, 2.0]> : tensor<4xf32>) : tensor<4xf32>
  return
}

// CHECK: tolerance: passed
// TIGHTER: tolerance: did not pass
func.func @tolerance() {
  %x = util.unfoldable_constant dense<[1.0, 0.125]> : tensor<2xf8E5M2>
  %sum = linalg.elementwise <add> ins(%x, %x : tensor<2xf8E5M2>, tensor<2xf8E5M2>) outs(%x : tensor<2xf8E5M2>) -> tensor<2xf8E5M2>
  check.expect_almost_eq_const(%sum, dense<[2.0, 0.0]> : tensor<2xf8E5M2>, 0.3) : tensor<2xf8E5M2>
  return
}
