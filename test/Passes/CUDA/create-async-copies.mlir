// RUN: cg-opt %s --split-input-file --mlir-print-local-scope -p 'cg-cuda{arch=sm_90 tile=16,16,16 threads=32}' \
// RUN:   --stop-after=cg-cuda-create-async-copies | FileCheck %s

// CHECK-LABEL: func.func private @aligned_
// CHECK-COUNT-2: nvgpu.device_async_copy {{.*}}], 8 {bypassL1}
// CHECK-NEXT: %[[GROUP:.+]] = nvgpu.device_async_create_group
// CHECK-NEXT: nvgpu.device_async_wait %[[GROUP]]
// CHECK-NEXT: gpu.barrier
func.func @aligned(%a: tensor<16x16xf16>, %b: tensor<16x16xf16>, %c: tensor<16x16xf32>) -> tensor<16x16xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<16x16xf16>, tensor<16x16xf16>) outs(%c : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %r : tensor<16x16xf32>
}

// -----

// Rows of A are 8-byte aligned, and ragged; rows of B are too odd for cp.async.
// CHECK-LABEL: func.func private @unaligned_
// CHECK-COUNT-2: nvgpu.device_async_copy {{.*}}], 4, %{{.+}} : memref<192xf16>
// CHECK-NOT: nvgpu.device_async_copy
// CHECK: vector.store
func.func @unaligned(%a: tensor<16x12xf16>, %b: tensor<12x15xf16>, %c: tensor<16x15xf32>) -> tensor<16x15xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<16x12xf16>, tensor<12x15xf16>) outs(%c : tensor<16x15xf32>) -> tensor<16x15xf32>
  return %r : tensor<16x15xf32>
}
