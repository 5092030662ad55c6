// RUN: cg-opt %s --split-input-file --mlir-print-local-scope -p 'cg-cuda{arch=sm_90}' \
// RUN:   --stop-after=cg-bufferize-host | FileCheck %s

// CHECK-LABEL: func.func @results_and_arguments
// CHECK-SAME: memref<8xf32> {cg.access = #cg.access<read>}) -> (memref<8xf32>, memref<8xf32>)
// CHECK: %[[NEGATED:.+]] = memref.alloc
// CHECK: call @{{.*}}(%arg0, %[[NEGATED]])
// CHECK: memref.copy %arg0, %[[OWNED:.+]] :
// CHECK: return %[[NEGATED]], %[[OWNED]]
// CHECK: func.func private {{.*}}#cg.access<read>{{.*}}#cg.access<write>
// CHECK: gpu.launch
// CHECK: bufferization.to_tensor %arg0
// CHECK: bufferization.materialize_in_destination {{.*}} %arg1
func.func @results_and_arguments(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %r = arith.negf %x : tensor<8xf32>
  return %r, %x : tensor<8xf32>, tensor<8xf32>
}

// -----

// CHECK-LABEL: func.func @swap
// CHECK: memref.copy %arg1, %[[SAVED:.+]] :
// CHECK: memref.copy %arg0, %arg1
// CHECK: memref.copy %[[SAVED]], %arg0
func.func @swap(%a: memref<8xf32>, %b: memref<8xf32>) {
  %x = bufferization.to_tensor %a restrict : memref<8xf32> to tensor<8xf32>
  %y = bufferization.to_tensor %b restrict : memref<8xf32> to tensor<8xf32>
  bufferization.materialize_in_destination %x in writable %b : (tensor<8xf32>, memref<8xf32>) -> ()
  bufferization.materialize_in_destination %y in writable %a : (tensor<8xf32>, memref<8xf32>) -> ()
  return
}
