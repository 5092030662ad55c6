// DEFINE: %{types} = s/IN/f16/g;s/OUT/f32/g
// DEFINE: %{compile} = sed '%{types}' %s | cg-opt --emit=amdgcn -p
// DEFINE: %{check} = 2>&1 | FileCheck %s --check-prefix

// RUN: %{compile} 'cg-rocm{arch=gfx90a}' %{check} HALF
// HALF: v_mfma_f32_16x16x16f16
// RUN: sed '%{types}' %s | not cg-opt -p 'cg-rocm{tile=16,16,16 threads=128}' %{check} SMALL
// SMALL: error: a 16x16x16 tile is too small for 128 threads

// REDEFINE: %{types} = s/IN/bf16/g;s/OUT/f32/g
// RUN: %{compile} 'cg-rocm{arch=gfx942}' %{check} BRAIN
// BRAIN: v_mfma_f32_16x16x16_bf16

// REDEFINE: %{types} = s/IN/f32/g;s/OUT/f32/g
// RUN: %{compile} 'cg-rocm{arch=gfx942}' %{check} SINGLE
// SINGLE: v_mfma_f32_16x16x4_f32

// REDEFINE: %{types} = s/IN/i8/g;s/OUT/i32/g
// RUN: %{compile} 'cg-rocm{arch=gfx90a}' %{check} OLD-BYTES
// OLD-BYTES: v_mfma_i32_16x16x16i8
// RUN: %{compile} 'cg-rocm{arch=gfx942}' %{check} NEW-BYTES
// NEW-BYTES: v_mfma_i32_16x16x32_i8
// RUN: sed '%{types}' %s | not cg-opt -p 'cg-rocm{tile=16,16,16 threads=64}' %{check} SHALLOW
// SHALLOW: error: a tile of depth 16 is too shallow: MFMA on 'i8' takes 32 on gfx942
func.func @main(%a: tensor<32x64xIN>, %b: tensor<64x32xIN>, %c: tensor<32x32xOUT>) -> tensor<32x32xOUT> {
  %r = linalg.matmul ins(%a, %b : tensor<32x64xIN>, tensor<64x32xIN>) outs(%c : tensor<32x32xOUT>) -> tensor<32x32xOUT>
  return %r : tensor<32x32xOUT>
}
