// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'gpu-kernel-outlining,cg-mark-noalias' | FileCheck %s

// CHECK: gpu.func @adjacent_kernel(%arg0: memref<8xf32> {llvm.noalias}, %arg1: memref<8xf32> {llvm.noalias})
func.func @adjacent(%a: memref<8xf32>, %b: memref<8xf32>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 8 : index
  %c0 = arith.constant 0 : index
  %offset = arith.constant 32 : index
  cg.binding %a set(0) binding(0) offset(%c0) alignment(4) : memref<8xf32>
  cg.binding %b set(0) binding(0) offset(%offset) alignment(4) : memref<8xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %v = memref.load %a[%tx] : memref<8xf32>
    memref.store %v, %b[%tx] : memref<8xf32>
    gpu.terminator
  }
  return
}

// CHECK: gpu.func @overlapping_kernel(%arg0: memref<8xf32>, %arg1: memref<8xf32>)
func.func @overlapping(%a: memref<8xf32>, %b: memref<8xf32>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 8 : index
  %c0 = arith.constant 0 : index
  %offset = arith.constant 28 : index
  cg.binding %a set(0) binding(0) offset(%c0) alignment(4) : memref<8xf32>
  cg.binding %b set(0) binding(0) offset(%offset) alignment(4) : memref<8xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %v = memref.load %a[%tx] : memref<8xf32>
    memref.store %v, %b[%tx] : memref<8xf32>
    gpu.terminator
  }
  return
}
