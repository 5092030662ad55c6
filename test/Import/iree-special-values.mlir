// As in IREE's runtime, expect_almost_eq takes a NaN for a NaN, and expect_eq compares bytes.
// RUN: not cg-opt %s --interpret 2>&1 | grep -v -e '//' | FileCheck %s --implicit-check-not=differ
// RUN: cg-opt %s -p cg-cuda --emit=bundle -o %t.bundle
// RUN: not %{fake-cuda} cg-run %t.bundle 2>&1 | FileCheck %s --implicit-check-not=differ

func.func @special() {
  %nan = util.unfoldable_constant dense<[0x7FC00000, 1.0]> : tensor<2xf32>
  %zero = util.unfoldable_constant dense<[-0.0, 1.0]> : tensor<2xf32>
  check.expect_almost_eq_const(%nan, dense<[0x7FC00001, 1.0]> : tensor<2xf32>) : tensor<2xf32>
  check.expect_eq_const(%nan, dense<[0x7FC00000, 1.0]> : tensor<2xf32>) : tensor<2xf32>
  check.expect_almost_eq_const(%zero, dense<[0.0, 1.0]> : tensor<2xf32>) : tensor<2xf32>
  // The bound is an f32 too.
  check.expect_almost_eq_const(%zero, dense<[0.1, 1.0]> : tensor<2xf32>, atol 0.1) : tensor<2xf32>
  // CHECK: values.mlir:[[#@LINE+1]]:3: {{.*}} 1 of 2 elements differ (in their bits)
  check.expect_eq_const(%zero, dense<[0.0, 1.0]> : tensor<2xf32>) : tensor<2xf32>
  // CHECK: values.mlir:[[#@LINE+1]]:3: {{.*}} 1 of 2 elements differ (in their bits)
  check.expect_eq_const(%nan, dense<[0x7FC00001, 1.0]> : tensor<2xf32>) : tensor<2xf32>
  // CHECK: values.mlir:[[#@LINE+1]]:3: {{.*}} 1 of 2 elements differ (rtol
  check.expect_almost_eq(%zero, %nan) : tensor<2xf32>
  return
}
