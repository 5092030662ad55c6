// REQUIRES: cooperative-matrix
// RUN: cg-opt %s -p 'cg-vulkan{arch=nvidia tile=32,32,16 threads=64}' --stop-after=cg-pad-shared-memory | FileCheck %s
// RUN: cg-opt %s -p 'cg-vulkan{arch=nvidia}' --emit=spirv | spirv-dis | FileCheck %s --check-prefix=SPIRV
// RUN: not cg-opt %s -p 'cg-vulkan{arch=nvidia tile=16,16,16 threads=64}' 2>&1 | FileCheck %s --check-prefix=SMALL

// The sums stay matrices in the loop, and rows are padded.
// CHECK: %[[ZERO:.*]] = gpu.subgroup_mma_constant_matrix
// CHECK: %[[SUMS:.*]]:2 = scf.for {{.*}} = %[[ZERO]], {{.*}} = %[[ZERO]])
// CHECK:   gpu.subgroup_mma_load_matrix {{.*}} {leadDimension = 24 : index} : memref<32x24xf16
// CHECK:   gpu.subgroup_mma_load_matrix {{.*}} {leadDimension = 40 : index} : memref<16x40xf16
// CHECK-COUNT-2: gpu.subgroup_mma_compute
// CHECK: gpu.subgroup_mma_store_matrix %[[SUMS]]#0

// SPIRV: OpCapability CooperativeMatrixKHR
// SPIRV: OpMemoryModel Logical Vulkan
// SPIRV: OpCooperativeMatrixLoadKHR {{.*}} NonPrivatePointer
// SPIRV: OpCooperativeMatrixMulAddKHR

// SMALL: error: a 16x16x16 tile is too small for 64 threads
func.func @main(%a: tensor<64x128xf16>, %b: tensor<128x64xf16>) -> tensor<64x64xf32> {
  %zero = arith.constant dense<0.0> : tensor<64x64xf32>
  %c = linalg.matmul ins(%a, %b : tensor<64x128xf16>, tensor<128x64xf16>)
      outs(%zero : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %c : tensor<64x64xf32>
}
