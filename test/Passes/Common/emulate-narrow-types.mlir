// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'gpu.module(cg-emulate-narrow-types)' | FileCheck %s

// CHECK: %[[BYTE:.+]] = llvm.load %{{.+}} : !llvm.ptr -> i8
// CHECK: arith.shrui %[[BYTE]]
// CHECK: memref.store %{{.+}}, %alloca
// CHECK: llvm.atomicrmw _and
// CHECK: llvm.atomicrmw _or
gpu.module @kernels {
  gpu.func @main(%m: memref<64xi4>, %i: index) kernel {
    %own = memref.alloca() : memref<64xi4>
    %v = memref.load %m[%i] : memref<64xi4>
    memref.store %v, %own[%i] : memref<64xi4>
    memref.store %v, %m[%i] : memref<64xi4>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @attributions
// CHECK-NOT: llvm.
gpu.module @kernels {
  gpu.func @attributions(%i: index) workgroup(%tile: memref<64xi4, 3>) private(%own: memref<64xi4>) kernel {
    %v = memref.load %tile[%i] : memref<64xi4, 3>
    memref.store %v, %own[%i] : memref<64xi4>
    gpu.return
  }
}
