// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'func.func(cg-lower-masked-accesses)' | FileCheck %s

// CHECK-LABEL: @all_or_nothing
// CHECK: scf.if
// CHECK-NEXT: vector.store {{.*}} {alignment = 16 : i64}
// CHECK-NOT: memref.store
func.func @all_or_nothing(%m: memref<?xf32>, %n: index, %v: vector<4xf32>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %count = affine.apply affine_map<()[s0] -> (s0 * 4)>()[%n]
    %mask = vector.create_mask %count : vector<4xi1>
    vector.maskedstore %m[%tx], %mask, %v {alignment = 16} : memref<?xf32>, vector<4xi1>, vector<4xf32>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @ragged_end
// CHECK: vector.store
// CHECK: else
// CHECK-COUNT-4: memref.store
func.func @ragged_end(%m: memref<?xf32>, %n: index, %v: vector<4xf32>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %count = affine.apply affine_map<()[s0] -> (s0 * 3)>()[%n]
    %mask = vector.create_mask %count : vector<4xi1>
    vector.maskedstore %m[%tx], %mask, %v {alignment = 16} : memref<?xf32>, vector<4xi1>, vector<4xf32>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @unaligned
// CHECK-NOT: vector.store
// CHECK-COUNT-4: memref.store
func.func @unaligned(%m: memref<?xf32>, %n: index, %v: vector<4xf32>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %count = affine.apply affine_map<()[s0] -> (s0 * 3)>()[%n]
    %mask = vector.create_mask %count : vector<4xi1>
    vector.maskedstore %m[%tx], %mask, %v {alignment = 4} : memref<?xf32>, vector<4xi1>, vector<4xf32>
    gpu.terminator
  }
  return
}

// A vector packs its bits, where memory gives each a byte.
// CHECK-LABEL: @booleans
// CHECK-COUNT-2: memref.store
func.func @booleans(%m: memref<?xi1>, %v: vector<2xi1>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    vector.store %v, %m[%tx] : memref<?xi1>, vector<2xi1>
    gpu.terminator
  }
  return
}
