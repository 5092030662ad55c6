// RUN: split-file %s %t && cd %t
// DEFINE: %{reduce} = cg-reduce -o - --include=inline-schedules --symptom=has:linalg.generic \
// DEFINE:   -p 'transform-preload-library{transform-library-paths=library.mlir},transform-interpreter'
// RUN: %{reduce} plain.mlir | FileCheck %s
// RUN: %{reduce} declares.mlir | FileCheck %s

// CHECK: linalg.exp
// CHECK: transform.structured.generalize
// CHECK: pipeline: "builtin.module(transform-interpreter)"

//--- plain.mlir
func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.exp ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
//--- declares.mlir
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {
    %0 = linalg.exp ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  transform.named_sequence private @generalize(!transform.any_op {transform.readonly})
}
//--- library.mlir
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @generalize(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %generic = transform.structured.generalize %exp : (!op) -> !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    transform.include @generalize failures(propagate) (%root) : (!op) -> ()
    transform.yield
  }
}
