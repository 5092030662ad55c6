// The index of each row's first maximum: a reduction with two results.
func.func @argmax(%scores: tensor<12x1000xf32>) -> tensor<12xi32> {
  %lowest = arith.constant 0xFF800000 : f32
  %zero = arith.constant 0 : i32
  %no_values = tensor.empty() : tensor<12xf32>
  %no_indices = tensor.empty() : tensor<12xi32>
  %values = linalg.fill ins(%lowest : f32) outs(%no_values : tensor<12xf32>) -> tensor<12xf32>
  %indices = linalg.fill ins(%zero : i32) outs(%no_indices : tensor<12xi32>) -> tensor<12xi32>
  %best:2 = linalg.generic {
      indexing_maps = [affine_map<(row, column) -> (row, column)>,
                       affine_map<(row, column) -> (row)>, affine_map<(row, column) -> (row)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%scores : tensor<12x1000xf32>)
      outs(%values, %indices : tensor<12xf32>, tensor<12xi32>) {
  ^bb0(%score: f32, %value: f32, %index: i32):
    %column = linalg.index 1 : index
    %here = arith.index_cast %column : index to i32
    %better = arith.cmpf ogt, %score, %value : f32
    %new_value = arith.select %better, %score, %value : f32
    %new_index = arith.select %better, %here, %index : i32
    linalg.yield %new_value, %new_index : f32, i32
  } -> (tensor<12xf32>, tensor<12xi32>)
  return %best#1 : tensor<12xi32>
}
