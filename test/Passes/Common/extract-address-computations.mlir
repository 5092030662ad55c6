// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'func.func(cg-extract-address-computations)' | FileCheck %s

// CHECK-LABEL: @through_subview
// CHECK: %[[FLAT:.+]] = memref.reinterpret_cast %arg0 {{.*}} to memref<2000xf32>
// CHECK: %[[AT:.+]] = affine.apply affine_map<()[s0, s1] -> (s0 * 3 + s1 * 100 + 7)>
// CHECK: memref.store %arg2, %[[FLAT]][%[[AT]]]
func.func @through_subview(%m: memref<20x100xf32>, %row: index, %v: f32) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %part = memref.subview %m[%row, 7] [1, 30] [1, 3] : memref<20x100xf32> to memref<30xf32, strided<[3], offset: ?>>
    memref.store %v, %part[%tx] : memref<30xf32, strided<[3], offset: ?>>
    gpu.terminator
  }
  return
}

// The static factor of a dynamic stride stays visible.
// CHECK-LABEL: @dynamic_stride
// CHECK: memref.dim
// CHECK: affine.apply affine_map<()[s0, s1] -> (s0 * (s1 * 8))>
func.func @dynamic_stride(%m: memref<4x?x8xf32>, %v: f32) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %c0 = arith.constant 0 : index
    memref.store %v, %m[%tx, %c0, %c0] : memref<4x?x8xf32>
    gpu.terminator
  }
  return
}
