// The fake driver's clock gives each workgroup 2 us, whatever the machine does.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: cg-opt -p cg-cuda --skip=cg-cuda-assemble-cubin --list-steps | cut -f3 > clean
// RUN: grep -v cg-fuse-elementwise clean > unfused
// RUN: sed 's/cg-select-strategy/&{kind=general tile=8}/' clean > finer
// DEFINE: %{flags} = %s --baseline-pipeline=@clean --device=cuda --function=two_ops
// DEFINE: %{blame} = %{fake-cuda} cg-opt %{flags}

// RUN: %{blame} --pipeline-file=unfused --blame=slower:1.5 | FileCheck %s --check-prefix=PROGRAM
// PROGRAM:      slower:1.5 for want of the baseline's step {{[0-9]+}} (cg-fuse-elementwise,0)
// PROGRAM-NEXT: the program takes 4.{{[0-9]}} us, {{(1.9|2.0)[0-9]}} times the baseline's 2.{{[0-9]}} us
// PROGRAM:      next: cg-reduce {{.*}} --device=cuda --baseline-pipeline=@clean --symptom=slower:1.5 --function=two_ops

// RUN: not %{blame} --pipeline-file=unfused --blame=slower:2.5 | FileCheck %s --check-prefix=BELOW
// BELOW:      slower:2.5 shows at no step
// BELOW-NEXT: the program takes 4.{{[0-9]}} us

// RUN: %{blame} --pipeline-file=finer --blame=slower:2.5 | FileCheck %s --check-prefix=KERNEL
// KERNEL:      slower:2.5 at step {{[0-9]+}} (cg-select-strategy,0)
// KERNEL-NEXT: the kernel takes 8.{{[0-9]}} us
// KERNEL-NEXT: function: @two_ops_dispatch_0

// RUN: (FAKE_CUDA_DEVICES=0 %{blame} --pipeline-file=unfused --blame=slower:1.5 2>&1 || echo status $?) \
// RUN:   | FileCheck %s --check-prefix=ABSENT
// ABSENT:      error: cannot use --device=cuda
// ABSENT-NEXT: status 2

// Both ops have to stay, since one kernel is no slower than the baseline's.
// RUN: %{fake-cuda} cg-reduce %{flags} --pipeline-file=unfused --symptom=slower:1.5 \
// RUN:   --include=drop-symbols,drop-ops -o repro.mlir
// RUN: FileCheck %s --check-prefix=REPRO --implicit-check-not=@other < repro.mlir
// REPRO: math.absf
// REPRO: arith.negf
// REPRO: device: "cuda"
// REPRO: symptom: "slower:1.5"
// RUN: not %{fake-cuda} cg-reduce --check repro.mlir --pipeline-file=clean | grep 'both pipelines give the same code'

func.func @two_ops(%a: tensor<32xf32>) -> tensor<32xf32> {
  %0 = math.absf %a : tensor<32xf32>
  %1 = arith.negf %0 : tensor<32xf32>
  return %1 : tensor<32xf32>
}

func.func private @other()
