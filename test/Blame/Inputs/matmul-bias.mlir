func.func @layer(%a: tensor<32x128xf16>, %b: tensor<128x32xf16>, %bias: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<32x32xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<32x32xf32>) -> tensor<32x32xf32>
  %product = linalg.matmul ins(%a, %b : tensor<32x128xf16>, tensor<128x32xf16>) outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>
  %sum = linalg.add ins(%product, %bias : tensor<32x32xf32>, tensor<32x32xf32>) outs(%empty : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %sum : tensor<32x32xf32>
}
