// RUN: cg-opt %s --split-input-file --verify-diagnostics \
// RUN:   -p 'builtin.module(cg-set-target{arch=sm_90},func.func(cg-distribute-to-threads))'

func.func @unknown_op(%m: memref<64xf32>, %v: f32) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %all = vector.broadcast %v : f32 to vector<32xf32>
    // expected-error @below {{'vector.interleave' op cannot be distributed to threads}}
    %both = vector.interleave %all, %all : vector<32xf32> -> vector<64xf32>
    vector.transfer_write %both, %m[%bx] : vector<64xf32>, memref<64xf32>
    gpu.terminator
  } {cg.strategy = #cg.strategy<elementwise, tile = [], threads = 32>}
  return
}
