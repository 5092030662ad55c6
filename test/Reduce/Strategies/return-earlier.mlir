// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=return-earlier --test="FileCheck %s --check-prefix=KEEP --input-file"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// KEEP: arith.muli
// CHECK: func.func @f({{.*}}) -> i32
// CHECK: %[[PRODUCT:.+]] = arith.muli
// CHECK-NEXT: return %[[PRODUCT]] : i32
func.func @f(%x: i32, %out: memref<f32>) {
  %0 = arith.addi %x, %x : i32
  %1 = arith.muli %0, %x : i32
  %2 = arith.sitofp %1 : i32 to f32
  memref.store %2, %out[] : memref<f32>
  return
}
