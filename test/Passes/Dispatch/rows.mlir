// RUN: cg-opt %s -p cg-cuda --stop-after=cg-form-dispatches | FileCheck %s
// RUN: cg-opt %s -p cg-vulkan --stop-after=cg-form-dispatches | FileCheck %s --check-prefix=APART
// RUN: cg-opt %s -p cg-cuda --stop-after=cg-coalesce-stores | FileCheck %s --check-prefix=ONCE
// RUN: not cg-opt %s -p 'cg-cuda{tile=1,1024}' 2>&1 | FileCheck %s --check-prefix=CUT

// CHECK: cg.dispatch @main_dispatch_0_rowwise_600x5000
// CHECK-NEXT: return

// The 128 threads of any Vulkan device cannot hold such a row.
// APART: cg.dispatch @main_dispatch_0_reduction_600x5000
// APART: cg.dispatch @main_dispatch_1_reduction_600x5000
// APART: cg.dispatch @main_dispatch_2_elementwise_600x5000

// ONCE: vector.transfer_read
// ONCE-NOT: vector.transfer_read
// ONCE: math.exp
// ONCE-NOT: {{vector.transfer_read|math.exp}}

// CUT: error: the kernel works on whole rows, so the tile must cover all 5000 steps of loop 1
func.func @main(%x: tensor<600x5000xf32>) -> tensor<600x5000xf32> {
  %empty = tensor.empty() : tensor<600x5000xf32>
  %r = linalg.softmax dimension(1) ins(%x : tensor<600x5000xf32>) outs(%empty : tensor<600x5000xf32>) -> tensor<600x5000xf32>
  return %r : tensor<600x5000xf32>
}
