func.func @main(%a: tensor<3x256xf32>) -> tensor<3x256xf32> {
  %e = tensor.empty() : tensor<3x256xf32>
  %r = linalg.softmax dimension(1) ins(%a : tensor<3x256xf32>) outs(%e : tensor<3x256xf32>) -> tensor<3x256xf32>
  return %r : tensor<3x256xf32>
}
