#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @centred(%a: tensor<2x300xf32>, %b: tensor<2x300xf32>, %start: tensor<2xf32>) -> tensor<2xf32> {
  %0 = linalg.generic {indexing_maps = [#all, #all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%a, %b : tensor<2x300xf32>, tensor<2x300xf32>) outs(%start : tensor<2xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %d = arith.subf %x, %y : f32
    %e = math.exp %d : f32
    %next = arith.addf %sum, %e : f32
    linalg.yield %next : f32
  } -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
