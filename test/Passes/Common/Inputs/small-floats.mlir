#same = affine_map<(i, j) -> (i, j)>
func.func @main() -> (tensor<256x256xf32>, tensor<256x256xf32>) {
  %empty = tensor.empty() : tensor<256x256xf32>
  %r:2 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      outs(%empty, %empty : tensor<256x256xf32>, tensor<256x256xf32>) {
  ^bb0(%unused: f32, %unused_too: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %i8 = arith.index_cast %i : index to i8
    %j8 = arith.index_cast %j : index to i8
    %a = arith.bitcast %i8 : i8 to TYPE
    %b = arith.bitcast %j8 : i8 to TYPE
    %sum = arith.addf %a, %b : TYPE
    %wide_sum = arith.extf %sum : TYPE to f32
    %number = affine.apply affine_map<(i, j) -> ((i * 256 + j) * 65536)>(%i, %j)
    %bits = arith.index_cast %number : index to i32
    %real = arith.bitcast %bits : i32 to f32
    %rounded = arith.truncf %real : f32 to TYPE
    %wide_rounded = arith.extf %rounded : TYPE to f32
    linalg.yield %wide_sum, %wide_rounded : f32, f32
  } -> (tensor<256x256xf32>, tensor<256x256xf32>)
  return %r#0, %r#1 : tensor<256x256xf32>, tensor<256x256xf32>
}
