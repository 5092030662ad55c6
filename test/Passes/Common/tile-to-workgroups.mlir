// RUN: cg-opt %s --split-input-file --mlir-print-local-scope -p 'cg-cuda{arch=sm_90 tile=16,32,64}' \
// RUN:   --stop-after=cg-tile-to-workgroups | FileCheck %s

// CHECK-LABEL: func.func private @tiles_stay_static_
// CHECK: gpu.launch blocks{{.*}} = %c20,
// CHECK-NOT: tensor<{{.*}}?
// CHECK: linalg.generic {{.*}} : tensor<16x256xf16>, tensor<256x32xf16>) outs(%{{.+}} : tensor<16x32xf32>)
func.func @tiles_stay_static(%a: tensor<80x256xf16>, %b: tensor<256x128xf16>, %c: tensor<80x128xf32>) -> tensor<80x128xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<80x256xf16>, tensor<256x128xf16>) outs(%c : tensor<80x128xf32>) -> tensor<80x128xf32>
  return %r : tensor<80x128xf32>
}

// -----

// Only the ragged dimension is dynamic; the one that fits a tile is not.
// CHECK-LABEL: func.func private @ragged_
// CHECK: affine.min affine_map<()[s0] -> (s0 * -32 + 100, 32)>
// CHECK: outs(%{{.+}} : tensor<7x?xf32>)
func.func @ragged(%a: tensor<7x256xf16>, %b: tensor<256x100xf16>, %c: tensor<7x100xf32>) -> tensor<7x100xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<7x256xf16>, tensor<256x100xf16>) outs(%c : tensor<7x100xf32>) -> tensor<7x100xf32>
  return %r : tensor<7x100xf32>
}

// -----

// CHECK-LABEL: func.func private @dynamic_
// CHECK: %[[COUNT:.+]] = affine.apply affine_map<()[s0] -> (s0 ceildiv 16)>
// CHECK: gpu.launch blocks({{.*}}) in (%{{.+}} = %[[COUNT]],
func.func @dynamic(%a: tensor<?x256xf16>, %b: tensor<256x32xf16>, %c: tensor<?x32xf32>) -> tensor<?x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x256xf16>, tensor<256x32xf16>) outs(%c : tensor<?x32xf32>) -> tensor<?x32xf32>
  return %r : tensor<?x32xf32>
}
