// RUN: cg-opt %s --split-input-file --mlir-print-local-scope -p 'cg-cuda{arch=sm_90}' \
// RUN:   --stop-after=cg-distribute-to-threads | FileCheck %s

// CHECK-LABEL: func.func private @coalesced_
// CHECK: threads(%[[ID:.+]], %{{.+}}, %{{.+}}) in (%{{.+}} = %c256,
// CHECK: %[[AT:.+]] = affine.apply affine_map<()[s0] -> (s0 * 4)>()[%[[ID]]]
// CHECK: vector.load %{{.+}}[%[[AT]]] : {{.*}}, vector<4xf32>
// CHECK: arith.negf %{{.+}} : vector<4xf32>
// CHECK: vector.store
func.func @coalesced(%x: tensor<4096xf32>) -> tensor<4096xf32> {
  %r = arith.negf %x : tensor<4096xf32>
  return %r : tensor<4096xf32>
}

// -----

// Five shuffles within each warp, then one exchange between the eight warps.
// CHECK-LABEL: func.func private @row_sum_
// CHECK: memref.alloc() : memref<8xf32, #gpu.address_space<workgroup>>
// CHECK-COUNT-5: gpu.shuffle xor
// CHECK-NOT: gpu.shuffle
// CHECK: gpu.barrier
// CHECK-COUNT-8: memref.load
func.func @row_sum(%x: tensor<4x4096xf32>, %init: tensor<4xf32>) -> tensor<4xf32> {
  %r = linalg.reduce { arith.addf } ins(%x : tensor<4x4096xf32>) outs(%init : tensor<4xf32>) dimensions = [1]
  return %r : tensor<4xf32>
}

// -----

// CHECK-LABEL: func.func private @register_tiles_
// CHECK: gpu.barrier
// CHECK: vector.store
// CHECK: gpu.barrier
// CHECK: vector.fma
func.func @register_tiles(%a: tensor<16x16xf32>, %b: tensor<16x16xf32>, %c: tensor<16x16xf32>) -> tensor<16x16xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<16x16xf32>, tensor<16x16xf32>) outs(%c : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %r : tensor<16x16xf32>
}
