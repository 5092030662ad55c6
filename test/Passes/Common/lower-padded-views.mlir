// RUN: cg-opt %s --cg-lower-padded-views --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: #[[ROW:.*]] = affine_map<()[s0] -> (s0 * 2 - 1)>
// CHECK-LABEL: func @through_subview
// CHECK-SAME: (%[[IMAGE:.*]]: memref<4x8xf16>, %[[I:.*]]: index, %[[J:.*]]: index)
// CHECK-NOT: cg.padded_view
// CHECK: %[[AT:.*]] = affine.apply #[[ROW]]()[%[[I]]]
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %[[AT]], %c4
// CHECK: %[[COUNT:.*]] = arith.select %[[INSIDE]], %c2, %c0
// CHECK: %[[MASK:.*]] = vector.create_mask %[[COUNT]]
// CHECK: vector.maskedload %[[IMAGE]][%[[AT]], %{{.*}}], %[[MASK]]
func.func @through_subview(%image: memref<4x8xf16>, %i: index, %j: index) -> vector<2xf16> {
  %view = cg.padded_view %image low [3, 0] : memref<4x8xf16> to memref<9x8xf16>
  %part = memref.subview %view[2, 0] [3, 8] [2, 1] : memref<9x8xf16> to memref<3x8xf16, strided<[16, 1], offset: 16>>
  %row = vector.load %part[%i, %j] : memref<3x8xf16, strided<[16, 1], offset: 16>>, vector<2xf16>
  return %row : vector<2xf16>
}

// -----

// In the border, the lanes of the mask are zero and the others are passed through.
// CHECK-LABEL: func @any_mask
// CHECK-SAME: %[[MASK:[^:]*]]: vector<2xi1>, %[[REST:[^:]*]]: vector<2xf16>)
// CHECK: %[[BOTH:.*]] = arith.andi %{{.*}}, %[[MASK]]
// CHECK: %[[ABSENT:.*]] = arith.select %[[MASK]], %cst, %[[REST]]
// CHECK: vector.maskedload %{{.*}}, %[[BOTH]], %[[ABSENT]]
func.func @any_mask(%image: memref<4x8xf16>, %i: index, %mask: vector<2xi1>, %rest: vector<2xf16>) -> vector<2xf16> {
  %view = cg.padded_view %image low [1, 0] : memref<4x8xf16> to memref<6x8xf16>
  %row = vector.maskedload %view[%i, %i], %mask, %rest : memref<6x8xf16>, vector<2xi1>, vector<2xf16> into vector<2xf16>
  return %row : vector<2xf16>
}

// -----

func.func @stored(%image: memref<4x8xf16>, %i: index, %x: f16) {
  %view = cg.padded_view %image low [1, 0] : memref<4x8xf16> to memref<6x8xf16>
  // expected-error@+1 {{uses a padded view, which only loads within a row may}}
  memref.store %x, %view[%i, %i] : memref<6x8xf16>
  return
}

// -----

func.func @too_small(%image: memref<4x8xf16>) {
  // expected-error@+1 {{needs a result that holds the source at `low`}}
  %view = cg.padded_view %image low [3, 0] : memref<4x8xf16> to memref<6x8xf16>
  return
}

// -----

func.func @longer_rows(%image: memref<4x8xf16>) {
  // expected-error@+1 {{needs a last dimension without a border}}
  %view = cg.padded_view %image low [0, 1] : memref<4x8xf16> to memref<4x10xf16>
  return
}
