// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'func.func(cg-expand-copies)' | FileCheck %s

// CHECK: gpu.launch
// CHECK-NEXT: linalg.copy ins(%arg0 : memref<4xf32>) outs(%arg1
// CHECK-NEXT: gpu.terminator
func.func @main(%a: memref<4xf32>, %b: memref<4xf32>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    memref.copy %a, %b : memref<4xf32> to memref<4xf32>
    memref.copy %b, %b : memref<4xf32> to memref<4xf32>
    gpu.terminator
  }
  return
}
