// The size of the workgroup is known only when the kernel runs. The expansion is free of
// races, in a loop too, and both LLVM backends take it.
// RUN: cg-opt %s -p 'cg-set-target{arch=sm_80},cg-expand-unsupported-ops' -o %t.mlir
// RUN: FileCheck %s --input-file=%t.mlir --implicit-check-not=all_reduce
// RUN: for n in 1 37 100; do cg-opt %t.mlir --interpret --input=${n}xi32=2 --input=${n}xi32=0 \
// RUN:   --expected-output=_ --expected-output=${n}xi32=$((2 * n * n + n - 1)) || exit 1; done
// RUN: cg-opt %s -p cg-cuda --emit=ptx | FileCheck %s --check-prefix=PTX
// RUN: cg-opt %s -p cg-rocm --emit=amdgcn | FileCheck %s --check-prefix=AMD

// CHECK: workgroup(%{{[^,]+}} : memref<1024xi32, #gpu.address_space<workgroup>>) kernel
// PTX: bar.sync
// AMD: s_barrier
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @reduce(%in: memref<?xi32>, %out: memref<?xi32>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %id = gpu.thread_id x
      %mine = memref.load %in[%id] : memref<?xi32>
      %sum = scf.for %i = %c0 to %c2 step %c1 iter_args(%value = %mine) -> i32 {
        %next = gpu.all_reduce add %value uniform {} : (i32) -> i32
        scf.yield %next : i32
      }
      %number = arith.index_cast %id : index to i32
      %last = gpu.all_reduce %number uniform {
      ^bb0(%a: i32, %b: i32):
        %less = arith.cmpi slt, %a, %b : i32
        cf.cond_br %less, ^second, ^first
      ^first:
        gpu.yield %a : i32
      ^second:
        gpu.yield %b : i32
      } : (i32) -> i32
      %total = arith.addi %sum, %last : i32
      memref.store %total, %out[%id] : memref<?xi32>
      gpu.return
    }
  }
  func.func @main(%in: memref<?xi32>, %out: memref<?xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %threads = memref.dim %in, %c0 : memref<?xi32>
    gpu.launch_func @kernels::@reduce blocks in (%c1, %c1, %c1) threads in (%threads, %c1, %c1)
        args(%in : memref<?xi32>, %out : memref<?xi32>)
    return
  }
}
