// RUN: cg-opt %s --split-input-file --mlir-print-local-scope -p 'cg-cuda{arch=sm_90}' \
// RUN:   --stop-after=cg-collapse-loops | FileCheck %s

// CHECK-LABEL: func.func private @dense_
// CHECK: memref.collapse_shape %arg0 {{.*}} into memref<1001xf32>
// CHECK: linalg.generic {{.*}} iterator_types = ["parallel"]}
func.func @dense(%x: tensor<7x11x13xf32>) -> tensor<7x11x13xf32> {
  %r = arith.negf %x : tensor<7x11x13xf32>
  return %r : tensor<7x11x13xf32>
}

// -----

// CHECK-LABEL: func.func private @kinds_stay_apart_
// CHECK: iterator_types = ["parallel", "reduction"]} ins(%{{.+}} : tensor<6x20xf32>)
func.func @kinds_stay_apart(%x: tensor<2x3x4x5xf32>, %init: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %r = linalg.reduce { arith.addf } ins(%x : tensor<2x3x4x5xf32>) outs(%init : tensor<2x3xf32>) dimensions = [2, 3]
  return %r : tensor<2x3xf32>
}
