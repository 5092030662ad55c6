// Inline assembly reads the same as an op, as bitcode and as PTX. Its scopes do
// not end the kernel, and a label that it repeats makes no loop of what lies
// between.

// DEFINE: %{run} = cg-opt %s --metrics=matrix-ops,global-loads,global-stores,loop-index-ops
// DEFINE: %{check} = FileCheck %s --match-full-lines --implicit-check-not='{{.+}}'
// RUN: %{run} --gpu-module-to-binary=format=llvm | %{check}
// RUN: %{run} --gpu-module-to-binary=format=isa | %{check}

// CHECK:      input
// CHECK-NEXT: k: matrix-ops 1, global-loads 1, global-stores 2

gpu.module @m [#nvvm.target<chip = "sm_90a", features = "+ptx80">] {
  llvm.func @k(%out: !llvm.ptr<1>, %at: i32) attributes {gpu.kernel, nvvm.kernel} {
    llvm.inline_asm has_side_effects "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$1], 16, [$0];", "r,l" %at, %out : (i32, !llvm.ptr<1>) -> ()
    llvm.inline_asm has_side_effects "{\0A.reg .pred done;\0Aagain:\0Ambarrier.try_wait.parity.shared::cta.b64 done, [$0], 0;\0A@!done bra again;\0A}", "r" %at : (i32) -> ()
    llvm.inline_asm has_side_effects "wgmma.fence.sync.aligned;\0Awgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16;", "" : () -> ()
    %square = llvm.mul %at, %at : i32
    llvm.store %square, %out : i32, !llvm.ptr<1>
    llvm.inline_asm has_side_effects "{\0A.reg .pred done;\0Aagain:\0Ambarrier.try_wait.parity.shared::cta.b64 done, [$0], 1;\0A@!done bra again;\0A}", "r" %at : (i32) -> ()
    llvm.inline_asm has_side_effects "cp.async.bulk.global.shared::cta.bulk_group [$1], [$0], 16;", "r,l" %at, %out : (i32, !llvm.ptr<1>) -> ()
    llvm.return
  }
}
