// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=use-other-values --test="grep -qE '^[^/]*(arith.divsi)'"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// One op gives way to its operand, and one to a value that dominates it.
// CHECK: func.func @f(%[[X:.+]]: i32, %{{.+}}: f32)
// CHECK-NEXT: %[[RESULT:.+]] = arith.divsi %[[X]], %[[X]]
// CHECK-NEXT: return %[[RESULT]]
func.func @f(%x: i32, %y: f32) -> i32 {
  %0 = arith.fptosi %y : f32 to i32
  %1 = arith.addi %x, %0 : i32
  %2 = arith.divsi %1, %0 : i32
  return %2 : i32
}
