!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @pad(%tile: !op {transform.consumed}) -> !op {
    %padded, %pads, %copies = transform.structured.pad %tile pad_to_multiple_of [4] {
      padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32], padding_dimensions = [2], copy_back_op = "none"
    } : (!op) -> (!op, !op, !op)
    transform.yield %padded : !op
  }
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %size = transform.param.constant 3 : i64 -> !transform.param<i64>
    %tile, %loop = transform.structured.tile_using_for %matmul tile_sizes [%size] : (!op, !transform.param<i64>) -> (!op, !op)
    %padded = transform.include @pad failures(propagate) (%tile) : (!op) -> !op
    %value = transform.get_result %padded[0] : (!op) -> !transform.any_value
    transform.annotate %loop "rows" = %size : !op, !transform.param<i64>
    %named = transform.structured.match ops{["linalg.matmul", "linalg.exp"]} in %root : (!op) -> !op
    %type = transform.get_type %value : (!transform.any_value) -> !transform.type
    transform.annotate %loop "padded" = %type : !op, !transform.type
    transform.foreach %named : !op {
    ^bb0(%each: !op):
      %generic = transform.structured.generalize %each : (!op) -> !op
    }
    %function = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %function {
      transform.apply_patterns.linalg.decompose_pad
    } : !op
    %clean = transform.apply_registered_pass "cse" to %function : (!op) -> !op
    transform.yield
  }
}
