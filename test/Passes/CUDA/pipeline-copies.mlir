// RUN: cg-opt %s --split-input-file --mlir-print-local-scope -p 'cg-cuda{arch=sm_90 tile=16,16,16 threads=32 stages=4}' \
// RUN:   --stop-after=cg-cuda-pipeline-copies | FileCheck %s
// RUN: cg-opt %s --split-input-file -p 'cg-cuda{tile=128,128,64 threads=128 stages=3}' \
// RUN:   --stop-after=cg-cuda-pipeline-copies | FileCheck %s --check-prefix=LONG

// In a long iteration the copies lie between the reads.
// LONG: scf.for
// LONG-NOT: nvgpu.device_async_copy
// LONG: nvgpu.ldmatrix
// LONG: nvgpu.device_async_copy
// LONG: nvgpu.mma.sync
// LONG: nvgpu.device_async_copy
// LONG: scf.yield

// CHECK-LABEL: func.func private @four_stages_
// CHECK-COUNT-2: memref.alloc() : memref<1024xf16, #gpu.address_space<workgroup>>
// CHECK-COUNT-3: nvgpu.device_async_create_group
// CHECK: scf.for
// CHECK: nvgpu.device_async_wait %{{.+}} {numGroups = 2 : i32}
// CHECK-NEXT: gpu.barrier
// CHECK: nvgpu.device_async_copy
// CHECK: nvgpu.device_async_create_group
// CHECK: nvgpu.ldmatrix
// CHECK-NOT: gpu.barrier
// CHECK: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: nvgpu.device_async_wait %{{[0-9]+$}}
func.func @four_stages(%a: tensor<16x256xf16>, %b: tensor<256x16xf16>, %c: tensor<16x16xf32>) -> tensor<16x16xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<16x256xf16>, tensor<256x16xf16>) outs(%c : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %r : tensor<16x16xf32>
}

// -----

// CHECK-LABEL: func.func private @may_be_empty_
// CHECK: scf.if
// CHECK: nvgpu.device_async_copy
// CHECK: scf.for
func.func @may_be_empty(%a: tensor<16x?xf16>, %b: tensor<?x16xf16>, %c: tensor<16x16xf32>) -> tensor<16x16xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<16x?xf16>, tensor<?x16xf16>) outs(%c : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %r : tensor<16x16xf32>
}
