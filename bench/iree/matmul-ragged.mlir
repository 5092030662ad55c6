func.func @main(%a: tensor<35x50xf16>, %b: tensor<50x41xf16>) -> tensor<35x41xf32> {
  %z = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<35x41xf32>
  %i = linalg.fill ins(%z : f32) outs(%e : tensor<35x41xf32>) -> tensor<35x41xf32>
  %r = linalg.matmul ins(%a, %b : tensor<35x50xf16>, tensor<50x41xf16>) outs(%i : tensor<35x41xf32>) -> tensor<35x41xf32>
  return %r : tensor<35x41xf32>
}
