func.func @matmul(%a: tensor<80x1280xf16>, %b: tensor<1280x1280xf16>) -> tensor<80x1280xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<80x1280xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<80x1280xf32>) -> tensor<80x1280xf32>
  %product = linalg.matmul ins(%a, %b : tensor<80x1280xf16>, tensor<1280x1280xf16>)
                           outs(%init : tensor<80x1280xf32>) -> tensor<80x1280xf32>
  return %product : tensor<80x1280xf32>
}
