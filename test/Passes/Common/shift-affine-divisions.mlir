// RUN: cg-opt %s --cg-shift-affine-divisions --mlir-print-local-scope | FileCheck %s

// Both round toward minus infinity: -37 is -10 * 4 + 3.
// RUN: cg-opt %s --cg-shift-affine-divisions --function=digits --interpret --input=index=-37 \
// RUN:   --expected-output=index=-10 --expected-output=index=3 --expected-output=index=-19

// CHECK-LABEL: func @digits
// CHECK: %[[QUOTIENT:.*]] = arith.shrsi %arg0, %c2
// CHECK: %[[REST:.*]] = arith.andi %arg0, %c3
// CHECK: %[[INNER:.*]] = arith.shrsi %arg0, %c2
// CHECK: %[[LOW:.*]] = arith.andi %[[INNER]], %c7
// CHECK: %[[SUM:.*]] = affine.apply affine_map<()[s0, s1] -> ({{.*}}floordiv 3{{.*}})>
// CHECK: return %[[QUOTIENT]], %[[REST]], %[[SUM]]
func.func @digits(%x: index) -> (index, index, index) {
  %quotient = affine.apply affine_map<(x) -> (x floordiv 4)>(%x)
  %rest = affine.apply affine_map<()[x] -> (x mod 4)>()[%x]
  %sum = affine.apply affine_map<()[x] -> (x floordiv 3 - (x floordiv 4) mod 8)>()[%x]
  return %quotient, %rest, %sum : index, index, index
}

// CHECK-LABEL: func @affine_access
// CHECK-NOT: arith.shrsi
func.func @affine_access(%buffer: memref<8xf32>, %value: f32) {
  affine.for %i = 0 to 16 {
    %half = affine.apply affine_map<(i) -> (i floordiv 2)>(%i)
    affine.store %value, %buffer[%half] : memref<8xf32>
  }
  return
}
