// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=fold-branches --test="grep -qE '^[^/]*(arith.subi)'"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// CHECK: cf.br ^[[NEEDED:bb.]]
// CHECK-NEXT: ^[[NEEDED]]
// CHECK-NEXT: arith.subi
// CHECK-NEXT: return
// CHECK-NOT: ^bb
func.func @f(%p: i1, %x: i32) -> i32 {
  cf.cond_br %p, ^other, ^needed(%x : i32)
^other:
  %0 = arith.addi %x, %x : i32
  cf.br ^end(%0 : i32)
^needed(%y: i32):
  %1 = arith.subi %y, %x : i32
  cf.br ^end(%1 : i32)
^end(%z: i32):
  return %z : i32
}
