// A product and the sums of its rows, which IREE makes into two dispatches.
func.func @main(%a: tensor<32x64xf16>, %b: tensor<64x32xf16>) -> tensor<32xf32> {
  %zero = arith.constant 0.0 : f32
  %square = tensor.empty() : tensor<32x32xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%square : tensor<32x32xf32>) -> tensor<32x32xf32>
  %product = linalg.matmul ins(%a, %b : tensor<32x64xf16>, tensor<64x32xf16>) outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>
  %column = tensor.empty() : tensor<32xf32>
  %start = linalg.fill ins(%zero : f32) outs(%column : tensor<32xf32>) -> tensor<32xf32>
  %sums = linalg.reduce { arith.addf } ins(%product : tensor<32x32xf32>) outs(%start : tensor<32xf32>) dimensions = [1]
  return %sums : tensor<32xf32>
}
