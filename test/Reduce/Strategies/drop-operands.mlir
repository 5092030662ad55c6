// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=drop-operands --test="grep -qE '^[^/]*(ins.*xf16)'"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// CHECK: linalg.generic {indexing_maps = [#{{map.?}}, #{{map.?}}], {{.*}} ins(%arg1 : tensor<4xf16>) outs(%arg0
// CHECK-NEXT: ^bb0(%{{[a-z0-9_]+}}: f16, %{{[a-z0-9_]+}}: f32):
#all = affine_map<(i) -> (i)>
#none = affine_map<(i) -> ()>
func.func @f(%a: tensor<4xf32>, %b: tensor<4xf16>, %c: tensor<f32>) -> tensor<4xf32> {
  %0 = linalg.generic {indexing_maps = [#all, #all, #none, #all], iterator_types = ["parallel"]}
      ins(%a, %b, %c : tensor<4xf32>, tensor<4xf16>, tensor<f32>) outs(%a : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f16, %z: f32, %out: f32):
    %1 = arith.addf %x, %z : f32
    linalg.yield %1 : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
