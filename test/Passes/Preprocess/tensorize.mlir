// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'func.func(cg-tensorize)' | FileCheck %s

// CHECK-LABEL: @separate_buffers
// CHECK: %[[IN:.+]] = bufferization.to_tensor %arg0
// CHECK: %[[OUT:.+]] = linalg.generic {{.*}} ins(%[[IN]] : tensor<4x4xf32>)
// CHECK: bufferization.materialize_in_destination %[[OUT]] in writable %arg1
func.func @separate_buffers(%a: memref<4x4xf32>, %b: memref<4x4xf32>) {
  linalg.transpose ins(%a : memref<4x4xf32>) outs(%b : memref<4x4xf32>) permutation = [1, 0]
  return
}

// Later iterations read what earlier ones wrote.
// CHECK-LABEL: @onto_itself
// CHECK-NEXT: linalg.transpose ins(%arg0 : memref
func.func @onto_itself(%a: memref<4x4xf32>) {
  linalg.transpose ins(%a : memref<4x4xf32>) outs(%a : memref<4x4xf32>) permutation = [1, 0]
  return
}
