// A schedule with a mistake: only zeros can pad a dimension that is summed.
func.func @product(%a: tensor<6x5xf32>, %b: tensor<5x4xf32>, %c: tensor<6x4xf32>) -> tensor<6x4xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<6x5xf32>, tensor<5x4xf32>) outs(%c : tensor<6x4xf32>) -> tensor<6x4xf32>
  return %0 : tensor<6x4xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %matmul tile_sizes [3] : (!op) -> (!op, !op)
    %padded, %pads, %copies = transform.structured.pad %tile pad_to_multiple_of [4] {
      padding_values = [1.0 : f32, 1.0 : f32, 1.0 : f32], padding_dimensions = [2], copy_back_op = "none"
    } : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
