// RUN: cg-reduce %{test-plugin} %s -p test-rewrite --symptom=wrong-result --input=i32=1200 \
// RUN:   --include=use-observed-values -o - | FileCheck %s

// The fault shows only for this one value, which no other constant would give.
// CHECK:     func.func @picky(
// CHECK:     arith.constant 1234 : i32
// CHECK-NOT: arith.addi
// CHECK:     arith.subi
func.func @picky(%x: i32) -> i32 {
  %c34 = arith.constant 34 : i32
  %key = arith.constant 1234 : i32
  %value = arith.addi %x, %c34 : i32
  %is_key = arith.cmpi eq, %value, %key : i32
  %difference = arith.subi %value, %key {test.fault = "wrong"} : i32
  %result = arith.select %is_key, %difference, %key : i32
  return %result : i32
}
