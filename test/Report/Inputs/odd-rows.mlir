// Rows of an odd length cannot be copied asynchronously, which a remark says.
func.func @odd(%a: tensor<32x33xf16>, %b: tensor<33x32xf16>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<32x33xf16>, tensor<33x32xf16>)
                     outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %d : tensor<32x32xf32>
}
