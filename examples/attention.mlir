// softmax(Q K^T) V in f32, at awkward sizes: several dispatches, with temporaries
// between them.
func.func @attention(%q: tensor<2x19x24xf32>, %k: tensor<2x37x24xf32>,
                     %v: tensor<2x37x20xf32>) -> tensor<2x19x20xf32> {
  %zero = arith.constant 0.0 : f32
  %no_keys = tensor.empty() : tensor<2x24x37xf32>
  %keys = linalg.transpose ins(%k : tensor<2x37x24xf32>) outs(%no_keys : tensor<2x24x37xf32>)
                           permutation = [0, 2, 1]
  %no_scores = tensor.empty() : tensor<2x19x37xf32>
  %zero_scores = linalg.fill ins(%zero : f32) outs(%no_scores : tensor<2x19x37xf32>)
      -> tensor<2x19x37xf32>
  %scores = linalg.batch_matmul ins(%q, %keys : tensor<2x19x24xf32>, tensor<2x24x37xf32>)
                                outs(%zero_scores : tensor<2x19x37xf32>) -> tensor<2x19x37xf32>
  %weights = linalg.softmax dimension(2) ins(%scores : tensor<2x19x37xf32>)
                            outs(%no_scores : tensor<2x19x37xf32>) -> tensor<2x19x37xf32>
  %no_result = tensor.empty() : tensor<2x19x20xf32>
  %zero_result = linalg.fill ins(%zero : f32) outs(%no_result : tensor<2x19x20xf32>)
      -> tensor<2x19x20xf32>
  %result = linalg.batch_matmul ins(%weights, %v : tensor<2x19x37xf32>, tensor<2x37x20xf32>)
                                outs(%zero_result : tensor<2x19x20xf32>) -> tensor<2x19x20xf32>
  return %result : tensor<2x19x20xf32>
}
