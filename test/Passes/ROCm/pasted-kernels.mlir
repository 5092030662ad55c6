// Hand-written kernels use more of the GPU than ours do.
// RUN: cg-opt %s -p cg-rocm --emit=hsaco -o %t
// RUN: llvm-readelf --notes %t | FileCheck %s
// RUN: cg-opt %s -p cg-rocm --emit=bundle | grep -ao '"parameters":[^}]*}[^}]*}]}' \
// RUN:   | FileCheck %s --check-prefix=BUNDLE

// CHECK: .value_kind: hidden_hostcall_buffer
// CHECK: .group_segment_fixed_size: 256
// CHECK: .max_flat_workgroup_size: 1024
// CHECK: .name: everything
// CHECK: .private_segment_fixed_size: {{[1-9][0-9][0-9][0-9]}}
// The runtime passes the hidden arguments, not the launch.
// BUNDLE: [{"buffer":0,"kind":"pointer"},{"bytes":8,"kind":"scalar","value":["scalar",1]}]}
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @everything(%data: memref<1024xf32>, %n: index)
        workgroup(%tile: memref<64xf32, #gpu.address_space<workgroup>>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : i32
      %c64 = arith.constant 64 : i32
      %id = gpu.thread_id x
      %threads = gpu.block_dim x
      %groups = gpu.grid_dim x
      %lane = gpu.lane_id
      %wave = gpu.subgroup_id : index
      %waves = gpu.num_subgroups : index
      %lanes = gpu.subgroup_size : index
      %x = memref.load %data[%threads] : memref<1024xf32>

      %private = memref.alloca() : memref<300xf32>
      memref.store %x, %private[%id] : memref<300xf32>
      %y = memref.load %private[%groups] : memref<300xf32>
      %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      %dynamic = memref.view %bytes[%c0][] : memref<?xi8, #gpu.address_space<workgroup>>
          to memref<64xf32, #gpu.address_space<workgroup>>
      memref.store %y, %tile[%lane] : memref<64xf32, #gpu.address_space<workgroup>>
      memref.store %x, %dynamic[%lane] : memref<64xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %p = memref.load %tile[%n] : memref<64xf32, #gpu.address_space<workgroup>>
      %q = memref.load %dynamic[%n] : memref<64xf32, #gpu.address_space<workgroup>>

      %sum = gpu.subgroup_reduce add %p : (f32) -> f32
      %other, %valid = gpu.shuffle down %q, %c1, %c64 : f32
      cf.assert %valid, "the last lane has no neighbour"
      %old = memref.atomic_rmw addf %sum, %data[%n] : (f32, memref<1024xf32>) -> f32
      %max = memref.atomic_rmw maximumf %other, %data[%id] : (f32, memref<1024xf32>) -> f32
      gpu.printf "%f %ld %ld %ld\n", %old, %wave, %waves, %lanes : f32, index, index, index
      gpu.return
    }
  }
  func.func @main(%data: memref<1024xf32>, %n: index) {
    %c1 = arith.constant 1 : index
    %shared = arith.constant 256 : i32
    gpu.launch_func @kernels::@everything blocks in (%c1, %c1, %c1) threads in (%n, %c1, %c1)
        dynamic_shared_memory_size %shared args(%data : memref<1024xf32>, %n : index)
    return
  }
}
