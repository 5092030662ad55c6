// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=use-constants --test="FileCheck %s --check-prefix=KEEP --input-file"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// KEEP-NOT: {{dense<[0]>}}
// KEEP: arith.divsi
// CHECK: %[[ONE:.+]] = arith.constant dense<1> : vector<2xi32>
// CHECK-NEXT: arith.divsi %arg0, %[[ONE]]
// CHECK-NEXT: %[[ZERO:.+]] = arith.constant 0.0{{.*}} : f32
// CHECK-NEXT: return %{{.+}}, %[[ZERO]]
func.func @f(%x: vector<2xi32>, %y: f32) -> (vector<2xi32>, f32) {
  %0 = arith.addi %x, %x : vector<2xi32>
  %1 = arith.divsi %x, %0 : vector<2xi32>
  %2 = arith.negf %y : f32
  return %1, %2 : vector<2xi32>, f32
}
