// A dispatch as a bug report from IREE would have it: a batch matmul with a
// transposed operand, on two views of one binding.
#layout = #hal.pipeline.layout<bindings = [
  #hal.pipeline.binding<storage_buffer, ReadOnly>, #hal.pipeline.binding<storage_buffer>]>
func.func @scores_dispatch_7() {
  %c0 = arith.constant 0 : index
  %c4096 = arith.constant 4096 : index
  %c1048592 = arith.constant 1048592 : index
  %zero = arith.constant 0.0 : f32
  %0 = hal.interface.binding.subspan layout(#layout) binding(0) alignment(64) offset(%c4096) flags(ReadOnly) : !iree_tensor_ext.dispatch.tensor<readonly:tensor<3x48x192xf16>>
  %1 = hal.interface.binding.subspan layout(#layout) binding(0) alignment(64) offset(%c1048592) flags(ReadOnly) : !iree_tensor_ext.dispatch.tensor<readonly:tensor<3x77x192xf16>>
  %2 = hal.interface.binding.subspan layout(#layout) binding(1) alignment(64) offset(%c0) : !iree_tensor_ext.dispatch.tensor<writeonly:tensor<3x48x77xf32>>
  %3 = iree_tensor_ext.dispatch.tensor.load %0, offsets = [0, 0, 0], sizes = [3, 48, 192], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<3x48x192xf16>> -> tensor<3x48x192xf16>
  %4 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0, 0], sizes = [3, 77, 192], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<3x77x192xf16>> -> tensor<3x77x192xf16>
  %5 = tensor.empty() : tensor<3x48x77xf32>
  %6 = linalg.fill ins(%zero : f32) outs(%5 : tensor<3x48x77xf32>) -> tensor<3x48x77xf32>
  %7 = linalg.batch_matmul_transpose_b ins(%3, %4 : tensor<3x48x192xf16>, tensor<3x77x192xf16>) outs(%6 : tensor<3x48x77xf32>) -> tensor<3x48x77xf32>
  iree_tensor_ext.dispatch.tensor.store %7, %2, offsets = [0, 0, 0], sizes = [3, 48, 77], strides = [1, 1, 1] : tensor<3x48x77xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<3x48x77xf32>>
  return
}
