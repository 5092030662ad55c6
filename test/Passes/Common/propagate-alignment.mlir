// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'cg-propagate-alignment' | FileCheck %s

// CHECK-LABEL: @large_offset
// CHECK: {alignment = 16 : i64}
func.func @large_offset(%m: memref<4096xf16>, %v: vector<8xf16>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  %offset = arith.constant 129181200 : index
  cg.binding %m set(0) binding(0) offset(%offset) alignment(64) : memref<4096xf16>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %at = affine.apply affine_map<()[s0] -> (s0 * 8)>()[%tx]
    vector.store %v, %m[%at] : memref<4096xf16>, vector<8xf16>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @odd_offset
// CHECK: {alignment = 4 : i64}
func.func @odd_offset(%m: memref<4096xf16>, %v: vector<8xf16>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  %offset = arith.constant 68 : index
  cg.binding %m set(0) binding(0) offset(%offset) alignment(64) : memref<4096xf16>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %at = affine.apply affine_map<()[s0] -> (s0 * 8)>()[%tx]
    vector.store %v, %m[%at] : memref<4096xf16>, vector<8xf16>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @odd_stride
// CHECK: {alignment = 8 : i64}
func.func @odd_stride(%m: memref<4096xf16>, %v: vector<8xf16>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  %offset = arith.constant 0 : index
  cg.binding %m set(0) binding(0) offset(%offset) alignment(64) : memref<4096xf16>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %at = affine.apply affine_map<()[s0] -> (s0 * 12)>()[%tx]
    vector.store %v, %m[%at] : memref<4096xf16>, vector<8xf16>
    gpu.terminator
  }
  return
}

// Eight of these take four bytes, not eight.
// CHECK-LABEL: @nibbles
// CHECK-NOT: {alignment
func.func @nibbles(%m: memref<4096xi4>, %v: vector<8xi4>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  %offset = arith.constant 0 : index
  cg.binding %m set(0) binding(0) offset(%offset) alignment(64) : memref<4096xi4>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %at = affine.apply affine_map<()[s0] -> (s0 * 8)>()[%tx]
    vector.store %v, %m[%at] : memref<4096xi4>, vector<8xi4>
    gpu.terminator
  }
  return
}
