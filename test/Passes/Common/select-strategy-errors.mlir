// RUN: not cg-opt %s -p 'cg-cuda{kind=fastest}' 2>&1 | FileCheck %s --check-prefix=KIND
// RUN: not cg-opt %s -p 'cg-cuda{kind=elementwise}' 2>&1 | FileCheck %s --check-prefix=SUITS
// RUN: not cg-opt %s -p 'cg-cuda{tile=32,32}' 2>&1 | FileCheck %s --check-prefix=RANK
// RUN: not cg-opt %s -p 'cg-cuda{tile=48,32,32}' 2>&1 | FileCheck %s --check-prefix=POWER
// RUN: not cg-opt %s -p 'cg-cuda{tile=1,32,32}' 2>&1 | FileCheck %s --check-prefix=SPAN
// RUN: not cg-opt %s -p 'cg-cuda{tile=16,16,16 threads=128}' 2>&1 | FileCheck %s --check-prefix=WARPS
// RUN: not cg-opt %s -p 'cg-cuda{threads=16}' 2>&1 | FileCheck %s --check-prefix=THREADS
// RUN: not cg-opt %s -p 'cg-cuda{arch=sm_86 tile=128,128,128 stages=2}' 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: not cg-opt %s -p cg-cuda --skip=cg-set-target 2>&1 | FileCheck %s --check-prefix=TARGET

// KIND: unknown strategy 'fastest'; expected general, elementwise
// SUITS: error: strategy elementwise does not suit this op
// RANK: error: the strategy has 2 tile sizes, but the kernel has 3 loops
// POWER: error: tile size 48 is neither a power of two nor a multiple of 64
// SPAN: error: cannot use #cg.strategy<{{.*}}>: the tile must span one of the loops [0]
// WARPS: error: a 16x16x16 tile is too small for 128 threads
// THREADS: error: the strategy has 16 threads; it needs a multiple of 32, up to 1024
// SHARED: error: kernel '{{.*}}' needs 131072 bytes of shared memory, but sm_86 has 101376
// TARGET: error: no target is set
func.func @main(%a: tensor<256x256xf16>, %b: tensor<256x256xf16>, %c: tensor<256x256xf32>) -> tensor<256x256xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<256x256xf16>, tensor<256x256xf16>) outs(%c : tensor<256x256xf32>) -> tensor<256x256xf32>
  return %r : tensor<256x256xf32>
}
