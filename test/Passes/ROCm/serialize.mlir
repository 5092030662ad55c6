// DEFINE: %{compile} = cg-opt %s -p 'cg-rocm{arch=gfx942 tile=128,128,64 threads=256}'
// RUN: %{compile} -o %t.mlir
// RUN: cg-opt %t.mlir --emit=llvm | FileCheck %s --check-prefix=BITCODE --implicit-check-not=__oclc
// BITCODE: define amdgpu_kernel void @main_dispatch_0_matmul_512x512x256(ptr noalias

// The loop reads shared memory in wide pieces, and its sums stay where they are.
// RUN: cg-opt %t.mlir --emit=amdgcn \
// RUN:   | FileCheck %s --implicit-check-not='{{ds_read_u16|v_accvgpr|s_swappc|flat_load}}'
// CHECK: .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
// CHECK-DAG: global_load_dwordx4
// CHECK-DAG: ds_read_b128
// CHECK-DAG: v_mfma_f32_16x16x16_f16

// RUN: cg-opt %t.mlir --emit=hsaco -o %t.hsaco
// RUN: llvm-readelf --file-header --notes %t.hsaco | FileCheck %s --check-prefix=ELF
// ELF: Type: DYN
// ELF: Flags: {{.*}}gfx942
// ELF: .group_segment_fixed_size: 32768
// ELF: .max_flat_workgroup_size: 256
// ELF: .private_segment_fixed_size: 0
// ELF: .vgpr_spill_count: 0
// ELF: .wavefront_size: 64
// RUN: llvm-objdump -d %t.hsaco | grep v_mfma | count 64

// RUN: not cg-opt %s -p 'cg-rocm,cg-rocm-translate-to-llvm{device-libraries=/nowhere}' \
// RUN:   --skip=cg-rocm-translate-to-llvm,0 2>&1 | FileCheck %s --check-prefix=LIBRARY
// LIBRARY: error: the kernel calls __ocml_tanh_f32, but ocml.bc was not found
// RUN: not cg-opt %s -p 'cg-rocm,cg-rocm-link-code-object{linker-folder=/nowhere}' \
// RUN:   --skip=cg-rocm-link-code-object,0 2>&1 | FileCheck %s --check-prefix=LINKER
// LINKER: error: ld.lld was not found

// RUN: not cg-opt %s -p 'cg-rocm{tile=256,256,128}' 2>&1 | FileCheck %s --check-prefix=LIMIT
// LIMIT: error: {{.*}}131{{,?}}072 bytes of shared memory{{.*}}65{{,?}}536
// Past our own check, the backend's is an error too, and no crash.
// RUN: not cg-opt %s -p 'cg-rocm{tile=64,64,512 threads=1024}' --skip=cg-check-resource-limits 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BACKEND
// BACKEND: serialize.mlir:{{.*}}error: LLVM: {{.*}}local memory (131072) exceeds limit (65536)
func.func @main(%a: tensor<512x256xf16>, %b: tensor<256x512xf16>, %c: tensor<512x512xf32>) -> tensor<512x512xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<512x256xf16>, tensor<256x512xf16>) outs(%c : tensor<512x512xf32>) -> tensor<512x512xf32>
  %t = math.tanh %r : tensor<512x512xf32>
  return %t : tensor<512x512xf32>
}
