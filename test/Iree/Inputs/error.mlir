func.func @rows(%x: tensor<6x256xi32>, %acc: tensor<6xi32>) -> tensor<6xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(r, c) -> (r, c)>, affine_map<(r, c) -> (r)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<6x256xi32>) outs(%acc : tensor<6xi32>) {
  ^bb0(%v: i32, %s: i32):
    %t = arith.subi %s, %v : i32
    linalg.yield %t : i32
  } -> tensor<6xi32>
  return %r : tensor<6xi32>
}
