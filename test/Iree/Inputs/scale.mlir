func.func @main(%s: f32, %x: tensor<16xf16>, %y: tensor<16xf32>) -> tensor<16xf32> {
  %e = tensor.empty() : tensor<16xf32>
  %k = arith.constant 1.25 : f32
  %r = linalg.generic {indexing_maps = [affine_map<(i)->(i)>, affine_map<(i)->(i)>], iterator_types = ["parallel"]} ins(%x : tensor<16xf16>) outs(%e : tensor<16xf32>) {
  ^bb0(%h: f16, %o: f32):
    %a = arith.extf %h : f16 to f32
    %n = arith.mulf %a, %k : f32
    %m = arith.mulf %n, %s : f32
    %t = math.exp %m : f32
    linalg.yield %t : f32
  } -> tensor<16xf32>
  return %r : tensor<16xf32>
}
