func.func @main(%q: tensor<2x64x32xf16>, %k: tensor<2x64x32xf16>, %v: tensor<2x64x32xf16>) -> tensor<2x64x32xf16> {
  %s = arith.constant 0.5 : f16
  %e = tensor.empty() : tensor<2x64x32xf16>
  %r = iree_linalg_ext.attention <{indexing_maps = [affine_map<(h, q, d, s, e) -> (h, q, d)>, affine_map<(h, q, d, s, e) -> (h, s, d)>, affine_map<(h, q, d, s, e) -> (h, s, e)>, affine_map<(h, q, d, s, e) -> ()>, affine_map<(h, q, d, s, e) -> (h, q, e)>]}> ins(%q, %k, %v, %s : tensor<2x64x32xf16>, tensor<2x64x32xf16>, tensor<2x64x32xf16>, f16) outs(%e : tensor<2x64x32xf16>) {
  ^bb0(%x: f32):
    iree_linalg_ext.yield %x : f32
  } -> tensor<2x64x32xf16>
  return %r : tensor<2x64x32xf16>
}
