// RUN: not cg-opt %s --interpret > %t.out 2> %t.err
// RUN: FileCheck %s < %t.err
// RUN: FileCheck %s --check-prefix=SUMMARY < %t.out
// RUN: cg-opt %s --interpret --function=holds

// SUMMARY: holds: passed
func.func @holds() {
  %x = arith.constant dense<[1.0, 4.0]> : tensor<2xf32>
  %hidden = cg.opaque %x : tensor<2xf32>
  %root = math.sqrt %hidden : tensor<2xf32>
  %expected = arith.constant dense<[1.0, 2.001]> : tensor<2xf32>
  cg.check %root, %expected atol 1.0e-2 rtol 0.0 : tensor<2xf32>, tensor<2xf32>
  return
}

// A failed check lets the function go on; a failed assertion does not.
// SUMMARY: fails: did not pass
func.func @fails() {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %zero = arith.constant 0.0 : f32
  %false = arith.cmpf one, %zero, %zero : f32
  // CHECK: checks.mlir:[[@LINE+2]]:3: error: assertion failed: 1 of 1 elements differ
  // CHECK-NEXT: got 1, expected 2
  cg.check %one, %two : i32, i32
  // CHECK: checks.mlir:[[@LINE+1]]:3: error: assertion failed: never holds
  cf.assert %false, "never holds"
  // CHECK-NOT: error
  cg.check %two, %one : i32, i32
  return
}
