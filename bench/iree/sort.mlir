func.func @main(%a: tensor<4x12xf32>) -> tensor<4x12xf32> {
  %e = tensor.empty() : tensor<4x12xf32>
  %r = iree_linalg_ext.sort dimension(1) ins(%a : tensor<4x12xf32>) outs(%e : tensor<4x12xf32>) {
  ^bb0(%x: f32, %y: f32):
    %c = arith.cmpf olt, %x, %y : f32
    iree_linalg_ext.yield %c : i1
  } -> tensor<4x12xf32>
  return %r : tensor<4x12xf32>
}
