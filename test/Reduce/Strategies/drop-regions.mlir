// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=drop-regions --test="grep -qE '^[^/]*(arith.subi)'"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// CHECK: func.func private @other(){{$}}
// CHECK: scf.if
// CHECK-NOT: else
func.func @other() { return }
func.func @f(%p: i1, %x: i32) {
  scf.if %p {
    %0 = arith.subi %x, %x : i32
  } else {
    %0 = arith.addi %x, %x : i32
  }
  return
}
