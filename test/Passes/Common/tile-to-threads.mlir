// RUN: cg-opt %s --split-input-file --mlir-print-local-scope -p 'cg-cuda{arch=sm_90}' \
// RUN:   --stop-after=cg-tile-to-threads | FileCheck %s

// CHECK: gpu.launch blocks{{.*}} = %c3,{{.*}} threads(%[[ID:.+]], %{{.+}}, %{{.+}}) in (%{{.+}} = %c128,
// CHECK: %[[INSIDE:.+]] = arith.cmpi slt, %[[ID]]
// CHECK: scf.if %[[INSIDE]]
// CHECK: linalg.generic {{.*}} ins(%{{.+}} : tensor<1x5xf32>) outs(%{{.+}} : tensor<1xf32>)
func.func @short_rows(%x: tensor<300x5xf32>, %init: tensor<300xf32>) -> tensor<300xf32> {
  %r = linalg.reduce { arith.addf } ins(%x : tensor<300x5xf32>) outs(%init : tensor<300xf32>) dimensions = [1]
  return %r : tensor<300xf32>
}
