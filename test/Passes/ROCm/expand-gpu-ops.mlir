// The expanded kernels give the answers of the originals. For the interpreter, the
// permutation is written as a shuffle among the active lanes.
// RUN: cg-opt %s --cg-rocm-expand-gpu-ops -o %t.rocdl
// RUN: FileCheck %s --implicit-check-not='{{gpu.shuffle|subgroup_id|num_subgroups}}' < %t.rocdl
// RUN: sed -E 's/(%[0-9]+) = rocdl.ds_bpermute (%[0-9]+), (%[a-z0-9_]+) .*/ \
// RUN:   %%four\1 = arith.constant 4 : i32 %%one\1 = arith.constant 1 : i32 \
// RUN:   %%lanes\1 = gpu.subgroup_reduce add %%one\1 : (i32) -> i32 \
// RUN:   %%lane\1 = arith.divui \2, %%four\1 : i32 \
// RUN:   \1, %%valid\1 = gpu.shuffle idx \3, %%lane\1, %%lanes\1 : i32/; s/([a-z])%([0-9])/\1\2/g' \
// RUN:   %t.rocdl > %t.mlir
// RUN: cg-opt %s --interpret --output=@%t.npy
// RUN: cg-opt %t.mlir --interpret --expected-output=@%t.npy
// CHECK: rocdl.ds_bpermute

module attributes {gpu.container_module, cg.target = #cg.target<"gfx942">} {
  gpu.module @kernels {
    gpu.func @exchange(%data: memref<5x192xi32>) kernel {
      %three = arith.constant 3 : i32
      %lanes = arith.constant 64 : i32
      %none = arith.constant -100 : i32
      %id = gpu.thread_id x
      %x = affine.load %data[0, symbol(%id)] : memref<5x192xi32>
      %up, %has_up = gpu.shuffle up %x, %three, %lanes : i32
      %down, %has_down = gpu.shuffle down %x, %three, %lanes : i32
      %third, %always = gpu.shuffle idx %x, %three, %lanes : i32
      %above = arith.select %has_up, %up, %none : i32
      %below = arith.select %has_down, %down, %none : i32
      %wave = gpu.subgroup_id : index
      %waves = gpu.num_subgroups : index
      %left = arith.subi %waves, %wave : index
      %count = arith.index_cast %left : index to i32
      affine.store %above, %data[1, symbol(%id)] : memref<5x192xi32>
      affine.store %below, %data[2, symbol(%id)] : memref<5x192xi32>
      affine.store %third, %data[3, symbol(%id)] : memref<5x192xi32>
      affine.store %count, %data[4, symbol(%id)] : memref<5x192xi32>
      gpu.return
    }
  }
  func.func @main(%data: memref<5x192xi32>) {
    %one = arith.constant 1 : index
    %threads = arith.constant 192 : index
    gpu.launch_func @kernels::@exchange blocks in (%one, %one, %one) threads in (%threads, %one, %one)
        args(%data : memref<5x192xi32>)
    return
  }
}
