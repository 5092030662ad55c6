// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'func.func(cg-pad-shared-memory{padding-bytes=32})' | FileCheck %s

// CHECK-LABEL: @planned
// CHECK: memref.alloc() : memref<16x80xf16
func.func @planned(%row: index, %v: vector<8xf16>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %c0 = arith.constant 0 : index
    %tile = memref.alloc() : memref<16x64xf16, #gpu.address_space<workgroup>>
    vector.store %v, %tile[%row, %c0] : memref<16x64xf16, #gpu.address_space<workgroup>>, vector<8xf16>
    gpu.terminator
  } {cg.strategy = #cg.strategy<register_tiled, tile = [], threads = 32>}
  return
}

// CHECK-LABEL: @hand_written
// CHECK: memref.alloc() : memref<16x64xf16
func.func @hand_written(%row: index, %v: vector<8xf16>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %c0 = arith.constant 0 : index
    %tile = memref.alloc() : memref<16x64xf16, #gpu.address_space<workgroup>>
    vector.store %v, %tile[%row, %c0] : memref<16x64xf16, #gpu.address_space<workgroup>>, vector<8xf16>
    gpu.terminator
  }
  return
}
