func.func @main(%u: tensor<3x8xf32>, %i: tensor<3x1xi32>, %o: tensor<6x8xf32>) -> tensor<6x8xf32> {
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true) ins(%u, %i : tensor<3x8xf32>, tensor<3x1xi32>) outs(%o : tensor<6x8xf32>) {
  ^bb0(%x: f32, %y: f32):
    %c = arith.addf %x, %y : f32
    iree_linalg_ext.yield %c : f32
  } -> tensor<6x8xf32>
  return %r : tensor<6x8xf32>
}
