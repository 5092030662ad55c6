module attributes {transform.with_named_sequence} {
  func.func @f(%a: f32) -> f32 {
    %0 = math.exp %a : f32
    return %0 : f32
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %1 = transform.apply_registered_pass "cse" to %0 : (!transform.any_op) -> !transform.any_op
    %2 = transform.apply_registered_pass "test-fail" to %1 : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
