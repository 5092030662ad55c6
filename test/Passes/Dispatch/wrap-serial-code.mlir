// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'func.func(cg-wrap-serial-code)' | FileCheck %s

// CHECK-LABEL: func.func @scalar_result({{.*}}) -> memref<f32>
// CHECK: %[[INDEX:.+]] = arith.addi
// CHECK: %[[SLOT:.+]] = memref.alloc
// CHECK: gpu.launch
// CHECK-NEXT: memref.load %arg0[%[[INDEX]]]
// CHECK-NEXT: %[[ROOT:.+]] = math.sqrt
// CHECK-NEXT: memref.store %[[ROOT]], %[[SLOT]][]
// CHECK: return %[[SLOT]]
func.func @scalar_result(%m: memref<8xf32>, %i: index) -> f32 {
  %j = arith.addi %i, %i : index
  %x = memref.load %m[%j] : memref<8xf32>
  %y = math.sqrt %x : f32
  return %y : f32
}
