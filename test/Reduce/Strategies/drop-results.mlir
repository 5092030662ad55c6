// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=drop-results --test="grep -qE '^[^/]*(return.*f32)'"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// CHECK: func.func private @declared(){{$}}
// CHECK: func.func @f({{.*}}) -> f32
// CHECK-NEXT: call @declared() : () -> ()
// CHECK-NEXT: return %arg0 : f32
func.func private @declared() -> i32
func.func @f(%x: f32) -> (i32, f32) {
  %0 = func.call @declared() : () -> i32
  return %0, %x : i32, f32
}
