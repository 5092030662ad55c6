// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=canonicalize --test="grep -qE '^[^/]*(arith.muli)'"
// RUN: %{reduce} | FileCheck %s

// CHECK: %[[FIVE:.+]] = arith.constant 5
// CHECK-NEXT: arith.muli %arg0, %[[FIVE]]
func.func @f(%x: i32) -> i32 {
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %0 = arith.addi %two, %three : i32
  %1 = arith.muli %x, %0 : i32
  return %1 : i32
}
