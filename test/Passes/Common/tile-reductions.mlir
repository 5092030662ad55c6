// RUN: cg-opt %s --split-input-file --mlir-print-local-scope -p 'cg-cuda{arch=sm_90 tile=16,32,64}' \
// RUN:   --stop-after=cg-tile-reductions | FileCheck %s

// CHECK-LABEL: func.func private @steps_
// CHECK: scf.for %{{.+}} = %c0 to %c4 step %{{.+}} iter_args(%[[SUM:.+]] =
// CHECK: linalg.generic {{.*}} : tensor<16x64xf16>, tensor<64x32xf16>) outs(%[[SUM]] :
func.func @steps(%a: tensor<16x256xf16>, %b: tensor<256x32xf16>, %c: tensor<16x32xf32>) -> tensor<16x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<16x256xf16>, tensor<256x32xf16>) outs(%c : tensor<16x32xf32>) -> tensor<16x32xf32>
  return %r : tensor<16x32xf32>
}

// -----

// CHECK-LABEL: func.func private @one_step_
// CHECK-NOT: scf.for
func.func @one_step(%a: tensor<16x50xf16>, %b: tensor<50x32xf16>, %c: tensor<16x32xf32>) -> tensor<16x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<16x50xf16>, tensor<50x32xf16>) outs(%c : tensor<16x32xf32>) -> tensor<16x32xf32>
  return %r : tensor<16x32xf32>
}
