// An f16 matmul into f32, with a bias and a ReLU: one dispatch on tensor cores.
func.func @matmul(%a: tensor<256x512xf16>, %b: tensor<512x384xf16>,
                  %bias: tensor<384xf32>) -> tensor<256x384xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<256x384xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<256x384xf32>) -> tensor<256x384xf32>
  %product = linalg.matmul ins(%a, %b : tensor<256x512xf16>, tensor<512x384xf16>)
                           outs(%init : tensor<256x384xf32>) -> tensor<256x384xf32>
  %result = linalg.generic {
      indexing_maps = [affine_map<(m, n) -> (m, n)>, affine_map<(m, n) -> (n)>,
                       affine_map<(m, n) -> (m, n)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<256x384xf32>, tensor<384xf32>)
      outs(%empty : tensor<256x384xf32>) {
  ^bb0(%x: f32, %shift: f32, %unused: f32):
    %sum = arith.addf %x, %shift : f32
    %relu = arith.maximumf %sum, %zero : f32
    linalg.yield %relu : f32
  } -> tensor<256x384xf32>
  return %result : tensor<256x384xf32>
}
