// Dispatches 0 and 3 are the same kernel, which fails the check of limits. Dispatch 2 fails
// earlier, when its strategy is chosen, and dispatch 1 only when it is translated.

// DEFINE: %{compile} = not cg-opt %s -p 'cg-cuda{arch=sm_86 only=matmul tile=128,128,128 stages=3}' \
// DEFINE:   --skip=cg-emulate-small-floats
// RUN: %{compile} 2> %t
// RUN: FileCheck %s < %t
// RUN: %{compile} --mlir-disable-threading 2>&1 | sed 's/ --mlir-disable-threading//g' | diff %t -

// CHECK: error: the strategy has 3 tile sizes, but the kernel has 4 loops
// CHECK: error: step [[SELECT:[0-9]+]] (cg-select-strategy,0) failed in @main_dispatch_2_batch_matmul_2x64x64x64;
// CHECK: error: kernel 'main_dispatch_0_matmul_512x512x512' needs 196608 bytes of shared memory, but sm_86 has 101376
// CHECK-COUNT-2: note: 98304 bytes for
// CHECK: error: no step has lowered 'arith.mulf'
// CHECK: error: 4 dispatches failed:
// CHECK-NEXT: main_dispatch_2_batch_matmul_2x64x64x64: step [[SELECT]] (cg-select-strategy,0)
// CHECK-NEXT: main_dispatch_0_matmul_512x512x512: step {{[0-9]+}} (cg-check-resource-limits,0)
// CHECK-NEXT: main_dispatch_3_matmul_512x512x512: step {{[0-9]+}} (cg-check-resource-limits,0)
// CHECK-NEXT: main_dispatch_1_elementwise_8: step {{[0-9]+}} (cg-{{.*}}translate-to-llvm,0)
// CHECK-NOT: {{.}}

// RUN: not cg-opt %s -p 'cg-cuda{only=conv threads=64}' 2>&1 | FileCheck %s --check-prefix=ONLY
// ONLY: error: only=conv names no kernel
// ONLY-NOT: names no kernel

!big = tensor<512x512xf16>
!batch = tensor<2x64x64xf16>
!tiny = tensor<8xf8E5M2>
func.func @main(%a: !big, %b: !big, %c: !tiny, %d: !batch) -> (!big, !tiny, !batch, !big, !batch) {
  %0 = linalg.matmul ins(%a, %b : !big, !big) outs(%a : !big) -> !big
  %1 = arith.mulf %c, %c : !tiny
  %2 = linalg.batch_matmul ins(%d, %d : !batch, !batch) outs(%d : !batch) -> !batch
  %3 = linalg.matmul ins(%b, %a : !big, !big) outs(%b : !big) -> !big
  %4 = math.exp %d : !batch
  return %0, %1, %2, %3, %4 : !big, !tiny, !batch, !big, !batch
}
