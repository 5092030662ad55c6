// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=inline-regions --test="grep -qE '^[^/]*(arith.subf)'"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// CHECK: func.func @f(%[[LOW:.+]]: index, %{{.+}}: index, %[[INIT:.+]]: f32, %[[DATA:.+]]: memref
// CHECK-NEXT: %[[X:.+]] = memref.load %[[DATA]][%[[LOW]]]
// CHECK-NEXT: %[[Y:.+]] = arith.subf %[[INIT]], %[[X]]
// CHECK-NEXT: return %[[Y]]
func.func @f(%low: index, %high: index, %init: f32, %data: memref<?xf32>, %p: i1) -> f32 {
  %0 = scf.for %i = %low to %high step %high iter_args(%sum = %init) -> f32 {
    %x = memref.load %data[%i] : memref<?xf32>
    %1 = scf.if %p -> f32 {
      %2 = arith.subf %sum, %x : f32
      scf.yield %2 : f32
    } else {
      scf.yield %x : f32
    }
    scf.yield %1 : f32
  }
  return %0 : f32
}
