// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=drop-locations --test="grep -qE '^[^/]*(vital)'"
// RUN: %{reduce} | FileCheck %s

// CHECK-NOT: {{idle|drop-locations}}
// CHECK: loc("vital")
// CHECK-NOT: {{idle|drop-locations}}
func.func @f(%x: i32) {
  %0 = arith.addi %x, %x : i32 loc("idle")
  %1 = arith.muli %x, %x : i32 loc("vital")
  return
}
