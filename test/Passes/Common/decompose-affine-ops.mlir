// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'func.func(cg-decompose-affine-ops,loop-invariant-code-motion)' | FileCheck %s

// CHECK: %[[OUTER:.+]] = affine.apply affine_map<()[s0] -> (s0 * 4)>
// CHECK: scf.for %[[I:.+]] =
// CHECK: %[[INNER:.+]] = affine.apply affine_map<()[s0] -> (s0 * 128)>()[%[[I]]]
// CHECK: %[[BASE:.+]] = arith.addi %[[OUTER]], %[[INNER]]
// CHECK: %[[AT:.+]] = arith.addi %[[BASE]], %c3
// CHECK: memref.store %arg2, %arg0[%[[AT]]]
func.func @main(%m: memref<?xf32>, %n: index, %v: f32) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    scf.for %i = %c1 to %n step %c1 {
      %at = affine.apply affine_map<()[s0, s1] -> ((s0 * 32 + s1) * 4 + 3)>()[%i, %tx]
      memref.store %v, %m[%at] : memref<?xf32>
    }
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @guards_invariant_divisor
// CHECK-SAME: %[[X:[^:]+]]: index, %[[N:[^:]+]]: index
// CHECK: %[[SAFE:.+]] = arith.maxui %[[N]], %c1
// CHECK: arith.remui %[[X]], %[[SAFE]]
// CHECK: scf.for %[[I:[^ ]+]] =
// CHECK: arith.remui %[[I]], %[[N]]
func.func @guards_invariant_divisor(%x: index, %n: index, %out: memref<?xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.for %i = %c0 to %n step %c1 {
      %invariant = arith.remui %x, %n : index
      %varying = arith.remui %i, %n : index
      memref.store %invariant, %out[%varying] : memref<?xindex>
    }
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @guards_affine_divisors
// CHECK-SAME: %[[X:[^:]+]]: index, %[[N:[^:]+]]: index
// CHECK: %[[FIRST:.+]] = arith.maxui %[[N]], %c1
// CHECK: affine.apply affine_map<()[s0, s1] -> (s0 mod s1)>()[%[[X]], %[[FIRST]]]
// CHECK: %[[SECOND:.+]] = arith.maxui %[[N]], %c1
// CHECK: affine.min affine_map<()[s0, s1, s2] -> (s0 ceildiv s2, 5)>()[%[[X]], %[[N]], %[[SECOND]]]
// CHECK: %[[THIRD:.+]] = arith.maxui %[[N]], %c1
// CHECK: affine.delinearize_index %[[X]] into (%[[THIRD]])
// CHECK: scf.for %[[I:[^ ]+]] =
// CHECK: affine.apply {{.+}} floordiv {{.+}}%[[I]], %[[N]]]
func.func @guards_affine_divisors(%x: index, %n: index, %out: memref<?x?x?xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.for %i = %c0 to %n step %c1 {
      %rest = affine.apply affine_map<()[x, n] -> (x mod n)>()[%x, %n]
      %least = affine.min affine_map<()[x, n] -> (x ceildiv n, 5)>()[%x, %n]
      %parts:2 = affine.delinearize_index %x into (%n) : index, index
      %varying = affine.apply affine_map<()[i, n] -> (i floordiv n)>()[%i, %n]
      memref.store %rest, %out[%least, %parts#0, %varying] : memref<?x?x?xindex>
    }
    gpu.terminator
  }
  return
}
