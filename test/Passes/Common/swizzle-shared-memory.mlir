// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'func.func(cg-swizzle-shared-memory)' | FileCheck %s

// CHECK-LABEL: @rows_of_128_bytes
// CHECK: memref.alloc() : memref<1024xf16
// CHECK: %[[KEY:.+]] = affine.apply affine_map<()[s0] -> (s0 * 8 - (s0 floordiv 8) * 64)>()[%arg0]
// CHECK: arith.xori {{.*}}%[[KEY]]
func.func @rows_of_128_bytes(%row: index, %v: vector<8xf16>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %c0 = arith.constant 0 : index
    %tile = memref.alloc() : memref<16x64xf16, #gpu.address_space<workgroup>>
    vector.store %v, %tile[%row, %c0] : memref<16x64xf16, #gpu.address_space<workgroup>>, vector<8xf16>
    gpu.terminator
  } {cg.strategy = #cg.strategy<tensor_core, tile = [], threads = 32>}
  return
}

// Two rows share the banks, and so a key.
// CHECK-LABEL: @rows_of_64_bytes
// CHECK: affine_map<()[s0] -> ((s0 floordiv 2) * 8 - ((s0 floordiv 2) floordiv 4) * 32)>
func.func @rows_of_64_bytes(%row: index, %v: vector<8xf16>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %c0 = arith.constant 0 : index
    %tile = memref.alloc() : memref<16x32xf16, #gpu.address_space<workgroup>>
    vector.store %v, %tile[%row, %c0] : memref<16x32xf16, #gpu.address_space<workgroup>>, vector<8xf16>
    gpu.terminator
  } {cg.strategy = #cg.strategy<tensor_core, tile = [], threads = 32>}
  return
}

// CHECK-LABEL: @may_straddle_chunks
// CHECK: memref.alloc() : memref<16x64xf16
func.func @may_straddle_chunks(%row: index, %v: vector<8xf16>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %c0 = arith.constant 0 : index
    %tile = memref.alloc() : memref<16x64xf16, #gpu.address_space<workgroup>>
    vector.store %v, %tile[%row, %tx] : memref<16x64xf16, #gpu.address_space<workgroup>>, vector<8xf16>
    gpu.terminator
  } {cg.strategy = #cg.strategy<tensor_core, tile = [], threads = 32>}
  return
}
