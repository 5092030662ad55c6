// IREE 3.14 loses the elements of %m that lie off the diagonal.
func.func @set_diagonal(%d: tensor<3xf32>, %m: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%d : tensor<3xf32>) outs(%m : tensor<3x3xf32>) {
  ^bb0(%v: f32, %old: f32):
    linalg.yield %v : f32
  } -> tensor<3x3xf32>
  return %r : tensor<3x3xf32>
}
