// RUN: cg-opt %s --split-input-file --mlir-print-local-scope -p 'cg-cuda{arch=sm_90}' \
// RUN:   --stop-after=cg-forward-destinations | FileCheck %s

// CHECK-LABEL: func.func @in_place
// CHECK-NEXT: call @{{.*}}(%arg0)
// CHECK-NEXT: return
// CHECK: func.func private {{.*}}#cg.access<read_write>
func.func @in_place(%m: memref<8x8xf32>) {
  %t = bufferization.to_tensor %m restrict : memref<8x8xf32> to tensor<8x8xf32>
  %r = arith.negf %t : tensor<8x8xf32>
  bufferization.materialize_in_destination %r in writable %m : (tensor<8x8xf32>, memref<8x8xf32>) -> ()
  return
}

// -----

// Other threads would overwrite what this one has yet to read.
// CHECK-LABEL: func.func @transposed
// CHECK: call @{{.*}}(%arg0, %[[TEMPORARY:[a-z]+]])
// CHECK-NEXT: memref.copy %[[TEMPORARY]], %arg0
func.func @transposed(%m: memref<8x8xf32>) {
  %t = bufferization.to_tensor %m restrict : memref<8x8xf32> to tensor<8x8xf32>
  %r = linalg.transpose ins(%t : tensor<8x8xf32>) outs(%t : tensor<8x8xf32>) permutation = [1, 0]
  bufferization.materialize_in_destination %r in writable %m : (tensor<8x8xf32>, memref<8x8xf32>) -> ()
  return
}
