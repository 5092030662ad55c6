// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=drop-attributes --test="grep -qE '^[^/]*(needed =)'"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// CHECK: module {
// CHECK-NEXT: func.func @f(%arg0: f32) {
// CHECK-NEXT: arith.addf %arg0, %arg0 {test.config = {needed = 1 : i64}} : f32
module attributes {test.outer} {
  func.func private @f(%x: f32 {test.argument}) attributes {test.function} {
    %0 = arith.addf %x, %x fastmath<fast> {test.config = {needed = 1, other = 2}, test.more} : f32
    return
  }
}
