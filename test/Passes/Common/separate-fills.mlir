// RUN: cg-opt %s --cg-separate-fills | FileCheck %s

// CHECK: %[[HOST:.*]] = linalg.fill
// CHECK: gpu.launch
// CHECK: %[[FIRST:.*]] = linalg.fill
// CHECK: %[[SECOND:.*]] = linalg.fill
// CHECK-NOT: linalg.fill
// CHECK-DAG: materialize_in_destination %[[FIRST]] in
// CHECK-DAG: materialize_in_destination %[[SECOND]] in
// CHECK: return %[[HOST]], %[[HOST]]
func.func @twice(%x: f32, %a: memref<4xf32>, %b: memref<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %c1 = arith.constant 1 : index
  %empty = tensor.empty() : tensor<4xf32>
  %host = linalg.fill ins(%x : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %fill = linalg.fill ins(%x : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
    bufferization.materialize_in_destination %fill in writable %a : (tensor<4xf32>, memref<4xf32>) -> ()
    bufferization.materialize_in_destination %fill in writable %b : (tensor<4xf32>, memref<4xf32>) -> ()
    gpu.terminator
  }
  return %host, %host : tensor<4xf32>, tensor<4xf32>
}
