// RUN: cg-opt %s -p 'cg-vulkan-mark-sizes,gpu.module(cg-vulkan-narrow-indices)' | FileCheck %s

// Kernels of static shapes need nothing of 64 bits.
// RUN: for example in matmul attention pooling; do \
// RUN:   cg-opt %{examples}/$example.mlir -p 'cg-vulkan{arch=nvidia}' --stop-after=cg-vulkan-convert-to-spirv \
// RUN:   | FileCheck %s --check-prefix=STATIC --implicit-check-not=Int64 || exit 1; done
// STATIC: spirv.module

module attributes {gpu.container_module} {
  gpu.module @kernels {
    // CHECK: gpu.func @kernel(%{{.*}}, %[[SIZE:[^:]*]]: index {llvm.range = #llvm.constant_range<i64, 0, 2147483648>}, %[[ANY:[^:]*]]: index)
    gpu.func @kernel(%out: memref<64xindex>, %size: index, %any: index) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      %thread = gpu.thread_id x
      %step = arith.constant 32 : index
      // The counter passes 2^31 when the loop ends.
      // CHECK: scf.for unsigned {{.*}} : i32
      scf.for %i = %thread to %size step %step {
        // CHECK: arith.divui %{{.*}} : i32
        %part = arith.divsi %i, %size : index
        // CHECK: %[[SQUARE:.*]] = arith.muli %{{.*}} : index
        %square = arith.muli %i, %i : index
        // An address takes the low half of what may not fit.
        // CHECK: %[[SUM:.*]] = arith.addi %{{.*}} : i32
        // CHECK: %[[AT:.*]] = arith.index_cast %[[SUM]] : i32 to index
        // CHECK: memref.store %[[SQUARE]], %{{.*}}[%[[AT]]]
        %at = arith.addi %part, %any : index
        memref.store %square, %out[%at] : memref<64xindex>
      }
      // CHECK: scf.for %[[J:.*]] = %{{.*}} to %[[ANY]] step %{{[^ ]*}} {
      scf.for %j = %thread to %any step %step {
        memref.store %j, %out[%thread] : memref<64xindex>
      }
      gpu.return
    }
  }

  func.func @main(%out: memref<64xindex>, %other: memref<?xi8>, %any: index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %size = memref.dim %other, %c0 : memref<?xi8>
    gpu.launch_func @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%out : memref<64xindex>, %size : index, %any : index)
    return
  }
}
