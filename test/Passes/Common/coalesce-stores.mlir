// RUN: cg-opt %s --split-input-file -p 'cg-cuda{tile=32,64,16 threads=64}' --stop-after=cg-coalesce-stores \
// RUN:   | FileCheck %s

// CHECK-LABEL: func.func private @short_sums_
// CHECK: %[[TILE:.+]] = memref.alloc() : memref<32x64xf16, #gpu.address_space<workgroup>>
// CHECK: %[[ROUNDED:.+]] = arith.truncf
// CHECK: vector.transfer_write %[[ROUNDED]], %[[TILE]]
// CHECK: %[[READ:.+]] = vector.transfer_read %[[TILE]]
// CHECK: vector.transfer_write %[[READ]], %arg
func.func @short_sums(%a: tensor<32x16xf16>, %b: tensor<16x64xf16>, %c: tensor<32x64xf16>) -> tensor<32x64xf16> {
  %r = linalg.matmul ins(%a, %b : tensor<32x16xf16>, tensor<16x64xf16>) outs(%c : tensor<32x64xf16>) -> tensor<32x64xf16>
  return %r : tensor<32x64xf16>
}

// -----

// CHECK-LABEL: func.func private @long_sums_
// CHECK: %[[ROUNDED:.+]] = arith.truncf
// CHECK: vector.transfer_write %[[ROUNDED]], %arg
func.func @long_sums(%a: tensor<32x1024xf16>, %b: tensor<1024x64xf16>, %c: tensor<32x64xf16>) -> tensor<32x64xf16> {
  %r = linalg.matmul ins(%a, %b : tensor<32x1024xf16>, tensor<1024x64xf16>) outs(%c : tensor<32x64xf16>) -> tensor<32x64xf16>
  return %r : tensor<32x64xf16>
}
