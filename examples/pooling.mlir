// A max pool with short windows, which takes the general path: a thread a result.
func.func @pooling(%image: tensor<1x17x17x6xf32>) -> tensor<1x8x8x6xf32> {
  %lowest = arith.constant 0xFF800000 : f32
  %window = tensor.empty() : tensor<3x3xf32>
  %empty = tensor.empty() : tensor<1x8x8x6xf32>
  %init = linalg.fill ins(%lowest : f32) outs(%empty : tensor<1x8x8x6xf32>) -> tensor<1x8x8x6xf32>
  %pooled = linalg.pooling_nhwc_max
      {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%image, %window : tensor<1x17x17x6xf32>, tensor<3x3xf32>)
      outs(%init : tensor<1x8x8x6xf32>) -> tensor<1x8x8x6xf32>
  return %pooled : tensor<1x8x8x6xf32>
}
