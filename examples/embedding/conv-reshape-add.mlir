// A channels-last convolution whose result is turned channels-first, split into
// four groups of channels, and given a bias for each.
func.func @conv_reshape_add(%image: tensor<1x10x10x3xf32>, %filter: tensor<3x3x3x16xf32>,
                            %bias: tensor<4x4xf32>) -> tensor<1x4x4x8x8xf32> {
  %zero = arith.constant 0.0 : f32
  %nhwc = tensor.empty() : tensor<1x8x8x16xf32>
  %init = linalg.fill ins(%zero : f32) outs(%nhwc : tensor<1x8x8x16xf32>) -> tensor<1x8x8x16xf32>
  %conv = linalg.conv_2d_nhwc_hwcf ins(%image, %filter : tensor<1x10x10x3xf32>, tensor<3x3x3x16xf32>)
                                   outs(%init : tensor<1x8x8x16xf32>) -> tensor<1x8x8x16xf32>
  %nchw = tensor.empty() : tensor<1x16x8x8xf32>
  %first = linalg.transpose ins(%conv : tensor<1x8x8x16xf32>) outs(%nchw : tensor<1x16x8x8xf32>)
                            permutation = [0, 3, 1, 2]
  %groups = tensor.expand_shape %first [[0], [1, 2], [3], [4]] output_shape [1, 4, 4, 8, 8]
      : tensor<1x16x8x8xf32> into tensor<1x4x4x8x8xf32>
  %empty = tensor.empty() : tensor<1x4x4x8x8xf32>
  %shift = linalg.broadcast ins(%bias : tensor<4x4xf32>) outs(%empty : tensor<1x4x4x8x8xf32>)
                            dimensions = [0, 3, 4]
  %sum = linalg.add ins(%groups, %shift : tensor<1x4x4x8x8xf32>, tensor<1x4x4x8x8xf32>)
                    outs(%empty : tensor<1x4x4x8x8xf32>) -> tensor<1x4x4x8x8xf32>
  return %sum : tensor<1x4x4x8x8xf32>
}
