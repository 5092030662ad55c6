// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'func.func(cg-pack-shared-memory)' | FileCheck %s

// CHECK: dynamic_shared_memory_size %c192_i32
// CHECK: %[[ALL:.+]] = gpu.dynamic_shared_memory
// CHECK: memref.view %[[ALL]][%c0][] {{.*}} to memref<5xf32, #gpu.address_space<workgroup>>
// CHECK: memref.view %[[ALL]][%c128][] {{.*}} to memref<4x8xf16, #gpu.address_space<workgroup>>
// CHECK-NOT: dealloc
func.func @main() {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %a = memref.alloc() : memref<5xf32, #gpu.address_space<workgroup>>
    %b = memref.alloc() : memref<4x8xf16, 3>
    memref.dealloc %b : memref<4x8xf16, 3>
    gpu.terminator
  }
  return
}
