// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=shrink-dimensions --test="FileCheck %s --check-prefix=KEEP --input-file"
// RUN: %{reduce} | FileCheck %s

// All three loops have one extent, and the fault needs only the reduction's.
// KEEP: ins({{.*}} : tensor<{{[0-9]+}}x64xf32>,
// CHECK: func.func @f(%{{.+}}: tensor<1x64xf32>, %{{.+}}: tensor<64x1xf32>) -> tensor<1x1xf32>
// CHECK: arith.constant dense<{{.+}}> : tensor<1x1xf32>
func.func @f(%a: tensor<64x64xf32>, %b: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %zero = arith.constant dense<0.0> : tensor<64x64xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<64x64xf32>, tensor<64x64xf32>)
                     outs(%zero : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %0 : tensor<64x64xf32>
}
