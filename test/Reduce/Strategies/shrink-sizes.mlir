// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=shrink-sizes --test="FileCheck %s --check-prefix=KEEP --input-file"
// RUN: %{reduce} | FileCheck %s

// The fault needs a row of at least 10. The collapsed extent, the padded one and
// the loop bound follow the sizes that they come from.
// KEEP: tensor.collapse_shape {{.*}}x{{[0-9][0-9]+}}xf32> into
// CHECK: func.func @f(%{{.+}}: tensor<1x1x10xf32>)
// CHECK: arith.constant 1 : index
// CHECK: into tensor<1x10xf32>
// CHECK: tensor<1x10xf32> to tensor<1x11xf32>
func.func @f(%x: tensor<3x640x1024xf32>) {
  %rows = arith.constant 640 : index
  %zero = arith.constant 0.0 : f32
  %0 = tensor.collapse_shape %x [[0, 1], [2]] : tensor<3x640x1024xf32> into tensor<1920x1024xf32>
  %1 = tensor.pad %0 low[0, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<1920x1024xf32> to tensor<1920x1025xf32>
  return
}
