// All sizes are static, and multiples of any tile that is chosen for them.
func.func @project(%a: tensor<128x256xf16>, %b: tensor<256x512xf16>) -> tensor<128x512xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<128x512xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<128x512xf32>) -> tensor<128x512xf32>
  %product = linalg.matmul ins(%a, %b : tensor<128x256xf16>, tensor<256x512xf16>)
                           outs(%zeros : tensor<128x512xf32>) -> tensor<128x512xf32>
  return %product : tensor<128x512xf32>
}
