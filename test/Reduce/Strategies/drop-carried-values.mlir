// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=drop-carried-values --test="grep -qE '^[^/]*(scf.yield.*f32)'"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// CHECK: %[[LOOP:.+]] = scf.for {{.*}} iter_args(%[[F:[^ ]+]] = %arg2) -> (f32)
// CHECK-NEXT: arith.addi %arg1, %arg1
// CHECK-NEXT: scf.yield %[[F]] : f32
// CHECK: cf.br ^bb1{{$}}
// CHECK: return %arg1, %[[LOOP]]
func.func @f(%n: index, %x: i32, %y: f32) -> (i32, f32) {
  %0:3 = scf.for %i = %n to %n step %n iter_args(%a = %x, %b = %y, %c = %n) -> (i32, f32, index) {
    %1 = arith.addi %a, %a : i32
    scf.yield %1, %b, %c : i32, f32, index
  }
  cf.br ^end(%0#2 : index)
^end(%unused: index):
  return %0#0, %0#1 : i32, f32
}
