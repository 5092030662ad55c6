// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'cg-outline-copies' | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK-NEXT: call @main_copy_0_D(%arg0, %arg1)
// CHECK: func.func private @main_copy_0
// CHECK: gpu.launch
// CHECK: linalg.generic
func.func @main(%from: memref<?xf32, strided<[2]>>, %to: memref<?xf32>) {
  memref.copy %from, %to : memref<?xf32, strided<[2]>> to memref<?xf32>
  return
}
