func.func @asinh(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = math.asinh %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
