// Verdicts on our own pipelines.
// DEFINE: %{blame} = cg-opt %s --snapshot=%t.mlir --blame

// Dynamic shared memory of a constant size is no dynamic shape.
// RUN: cg-opt %s -p cg-cuda --stop-after=cg-pack-shared-memory | grep gpu.dynamic_shared_memory
// RUN: not %{blame}=dynamic-shape -p cg-cuda | FileCheck %s --check-prefix=STATIC
// STATIC: dynamic-shape shows at no step

// RUN: %{blame}=lacks:cg_hopper.multiply -p cg-cuda | FileCheck %s --check-prefix=OLD
// OLD: (cg-cuda-distribute-to-warpgroups,0)
// OLD-NEXT: not on warpgroups: the target has none
// RUN: %{blame}=lacks:cg.padded_view -p cg-rocm | FileCheck %s --check-prefix=PADDED
// PADDED: (cg-pad-on-load,0)
// PADDED-NEXT: not padded on load: the target's copies supply no zeros

// Too many workgroups come from the step that made them.
// RUN: %{blame} -p 'cg-vulkan{arch=generic only=conv kind=general tile=1,1,1,0,0}' --skip=cg-fold-grid \
// RUN:   | FileCheck %s --check-prefix=LAUNCH
// LAUNCH: has 131072 workgroups along x
// LAUNCH: origin: {{.*}} (cg-tile-to-workgroups,0) took the workgroups over the limit

// An assembler's failure is about the kernel, not the host's code at the same location.
// RUN: mkdir -p %t.kit/bin && printf '#!/bin/sh\necho out of registers; exit 3\n' > %t.kit/bin/ptxas
// RUN: chmod +x %t.kit/bin/ptxas && env CUDA_HOME=%t.kit %{blame} -p cg-cuda \
// RUN:   | FileCheck %s --check-prefix=PTXAS --implicit-check-not=origin
// PTXAS: what: ptxas failed on '{{.*}}' (exit code 3): out of registers
// PTXAS: function: @d_dispatch_0_dispatch_0_conv
// PTXAS: op: 'gpu.binary'

// A kernel is compared with itself, though a pad before it has changed its number.
// RUN: cg-opt %s -p cg-cuda --skip=cg-pad-on-load --baseline-pipeline=cg-cuda | FileCheck %s --check-prefix=PAIRED
// PAIRED-NOT: dispatch_0_conv
// PAIRED: final metrics of d_dispatch_0_dispatch_1_conv
// PAIRED: index-ops {{ *[0-9]+ +[0-9]+$}}

// A number means the last one in a kernel's name.
// RUN: cg-opt %s -p 'cg-rocm{only=0 threads=192}' --stop-after=cg-select-strategy \
// RUN:   | FileCheck %s --check-prefix=NUMBER --implicit-check-not='threads = 192'
// NUMBER: threads = 192

func.func @d_dispatch_0(%image: tensor<1x2048x16xf16>, %filter: tensor<3x16x64xf16>, %init: tensor<1x2048x64xf32>)
    -> tensor<1x2048x64xf32> {
  %zero = arith.constant 0.0 : f16
  %padded = tensor.pad %image low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %zero : f16
  } : tensor<1x2048x16xf16> to tensor<1x2050x16xf16>
  %r = linalg.conv_1d_nwc_wcf ins(%padded, %filter : tensor<1x2050x16xf16>, tensor<3x16x64xf16>)
      outs(%init : tensor<1x2048x64xf32>) -> tensor<1x2048x64xf32>
  return %r : tensor<1x2048x64xf32>
}
