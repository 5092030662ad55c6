// The end of a mask keeps its 64 bits.
// RUN: for pipeline in cg-cuda cg-rocm; do \
// RUN:   cg-opt %s -p $pipeline --stop-after=reconcile-unrealized-casts | FileCheck %s || exit 1; done
// CHECK-NOT: llvm.trunc
// CHECK: llvm.icmp {{.*}} : vector<4xi64>

func.func @main(%end: index, %out: memref<4xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %mask = vector.create_mask %end : vector<4xi1>
    %bytes = arith.extui %mask : vector<4xi1> to vector<4xi8>
    vector.store %bytes, %out[%c0] : memref<4xi8>, vector<4xi8>
    gpu.terminator
  }
  return
}
