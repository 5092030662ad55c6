// RUN: cg-opt %s --split-input-file --verify-diagnostics \
// RUN:   -p 'builtin.module(cg-set-target{arch=sm_89},func.func(cg-check-resource-limits))'

func.func @just_fits() {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 1024 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %all = memref.alloc() : memref<101376xi8, #gpu.address_space<workgroup>>
    gpu.terminator
  }
  return
}

// -----

func.func @too_much_shared() {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  // expected-error @below {{kernel 'too_much_shared' needs 106496 bytes of shared memory, but sm_89 has 101376}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    // expected-note @below {{65536 bytes for}}
    %a = memref.alloc() : memref<128x128xf32, #gpu.address_space<workgroup>>
    // expected-note @below {{40960 bytes for}}
    %b = memref.alloc() : memref<160x128xf16, 3>
    gpu.terminator
  }
  return
}

// -----

func.func @too_much_private() {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  // expected-error @below {{needs 800000 bytes of private memory}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    // expected-note @below {{800000 bytes for}}
    %a = memref.alloca() : memref<200000xf32>
    gpu.terminator
  }
  return
}

// -----

func.func @too_many_threads() {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 2048 : index
  // expected-error @below {{kernel 'too_many_threads' has 2048 threads along x, but sm_89 allows 1024}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    gpu.barrier
    gpu.terminator
  }
  return
}

// -----

func.func @dynamic_shared(%n: index) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    // expected-error @below {{a buffer in shared memory needs a static size}}
    %a = memref.alloc(%n) : memref<?xf32, #gpu.address_space<workgroup>>
    gpu.terminator
  }
  return
}
