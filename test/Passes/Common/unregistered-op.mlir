// An op of no known dialect passes every step until it is refused by name.
// RUN: for target in cuda rocm vulkan; do \
// RUN:   not cg-opt %s --allow-unregistered-dialect -p cg-$target 2>&1 | FileCheck %s || exit 1; done
// CHECK: error: {{.*}}'other.value'

func.func @main(%out: memref<i32>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %value = "other.value"() : () -> i32
    memref.store %value, %out[] : memref<i32>
    gpu.terminator
  }
  return
}
