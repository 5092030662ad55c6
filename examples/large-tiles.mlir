// Tiles that need more shared memory than gfx942 has.
func.func @project(%x: tensor<512x1024xf16>, %w: tensor<1024x512xf16>) -> tensor<512x512xf32> {
  %z = arith.constant 0.0 : f32
  %o = tensor.empty() : tensor<512x512xf32>
  %acc = linalg.fill ins(%z : f32) outs(%o : tensor<512x512xf32>) -> tensor<512x512xf32>
  %r = linalg.matmul {compilation_info = #iree_codegen.compilation_info<
        lowering_config = #iree_gpu.lowering_config<{mma_kind = #iree_gpu.mma_layout<MFMA_F32_16x16x16_F16>, promote_operands = [0, 1], workgroup = [64, 64, 0], reduction = [0, 0, 32], subgroup = [2, 2, 0]}>,
        translation_info = #iree_codegen.translation_info<pipeline = #iree_gpu.pipeline<TileAndFuse> workgroup_size = [256, 1, 1] subgroup_size = 64>>}
      ins(%x, %w : tensor<512x1024xf16>, tensor<1024x512xf16>) outs(%acc : tensor<512x512xf32>) -> tensor<512x512xf32>
  return %r : tensor<512x512xf32>
}
