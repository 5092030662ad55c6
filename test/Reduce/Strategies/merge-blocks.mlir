// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=merge-blocks --test="grep -qE '^[^/]*(arith.subi)'"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// CHECK: %[[SUM:.+]] = arith.addi
// CHECK-NEXT: arith.subi %[[SUM]]
// CHECK-NEXT: cf.cond_br %{{.+}}, ^[[END:bb.]], ^[[END]]
// CHECK-NOT: cf.br
func.func @f(%p: i1, %x: i32) {
  %0 = arith.addi %x, %x : i32
  cf.br ^next(%0 : i32)
^next(%y: i32):
  %1 = arith.subi %y, %x : i32
  cf.cond_br %p, ^detour, ^end
^detour:
  cf.br ^end
^end:
  return
}
