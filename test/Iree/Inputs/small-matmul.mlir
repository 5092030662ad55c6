func.func @main(%a: tensor<6x10xf32>, %b: tensor<10x9xf32>) -> tensor<6x9xf32> {
  %z = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<6x9xf32>
  %f = linalg.fill ins(%z : f32) outs(%e : tensor<6x9xf32>) -> tensor<6x9xf32>
  %r = linalg.matmul ins(%a, %b : tensor<6x10xf32>, tensor<10x9xf32>) outs(%f : tensor<6x9xf32>) -> tensor<6x9xf32>
  return %r : tensor<6x9xf32>
}
