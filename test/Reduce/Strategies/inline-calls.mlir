// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=inline-calls --test="grep -qE '^[^/]*(arith.muli)'"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// CHECK-NOT: @square
// CHECK: func.func @f(%[[X:.+]]: i32)
// CHECK-NEXT: %[[SQUARE:.+]] = arith.muli %[[X]], %[[X]]
// CHECK-NEXT: return %[[SQUARE]]
func.func @square(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32
  return %0 : i32
}
func.func @f(%y: i32) -> i32 {
  %0 = func.call @square(%y) : (i32) -> i32
  return %0 : i32
}
