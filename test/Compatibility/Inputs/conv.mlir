!result = tensor<1x4x4x8xf32>
func.func @conv(%image: tensor<1x4x4x16xf16>, %filter: tensor<3x3x16x8xf16>) -> !result {
  %border = arith.constant 0.0 : f16
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %image low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %border : f16
  } : tensor<1x4x4x16xf16> to tensor<1x6x6x16xf16>
  %empty = tensor.empty() : !result
  %init = linalg.fill ins(%zero : f32) outs(%empty : !result) -> !result
  %conv = linalg.conv_2d_nhwc_hwcf ins(%padded, %filter : tensor<1x6x6x16xf16>, tensor<3x3x16x8xf16>)
                                   outs(%init : !result) -> !result
  return %conv : !result
}
