// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=splat-constants --test="grep -qE '^[^/]*(dense<.?7)'"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// CHECK: dense<0> : tensor<4xi32>
// CHECK: dense<7> : tensor<3xi32>
// CHECK: dense<0> : tensor<2xi8>
// CHECK-NOT: dialect_resources
func.func @f() {
  %0 = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %1 = arith.constant dense<[7, 8, 9]> : tensor<3xi32>
  %2 = arith.constant dense_resource<blob> : tensor<2xi8>
  return
}
{-# dialect_resources: { builtin: { blob: "0x010000000102" } } #-}
