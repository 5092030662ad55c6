// RUN: cg-opt %s -p 'cg-set-target{arch=generic},func.func(cg-fold-grid)' | FileCheck %s
// RUN: cg-opt %s -p 'cg-set-target{arch=sm_80},func.func(cg-fold-grid)' | not grep arith.muli
// RUN: cg-opt %s -p 'cg-set-target{arch=gfx942},func.func(cg-fold-grid)' | FileCheck %s --check-prefix=AMD

// CHECK-LABEL: @even
// CHECK: gpu.launch blocks(%[[X:.*]], %[[Y:.*]], %{{.*}}) in (%[[COLUMNS:.*]] = %c50000, %{{.*}} = %c2,
// CHECK-NEXT: %[[START:.*]] = arith.muli %[[Y]], %[[COLUMNS]]
// CHECK-NEXT: %[[ID:.*]] = arith.addi %[[START]], %[[X]]
// CHECK-NEXT: memref.store %c100000, %arg0[%[[ID]]]
func.func @even(%out: memref<?xindex>) {
  %c1 = arith.constant 1 : index
  %count = arith.constant 100000 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %count, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %gx, %out[%bx] : memref<?xindex>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @dynamic
// CHECK: %[[INSIDE:.*]] = arith.cmpi slt, %{{.*}}, %arg1
// CHECK-NEXT: scf.if %[[INSIDE]]
// CHECK-NEXT: memref.store
func.func @dynamic(%out: memref<?xindex>, %count: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %count, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %gx, %out[%bx] : memref<?xindex>
    gpu.terminator
  }
  return
}

// AMD-LABEL: @many_threads
// AMD: gpu.launch blocks({{.*}}) in (%{{.*}} = %c8388608, %{{.*}} = %c2,
func.func @many_threads(%out: memref<?xindex>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 256 : index
  %count = arith.constant 16777216 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %count, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    memref.store %tx, %out[%bx] : memref<?xindex>
    gpu.terminator
  }
  return
}
