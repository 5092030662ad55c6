// RUN: cg-opt %s --split-input-file --mlir-print-local-scope -p 'cg-cuda{arch=sm_90 tile=16,32,64}' \
// RUN:   --stop-after=cg-promote-to-shared-memory | FileCheck %s

// CHECK: %[[A:.+]] = memref.alloc() : memref<16x64xf16, #gpu.address_space<workgroup>>
// CHECK: %[[B:.+]] = memref.alloc() : memref<64x32xf16, #gpu.address_space<workgroup>>
// CHECK: vector.transfer_write %{{.+}}, %[[A]]
// CHECK-NEXT: vector.transfer_write %{{.+}}, %[[B]]
// CHECK: %[[LHS:.+]] = vector.transfer_read %[[A]]{{.*}} {in_bounds = [true, true]}
// CHECK: %[[RHS:.+]] = vector.transfer_read %[[B]]{{.*}} {in_bounds = [true, true]}
// CHECK-NEXT: vector.contract {{.*}} %[[LHS]], %[[RHS]]
func.func @main(%a: tensor<9x100xf16>, %b: tensor<100x20xf16>, %c: tensor<9x20xf32>) -> tensor<9x20xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<9x100xf16>, tensor<100x20xf16>) outs(%c : tensor<9x20xf32>) -> tensor<9x20xf32>
  return %r : tensor<9x20xf32>
}
