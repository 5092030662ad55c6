// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=drop-unused --test="grep -qE '^[^/]*arith.muli'"
// RUN: %{reduce} | FileCheck %s

// CHECK: func.func @f(%arg0: i32, %arg1: memref<i32>) {
// CHECK-NEXT: arith.addi
// CHECK-NEXT: arith.muli
// CHECK-NEXT: return
func.func @f(%x: i32, %out: memref<i32>) {
  %0 = arith.addi %x, %x : i32
  %1 = arith.subi %0, %x : i32
  %2 = arith.divsi %1, %x : i32
  memref.store %2, %out[] : memref<i32>
  %3 = arith.muli %0, %x : i32
  return
}
