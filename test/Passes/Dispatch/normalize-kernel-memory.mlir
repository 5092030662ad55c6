// RUN: cg-opt %s -p 'func.func(cg-normalize-kernel-memory)' | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK: %[[TABLE:.+]] = memref.get_global @table
// CHECK-NEXT: gpu.launch
// CHECK-NOT: workgroup(
// CHECK-DAG: %[[OWN:.+]] = memref.alloc() : memref<8xf32, 3>
// CHECK-DAG: %[[GLOBAL:.+]] = memref.alloc() : memref<4xf32, 3>
// CHECK: memref.load %[[TABLE]]
// CHECK: memref.store {{.*}}, %[[OWN]]
// CHECK: memref.store {{.*}}, %[[GLOBAL]]
memref.global "private" constant @table : memref<f32> = dense<2.0>
memref.global "private" @tile : memref<4xf32, 3> = uninitialized
func.func @main(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
      threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) workgroup(%own: memref<8xf32, 3>) {
    %table = memref.get_global @table : memref<f32>
    %tile = memref.get_global @tile : memref<4xf32, 3>
    %v = memref.load %table[] : memref<f32>
    memref.store %v, %own[%tx] : memref<8xf32, 3>
    memref.store %v, %tile[%tx] : memref<4xf32, 3>
    gpu.terminator
  }
  return
}
