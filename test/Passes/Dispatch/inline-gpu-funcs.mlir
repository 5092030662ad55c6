// RUN: cg-opt %s -p cg-inline-gpu-funcs | FileCheck %s
// RUN: cg-opt %s -p cg-inline-gpu-funcs --workgroup-size=32 | FileCheck %s --check-prefix=FLAG
// RUN: not cg-opt %s -p 'cg-cuda{arch=sm_86}' --workgroup-size=2048 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LIMITS -DARCH=sm_86
// RUN: not cg-opt %s -p 'cg-vulkan{arch=rdna2}' --workgroup-size=2048 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LIMITS -DARCH=rdna2

// CHECK-NOT: gpu.module
// CHECK: func.func @stage(%arg0: memref<32768xf32>, %[[THREADS:.+]]: index)
// CHECK: gpu.launch {{.*}} threads({{.*}} = %[[THREADS]], {{.*}} function(@stage) workgroup(

// FLAG: func.func @stage(%arg0: memref<32768xf32>)
// FLAG: gpu.launch {{.*}} threads({{.*}} = %c32,

// LIMITS: error: kernel 'stage' needs 131072 bytes of shared memory, but [[ARCH]] has
// LIMITS: note: 131072 bytes for memref<32768xf32
// LIMITS: error: kernel 'stage' has 2048 threads along x, but [[ARCH]] allows 1024
gpu.module @kernels {
  gpu.func @stage(%x: memref<32768xf32>) workgroup(%tile: memref<32768xf32, #gpu.address_space<workgroup>>) kernel {
    %i = gpu.thread_id x
    %v = memref.load %x[%i] : memref<32768xf32>
    memref.store %v, %tile[%i] : memref<32768xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %j = arith.muli %i, %i : index
    %w = memref.load %tile[%j] : memref<32768xf32, #gpu.address_space<workgroup>>
    memref.store %w, %x[%i] : memref<32768xf32>
    gpu.return
  }
}
