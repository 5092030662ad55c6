// RUN: cg-opt %s -p 'func.func(tosa-to-linalg,cg-resolve-dynamic-broadcasts)' | FileCheck %s \
// RUN:   --implicit-check-not=scf.if

// CHECK-LABEL: @one_size
// CHECK-NOT: tensor.extract
func.func @one_size(%a: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %e = tosa.exp %a : (tensor<?x8xf32>) -> tensor<?x8xf32>
  %s = tosa.add %a, %e : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
  return %s : tensor<?x8xf32>
}

// CHECK-LABEL: @either_may_be_one
// CHECK: arith.minui
// CHECK: tensor.extract %arg0
// CHECK: arith.minui
// CHECK: tensor.extract %arg1
func.func @either_may_be_one(%a: tensor<?x8xf32>, %b: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %s = tosa.add %a, %b : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
  return %s : tensor<?x8xf32>
}
