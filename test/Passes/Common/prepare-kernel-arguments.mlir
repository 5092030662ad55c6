// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'func.func(cg-prepare-kernel-arguments),gpu-kernel-outlining' | FileCheck %s

// CHECK: gpu.func @_3d_conv_v2(%{{.+}}: memref<f32>, %{{.+}}: index, %{{.+}}: memref<4xf32>) kernel
// CHECK: memref.reinterpret_cast {{.*}} to memref<?x4xf32>
func.func @"3d.conv$v2"(%dynamic: memref<?x4xf32>, %static: memref<4xf32>) {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %v = memref.load %dynamic[%tx, %c1] : memref<?x4xf32>
    memref.store %v, %static[%tx] : memref<4xf32>
    gpu.terminator
  }
  return
}
