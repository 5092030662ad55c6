!op = !transform.any_op
func.func @f(%a: f32) -> f32 {
  %0 = math.exp %a : f32
  return %0 : f32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @bears_failure(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    transform.sequence %exp : !op failures(suppress) {
    ^bb0(%op: !op):
      transform.match.operation_name %op ["math.log"] : !op
    }
    transform.sequence %exp : !op failures(propagate) {
    ^bb0(%op: !op):
      transform.match.operation_name %op ["math.exp"] : !op
      transform.match.operation_name %op ["math.sin"] : !op
    }
    transform.yield
  }
  transform.named_sequence @stale_handle(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %new = transform.apply_registered_pass "cse" to %f : (!op) -> !op
    transform.annotate %exp "late" : !op
    transform.yield
  }
  transform.named_sequence @wrong_type(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !transform.op<"math.log">
    transform.annotate %root "never" : !op
    transform.yield
  }
  transform.named_sequence @break(%op: !op {transform.readonly}) {
    transform.annotate %op "gpu.container_module" : !op
    transform.yield
  }
  transform.named_sequence @invalid(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    transform.include @break failures(propagate) (%exp) : (!op) -> ()
    transform.annotate %exp "later" : !op
    transform.yield
  }
  transform.named_sequence @is_exp(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["math.exp"] : !op
    transform.yield %op : !op
  }
  transform.named_sequence @mark(%op: !op {transform.readonly}) {
    transform.annotate %op "marked" : !op
    transform.yield
  }
  transform.named_sequence @dispatch(%root: !op {transform.consumed}) {
    %new = transform.foreach_match in %root @is_exp -> @mark : (!op) -> !op
    transform.yield
  }
}
