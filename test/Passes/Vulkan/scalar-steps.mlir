// DEFINE: %{run} = cg-opt %s -p 'cg-set-target{arch=generic},gpu.module(cg-vulkan-expand-atomics, \
// DEFINE:   cg-vulkan-scalarize-vectors,cg-vulkan-emulate-narrow-arithmetic,cg-vulkan-expand-math,cg-vulkan-emulate-i64)'
// RUN: %{run} | FileCheck %s

gpu.module @kernels {
  // CHECK-LABEL: @loop_over_halves
  // CHECK: %[[PARTS:.*]]:2 = vector.to_elements
  // CHECK: %[[SUMS:.*]]:2 = scf.for {{.*}} = %[[PARTS]]#0, {{.*}} = %[[PARTS]]#1) -> (f16, f16)
  // CHECK:   %[[SUM:.*]] = arith.addf %{{.*}} : f32
  // CHECK:   arith.truncf %[[SUM]] : f32 to f16
  // CHECK: %[[WHOLE:.*]] = vector.from_elements %[[SUMS]]#0, %[[SUMS]]#1
  // CHECK: vector.store %[[WHOLE]]
  gpu.func @loop_over_halves(%buffer: memref<2xf16>, %n: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %first = vector.load %buffer[%c0] : memref<2xf16>, vector<2xf16>
    %last = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %first) -> vector<2xf16> {
      %next = arith.addf %sum, %first : vector<2xf16>
      scf.yield %next : vector<2xf16>
    }
    vector.store %last, %buffer[%c0] : memref<2xf16>, vector<2xf16>
    gpu.return
  }

  // CHECK-LABEL: @unsigned_bytes
  // CHECK: arith.extui %arg1 : i8 to i32
  // CHECK: %[[QUOTIENT:.*]] = arith.divui %{{.*}} : i32
  // CHECK: arith.trunci %[[QUOTIENT]] : i32 to i8
  gpu.func @unsigned_bytes(%out: memref<i8>, %a: i8, %b: i8) kernel {
    %quotient = arith.divui %a, %b : i8
    memref.store %quotient, %out[] : memref<i8>
    gpu.return
  }

  // CHECK-LABEL: @atomic_error_function
  // CHECK-NOT: math.erf
  // CHECK: memref.generic_atomic_rmw
  // CHECK:   arith.addf
  gpu.func @atomic_error_function(%out: memref<f32>, %x: f32) kernel {
    %y = math.erf %x : f32
    %old = memref.atomic_rmw addf %y, %out[] : (f32, memref<f32>) -> f32
    gpu.return
  }

  // CHECK-LABEL: @wide_sum
  // CHECK: vector.bitcast %{{.*}} : vector<1xi64> to vector<2xi32>
  // CHECK: arith.addui_extended
  gpu.func @wide_sum(%out: memref<i64>, %a: i64, %b: i64) kernel {
    %sum = arith.addi %a, %b : i64
    memref.store %sum, %out[] : memref<i64>
    gpu.return
  }
}
