func.func @matmul(%a: tensor<72x264xf16>, %b: tensor<264x136xf16>) -> tensor<72x136xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<72x136xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<72x136xf32>) -> tensor<72x136xf32>
  %product = linalg.matmul ins(%a, %b : tensor<72x264xf16>, tensor<264x136xf16>)
                           outs(%init : tensor<72x136xf32>) -> tensor<72x136xf32>
  return %product : tensor<72x136xf32>
}
