// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'func.func(cg-decompose-to-generics)' | FileCheck %s

// CHECK-LABEL: @keeps_tile_hint
// CHECK: linalg.generic {{.*}} attrs = {cg.tile_hint = array<i64: 16, 32, 0>}
func.func @keeps_tile_hint(%a: tensor<16x8xf16>, %b: tensor<8x32xf16>, %c: tensor<16x32xf32>) -> tensor<16x32xf32> {
  %r = linalg.matmul {cg.tile_hint = array<i64: 16, 32, 0>} ins(%a, %b : tensor<16x8xf16>, tensor<8x32xf16>) outs(%c : tensor<16x32xf32>) -> tensor<16x32xf32>
  return %r : tensor<16x32xf32>
}

// CHECK-LABEL: @splat_constant
// CHECK: %[[FILL:.+]] = linalg.fill
// CHECK: linalg.generic {{.*}} outs(%[[FILL]]
func.func @splat_constant(%x: tensor<4x8xf32>) -> tensor<4xf32> {
  %init = arith.constant dense<1.0> : tensor<4xf32>
  %r = linalg.reduce { arith.addf } ins(%x : tensor<4x8xf32>) outs(%init : tensor<4xf32>) dimensions = [1]
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @reversal
// CHECK-NOT: ins(
// CHECK: %[[AT:.+]] = affine.apply affine_map<(d0) -> (-d0 + 7)>
// CHECK: tensor.extract %arg0[%[[AT]]]
func.func @reversal(%x: tensor<8xf32>, %out: tensor<8xf32>) -> tensor<8xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<8xf32>) outs(%out : tensor<8xf32>) {
  ^bb0(%v: f32, %unused: f32):
    linalg.yield %v : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
