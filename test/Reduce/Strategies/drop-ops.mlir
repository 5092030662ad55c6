// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=drop-ops --test="FileCheck %s --check-prefix=KEEP --input-file"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// The new argument is handed down from the caller.
// KEEP: arith.muli
// KEEP: call @callee
// CHECK: func.func @callee(%[[X:.+]]: i32, %[[CUT:.+]]: i32)
// CHECK-NEXT: %[[PRODUCT:.+]] = arith.muli %[[CUT]], %[[X]]
// CHECK-NEXT: return %[[PRODUCT]]
// CHECK: func.func @caller(%[[Y:.+]]: i32, %[[PASSED:.+]]: i32)
// CHECK-NEXT: call @callee(%[[Y]], %[[PASSED]])
func.func @callee(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  %unused = arith.subi %0, %x : i32
  %1 = arith.muli %0, %x : i32
  return %1 : i32
}
func.func @caller(%y: i32) {
  %0 = func.call @callee(%y) : (i32) -> i32
  return
}
