// RUN: cg-opt %s -p 'cg-cuda{arch=sm_89}' --emit=ptx | FileCheck %s
// RUN: cg-opt %s -p 'cg-cuda{arch=sm_89}' --emit=llvm | FileCheck %s --check-prefix=LLVM

// Without libdevice a kernel that needs it is an error; without ptxas the PTX stands.
// RUN: not cg-opt %s -p 'cg-cuda,cg-cuda-translate-to-llvm{toolkit=/nowhere}' \
// RUN:   --skip=cg-cuda-translate-to-llvm,0 2>&1 | FileCheck %s --check-prefix=LIBDEVICE
// RUN: cg-opt %s -p 'cg-cuda,cg-cuda-assemble-cubin{toolkit=/nowhere}' \
// RUN:   --skip=cg-cuda-assemble-cubin,0 | FileCheck %s --check-prefix=PTXAS

// CHECK: .target sm_89
// CHECK-NOT: .extern .func
// CHECK: .extern .shared .align 1024 .b8 {{.*}}[];
// CHECK: .entry main_dispatch_0_matmul_64x64x256
// CHECK-DAG: cp.async.cg.shared.global
// CHECK-DAG: ldmatrix.sync.aligned.m8n8.x4.trans
// CHECK-DAG: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// LLVM: define ptx_kernel void @main_dispatch_0_matmul_64x64x256(ptr noalias
// LIBDEVICE: error: the kernel calls __nv_tanhf, but libdevice was not found
// PTXAS: gpu.binary {{.*}} assembly = "
// PTXAS-NOT: ELF
func.func @main(%a: tensor<64x256xf16>, %b: tensor<256x64xf16>, %c: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<64x256xf16>, tensor<256x64xf16>) outs(%c : tensor<64x64xf32>) -> tensor<64x64xf32>
  %t = math.tanh %r : tensor<64x64xf32>
  return %t : tensor<64x64xf32>
}
