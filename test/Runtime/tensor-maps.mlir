// The driver takes dimensions innermost first, and strides in bytes.
// RUN: cg-opt %s -p 'cg-cuda{arch=sm_90 tile=64,64,64 threads=128 stages=2}' --emit=bundle -o %t.bundle
// RUN: %{fake-cuda} FAKE_CUDA_LOG=1 cg-run %t.bundle 2>&1 | FileCheck %s
// CHECK:      map size 200 stride 0 box 64 step 1
// CHECK-NEXT: map size 72 stride 400 box 64 step 1
// CHECK:      map size 80 stride 0 box 64 step 1
// CHECK-NEXT: map size 200 stride 160 box 64 step 1
// CHECK:      launch
// RUN: not %{fake-cuda} FAKE_CUDA_FAIL=cuTensorMapEncodeTiled cg-run %t.bundle 2>&1 | grep 'cuTensorMapEncodeTiled failed'
func.func @main(%a: tensor<72x200xf16>, %b: tensor<200x80xf16>, %c: tensor<72x80xf32>) -> tensor<72x80xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<72x200xf16>, tensor<200x80xf16>) outs(%c : tensor<72x80xf32>) -> tensor<72x80xf32>
  return %0 : tensor<72x80xf32>
}
