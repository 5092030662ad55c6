// RUN: cg-opt %s -p 'gpu.module(cg-cuda-lower-hopper-ops)' | FileCheck %s

!blocks = memref<4096xf16, #gpu.address_space<workgroup>>
gpu.module @kernels {
  // What a thread stores, wgmma sees only past a fence.
  // CHECK-LABEL: @stored
  // CHECK: memref.store
  // CHECK-NEXT: fence.proxy.async.shared::cta
  // CHECK-NEXT: gpu.barrier
  // CHECK: wgmma.mma_async
  gpu.func @stored(%x: f16, %i: index, %sums: vector<32xf32>) workgroup(%blocks: !blocks) kernel {
    memref.store %x, %blocks[%i] : !blocks
    gpu.barrier
    %0 = cg_hopper.multiply %blocks[%i], %blocks[%i], %sums : !blocks, !blocks, vector<32xf32>
    gpu.return
  }
}
