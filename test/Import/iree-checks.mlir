// RUN: cg-opt %s -o %t.printed && cg-opt %t.printed | diff - %t.printed
// RUN: cg-opt %s --interpret --function=passes
// RUN: not cg-opt %s --interpret 2>&1 | FileCheck %s --check-prefix=FAILS
// RUN: cg-opt %s --cg-import-iree --canonicalize | FileCheck %s

util.func private @same(%a: tensor<2xf32>) -> %a {
  util.return %a : tensor<2xf32>
}

// CHECK-LABEL: @passes
// CHECK: %[[INPUT:.+]] = cg.opaque
// CHECK: arith.addf %[[INPUT]], %[[INPUT]]
util.func public @passes() {
  %a = util.unfoldable_constant dense<[1.0, 2.0]> : tensor<2xf32>
  %sum = arith.addf %a, %a : tensor<2xf32>
  %b = util.call @same(%sum) : (tensor<2xf32>) -> %sum
  %c = util.optimization_barrier %b : tensor<2xf32>
  check.expect_eq(%c, %sum) : tensor<2xf32>
  check.expect_almost_eq_const(%c, dense<[2.00005, 4.0]> : tensor<2xf32>) : tensor<2xf32>
  check.expect_almost_eq_const(%c, dense<[2.1, 4.2]> : tensor<2xf32>, atol 0.0, rtol 0.1) : tensor<2xf32>
  %hidden = flow.tensor.dynamic_constant dense<[3, 1]> : tensor<2xi32> -> tensor<?xi32>
  %shown = tensor.cast %hidden : tensor<?xi32> to tensor<2xi32>
  check.expect_all_true(%shown) : tensor<2xi32>
  %zero = util.unfoldable_constant 0 : i32
  check.expect_false(%zero) : i32
  util.return
}

func.func @fails() {
  %a = util.unfoldable_constant dense<1.0> : tensor<f32>
  // FAILS: iree-checks.mlir:[[#@LINE+1]]:3: error:
  check.expect_almost_eq_const(%a, dense<1.0002> : tensor<f32>) : tensor<f32>
  %zero = util.unfoldable_constant 0 : i32
  // FAILS: iree-checks.mlir:[[#@LINE+1]]:3: error:
  check.expect_true(%zero) : i32
  return
}
