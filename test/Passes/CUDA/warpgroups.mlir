// DEFINE: %{cuda} = cg-opt %s -p 'cg-cuda{arch=sm_90 tile=64,64,64 threads=128 stages=2}'
// RUN: %{cuda} --stop-after=cg-cuda-distribute-to-warpgroups | FileCheck %s --check-prefix=PLAIN
// RUN: %{cuda} --stop-after=cg-cuda-specialize-warps -o %t.mlir
// RUN: FileCheck %s --check-prefix=RING < %t.mlir
// RUN: %{cuda} --emit=ptx | FileCheck %s --check-prefix=PTX
// RUN: cg-opt %s -p 'cg-cuda{arch=sm_90 tile=64,64,32 threads=128}' --remarks-filter=cg --emit=ptx 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DECLINED
// RUN: cg-opt %s -p 'cg-cuda{arch=sm_90 tile=256,256,64 threads=512 stages=2}' --remarks-filter=cg \
// RUN:   --stop-after=cg-cuda-specialize-warps 2>&1 | FileCheck %s --check-prefix=CROWDED
// CROWDED: not on warpgroups: so many threads have too few registers for the sums

// Barriers stay within a workgroup, so a sample can be run, and they draw no warning about atomics.
// RUN: sed 's/64x64xf32/128x64xf32/g; s/64x256xf16/128x256xf16/g' %s \
// RUN:   | cg-opt -p 'cg-cuda{arch=sm_90 tile=64,64,64 threads=128 stages=2}' --stop-after=cg-cuda-specialize-warps \
// RUN:   --interpret --sample=1 2>&1 | FileCheck %s --check-prefix=SAMPLED --implicit-check-not=warning
// SAMPLED: sampled: 1 of

// PLAIN: cg_hopper.tensor_map %arg0 box [64, 64] steps [1, 1]
// PLAIN: scf.for %[[STEP:[a-z0-9]+]]
// PLAIN:   gpu.barrier
// PLAIN:     cg_hopper.arrive {{.*}} bytes(16384)
// PLAIN-COUNT-2: cg_hopper.load_block
// PLAIN:   cg_hopper.wait {{.*}} phase(%[[STEP]])
// PLAIN:   cg_hopper.multiply {{.*}} {transpose_rhs}

// RING: arith.constant 160 : index
// RING: cg_hopper.init_barrier %[[FULL:[a-z_0-9]+]][{{.*}} count(1)
// RING: cg_hopper.init_barrier %[[FREE:[a-z_0-9]+]][{{.*}} count(128)
// RING: cg_hopper.wait %[[FREE]][
// RING: cg_hopper.load_block {{.*}} signal %[[FULL]][
// RING: cg_hopper.wait %[[FULL]][
// RING: cg_hopper.multiply
// RING-NEXT: cg_hopper.arrive %[[FREE]][

// PTX: .version 8.3
// PTX: .target sm_90a
// PTX-COUNT-2: fence.proxy.tensormap::generic.acquire.sys
// PTX: mbarrier.init
// PTX: fence.proxy.async
// PTX: bar.sync
// PTX: cp.async.bulk.tensor.2d
// PTX-COUNT-4: wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16

// DECLINED: not on warpgroups: the tile must have 64 rows for each 128 threads
// DECLINED: .target sm_90{{$}}
// DECLINED: mma.sync

// The interpreter catches consumers that free a slot before they read it, and
// those that never free one.
// RUN: sed '/cg_hopper.multiply/{h;N;s/.*\n//;G}' %t.mlir \
// RUN:   | not cg-opt --interpret 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: grep -v 'cg_hopper.arrive .*\] :' %t.mlir | not cg-opt --interpret 2>&1 | FileCheck %s --check-prefix=STUCK
// RACE: error: data race
// STUCK: error: {{.*}}this phase of the barrier never ends

// On the GPU, a copy from the middle of 16 bytes is a fault.
// RUN: sed -E 's/(load_block %[0-9]+\[[^,]+, )[^]]+/\1%%c1/' %t.mlir \
// RUN:   | not cg-opt --interpret 2>&1 | FileCheck %s --check-prefix=ODD
// ODD: error: {{.*}}a box must start at a multiple of 16 bytes

// RUN: %{python} %{inputs}/check_steps.py %s -p 'cg-cuda{arch=sm_90 tile=64,64,64 threads=128 stages=2}'
func.func @main(%a: tensor<64x256xf16>, %b: tensor<256x64xf16>) -> tensor<64x64xf32> {
  %zero = arith.constant dense<0.0> : tensor<64x64xf32>
  %c = linalg.matmul ins(%a, %b : tensor<64x256xf16>, tensor<256x64xf16>)
      outs(%zero : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %c : tensor<64x64xf32>
}
