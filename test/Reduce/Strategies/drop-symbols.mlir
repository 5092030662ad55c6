// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=drop-symbols --test="grep -qE '^[^/]*(arith.muli)'"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// CHECK-NOT: memref.global
// CHECK-NOT: func.func
// CHECK: func.func @needed(%[[X:.+]]: i32, %[[RESULT:.+]]: i32)
// CHECK-NEXT: arith.muli %[[X]], %[[RESULT]]
// CHECK-NOT: {{func.func|module}}
memref.global "private" @table : memref<4xi32>
func.func private @helper(i32) -> i32
func.func @needed(%x: i32) -> i32 {
  %table = memref.get_global @table : memref<4xi32>
  %0 = func.call @helper(%x) : (i32) -> i32
  %1 = arith.muli %x, %0 : i32
  return %1 : i32
}
module @inner {
  func.func @needed() { return }
}
