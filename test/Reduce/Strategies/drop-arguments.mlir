// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=drop-arguments --test="FileCheck %s --check-prefix=KEEP --input-file"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// KEEP: arith.muli
// CHECK: func.func @callee(%[[X:[^:]+]]: i32 {test.kept})
// CHECK-NEXT: arith.muli %[[X]], %[[X]]
// CHECK: func.func @caller(%[[A:[^:]+]]: i32)
// CHECK-NEXT: call @callee(%[[A]])
func.func @callee(%unused: f32 {test.dropped}, %x: i32 {test.kept}, %y: i32) {
  %0 = arith.muli %x, %y : i32
  return
}
func.func @caller(%f: f32, %a: i32) {
  func.call @callee(%f, %a, %a) : (f32, i32, i32) -> ()
  return
}
