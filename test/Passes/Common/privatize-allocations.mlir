// RUN: cg-opt %s --split-input-file --mlir-print-local-scope --verify-diagnostics \
// RUN:   -p 'builtin.module(func.func(cg-privatize-allocations))' | FileCheck %s

// CHECK-LABEL: @bounded
// CHECK: %[[ARRAY:.+]] = memref.alloca() : memref<4x2xf32>
// CHECK: memref.reinterpret_cast %[[ARRAY]] {{.*}} to memref<?x2xf32>
// CHECK-NOT: memref.dealloc
func.func @bounded(%n: index, %v: f32) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %rows = affine.min affine_map<()[s0] -> (s0, 4)>()[%n]
    %t = memref.alloc(%rows) : memref<?x2xf32>
    memref.store %v, %t[%bx, %bx] : memref<?x2xf32>
    memref.dealloc %t : memref<?x2xf32>
    gpu.terminator
  }
  return
}

// -----

// CHECK-LABEL: @single_thread
// CHECK: memref.alloc(%arg0)
// CHECK-NEXT: gpu.launch
func.func @single_thread(%n: index) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %t = memref.alloc(%n) : memref<?xf32>
    gpu.terminator
  }
  return
}

// -----

// CHECK-LABEL: @empty
// CHECK-DAG: memref.alloca() : memref<0x0xf32>
// CHECK-DAG: memref.alloca() : memref<0x0xi64>
// CHECK-NOT: memref.alloc(
func.func @empty(%n: index) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %by_type = memref.alloc(%n) : memref<0x?xf32>
    %none = affine.min affine_map<()[s0] -> (s0, 0)>()[%n]
    %by_bound = memref.alloc(%n, %none) : memref<?x?xi64>
    gpu.terminator
  }
  return
}

// -----

func.func @unbounded(%n: index) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    // expected-error @below {{a temporary of type 'memref<?xf32>' has no bound on its size}}
    %t = memref.alloc(%n) : memref<?xf32>
    gpu.terminator
  }
  return
}
