// REQUIRES: ptxas
// RUN: cg-opt %s -p 'cg-cuda{arch=sm_90}' --emit=ptx -o %t.ptx
// RUN: %{ptxas} --verbose --gpu-name sm_90a %t.ptx -o %t.cubin 2>&1 | FileCheck %s
// RUN: cg-opt %s -p 'cg-cuda{arch=sm_80}' --emit=cubin -o %t.cubin
// RUN: head -c 4 %t.cubin | FileCheck %s --check-prefix=CUBIN

// CHECK: 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
// CUBIN: ELF
func.func @main(%a: tensor<4096x4096xf16>, %b: tensor<4096x4096xf16>, %c: tensor<4096x4096xf32>) -> tensor<4096x4096xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4096x4096xf16>, tensor<4096x4096xf16>) outs(%c : tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
  return %r : tensor<4096x4096xf32>
}
