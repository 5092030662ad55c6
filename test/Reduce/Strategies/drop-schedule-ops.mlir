// RUN: cg-reduce %s -o - --repeat=1 --include=drop-schedule-ops --test="grep -qE '^[^/]*structured.generalize'" | FileCheck %s

// The tiling passes its target on, and takes with it what used its loop.
// CHECK:      transform.named_sequence @__transform_main(%[[ROOT:.+]]: !transform.any_op
// CHECK-NEXT: transform.structured.generalize %[[ROOT]]
// CHECK-NEXT: transform.yield
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %matmul tile_sizes [3] : (!op) -> (!op, !op)
    transform.loop.unroll %loop {factor = 2} : !op
    %generic = transform.structured.generalize %tile : (!op) -> !op
    transform.yield
  }
}
