// Every test runs, and goes on after a failed check.
// RUN: cg-opt %s --canonicalize --one-shot-bufferize --emit=bundle -o %t.bundle
// RUN: not %{fake-cuda} cg-run %t.bundle 2> %t.log | FileCheck %s
// RUN: FileCheck %s --check-prefix=LOG < %t.log
// RUN: %{fake-cuda} cg-run %t.bundle --function=passes

// CHECK: fails: 1 of 3 checks passed
func.func @fails() {
  %a = arith.constant dense<[1.0, 0x7FC00000]> : tensor<2xf32>
  %input = cg.opaque %a : tensor<2xf32>
  %other = arith.constant dense<1.0> : tensor<2xf32>
  // LOG: checks.mlir:[[#@LINE+2]]:3: check failed: 1 of 2 elements differ
  // LOG-NEXT: at [1]: got nan, expected 1
  cg.check %input, %other atol 0.1 : tensor<2xf32>, tensor<2xf32>
  cg.check %input, %a : tensor<2xf32>, tensor<2xf32>
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  // LOG: at []: got 1, expected 2
  cg.check %one, %two : i32, i32
  return
}

// CHECK: passes: 1 of 1 check passed
func.func @passes() {
  %a = arith.constant dense<1.0> : tensor<2xf32>
  %b = arith.constant dense<1.05> : tensor<2xf32>
  cg.check %a, %b atol 0.0 rtol 0.1 : tensor<2xf32>, tensor<2xf32>
  return
}
