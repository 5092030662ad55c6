// RUN: cg-opt %s --split-input-file --interpret --subgroup-size=4 | FileCheck %s

// CHECK: output 0: 8xi32=1 0 3 2 5 4 7 6{{$}}
// CHECK: output 1: 8xi32=0 0 1 2 4 4 5 6{{$}}
// CHECK: output 2: 8xi32=1 1 1 1 5 5 5 5{{$}}
// CHECK: output 3: 8xi32=1 2 3 0 5 6 7 4{{$}}
// CHECK: output 4: 8xi32=0 0 0 0 4 4 4 4{{$}}
func.func @exchanges(%o0: memref<8xi32> {cg.access = #cg.access<write>},
    %o1: memref<8xi32> {cg.access = #cg.access<write>},
    %o2: memref<8xi32> {cg.access = #cg.access<write>},
    %o3: memref<8xi32> {cg.access = #cg.access<write>},
    %o4: memref<8xi32> {cg.access = #cg.access<write>}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %id = arith.index_cast %t : index to i32
    %one = arith.constant 1 : i32
    %width = arith.constant 4 : i32
    %xor, %v0 = gpu.shuffle xor %id, %one, %width : i32
    %up, %valid = gpu.shuffle up %id, %one, %width : i32
    %upOrOwn = arith.select %valid, %up, %id : i32
    %idx, %v1 = gpu.shuffle idx %id, %one, %width : i32
    %rotated, %v2 = gpu.rotate %id, 1, 4 : i32
    %first = gpu.subgroup_broadcast %id, first_active_lane : i32
    memref.store %xor, %o0[%t] : memref<8xi32>
    memref.store %upOrOwn, %o1[%t] : memref<8xi32>
    memref.store %idx, %o2[%t] : memref<8xi32>
    memref.store %rotated, %o3[%t] : memref<8xi32>
    memref.store %first, %o4[%t] : memref<8xi32>
    gpu.terminator
  }
  return
}

// -----

// CHECK: output 0: 6xi32=6 6 6 6 9 9{{$}}
// CHECK: output 1: 6xi32=2 3 2 3 4 5{{$}}
// CHECK: output 2: 6xi32=15 15 15 15 15 15{{$}}
// CHECK: output 3: 6xi32=7 7 7 7 7 7{{$}}
// CHECK: output 4: 6xi32=2 1 2 3 4 5{{$}}
func.func @reductions(%o0: memref<6xi32> {cg.access = #cg.access<write>},
    %o1: memref<6xi32> {cg.access = #cg.access<write>},
    %o2: memref<6xi32> {cg.access = #cg.access<write>},
    %o3: memref<6xi32> {cg.access = #cg.access<write>},
    %o4: memref<6xi32> {cg.access = #cg.access<write>}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c6, %sy = %c1, %sz = %c1) {
    %id = arith.index_cast %t : index to i32
    %subgroup = gpu.subgroup_reduce add %id : (i32) -> i32
    %cluster = gpu.subgroup_reduce maxsi %id cluster(size = 2, stride = 2) : (i32) -> i32
    %all = gpu.all_reduce add %id {} : (i32) -> i32
    %custom = gpu.all_reduce %id {
    ^bb0(%a: i32, %b: i32):
      %or = arith.ori %a, %b : i32
      gpu.yield %or : i32
    } : (i32) -> i32
    %isOdd = arith.trunci %id : i32 to i1
    %active = scf.if %isOdd -> i32 {
      scf.yield %id : i32
    } else {
      %evens = gpu.subgroup_reduce add %id : (i32) -> i32
      scf.yield %evens : i32
    }
    memref.store %subgroup, %o0[%t] : memref<6xi32>
    memref.store %cluster, %o1[%t] : memref<6xi32>
    memref.store %all, %o2[%t] : memref<6xi32>
    memref.store %custom, %o3[%t] : memref<6xi32>
    memref.store %active, %o4[%t] : memref<6xi32>
    gpu.terminator
  }
  return
}

// -----

// CHECK: output 0: 2x2xf32=[11 23][23 51]{{$}}
memref.global "private" constant @a : memref<2x3xf16> = dense<[[1.0, 2.0, 9.0], [3.0, 4.0, 9.0]]>
func.func @subgroup_matrices(%out: memref<2x2xf32> {cg.access = #cg.access<write>}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %m = memref.get_global @a : memref<2x3xf16>
    %half = arith.constant 0.5 : f32
    %a = gpu.subgroup_mma_load_matrix %m[%c0, %c0] {leadDimension = 3 : index} : memref<2x3xf16> -> !gpu.mma_matrix<2x2xf16, "AOp">
    %b = gpu.subgroup_mma_load_matrix %m[%c0, %c0] {leadDimension = 3 : index, transpose} : memref<2x3xf16> -> !gpu.mma_matrix<2x2xf16, "BOp">
    %c = gpu.subgroup_mma_constant_matrix %half : !gpu.mma_matrix<2x2xf32, "COp">
    %d = gpu.subgroup_mma_compute %a, %b, %c : !gpu.mma_matrix<2x2xf16, "AOp">, !gpu.mma_matrix<2x2xf16, "BOp"> -> !gpu.mma_matrix<2x2xf32, "COp">
    %twice = gpu.subgroup_mma_elementwise addf %d, %d : (!gpu.mma_matrix<2x2xf32, "COp">, !gpu.mma_matrix<2x2xf32, "COp">) -> !gpu.mma_matrix<2x2xf32, "COp">
    gpu.subgroup_mma_store_matrix %twice, %out[%c0, %c0] {leadDimension = 2 : index} : !gpu.mma_matrix<2x2xf32, "COp">, memref<2x2xf32>
    gpu.terminator
  }
  return
}

// -----

// Atomics do not race, and a thread that spins on one lets the others run.
// CHECK: output 0: i32=12{{$}}
memref.global "private" @count : memref<i32> = dense<0>
func.func @atomics(%out: memref<i32> {cg.access = #cg.access<write>}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c12 = arith.constant 12 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c12, %sy = %c1, %sz = %c1) {
    %count = memref.get_global @count : memref<i32>
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %all = arith.constant 12 : i32
    %old = memref.generic_atomic_rmw %count[] : memref<i32> {
    ^bb0(%current: i32):
      %next = arith.addi %current, %one : i32
      memref.atomic_yield %next : i32
    }
    %isFirst = arith.cmpi eq, %t, %c0 : index
    scf.if %isFirst {
      %seen = scf.while : () -> i32 {
        %now = memref.atomic_rmw addi %zero, %count[] : (i32, memref<i32>) -> i32
        %isShort = arith.cmpi ne, %now, %all : i32
        scf.condition(%isShort) %now : i32
      } do {
      ^bb0(%unused: i32):
        scf.yield
      }
      memref.store %seen, %out[] : memref<i32>
    }
    gpu.terminator
  }
  return
}

// -----

// A copy that reads nothing may name any source, and fills with zeros.
// CHECK: output 0: 8xi32=1 2 3 0 0 0 0 0{{$}}
memref.global "private" constant @in : memref<3xi32> = dense<[1, 2, 3]>
func.func @partial_copies(%out: memref<8xi32> {cg.access = #cg.access<write>}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %in = memref.get_global @in : memref<3xi32>
    %shared = memref.alloc() : memref<8xi32, 3>
    %at = affine.apply affine_map<(t) -> (4 * t)>(%t)
    %count = affine.apply affine_map<(t) -> (3 - 3 * t)>(%t)
    %copy = nvgpu.device_async_copy %in[%at], %shared[%at], 4, %count : memref<3xi32> to memref<8xi32, 3>
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    %v = vector.load %shared[%at] : memref<8xi32, 3>, vector<4xi32>
    vector.store %v, %out[%at] : memref<8xi32>, vector<4xi32>
    gpu.terminator
  }
  return
}

// -----

// Neighbours in a byte are written by different workgroups.
// CHECK: output 0: 5xi4=0 1 2 3 4{{$}}
func.func @nibbles(%out: memref<5xi4> {cg.access = #cg.access<write>}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c5, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %x = arith.index_cast %g : index to i4
    memref.store %x, %out[%g] : memref<5xi4>
    gpu.terminator
  }
  return
}

// -----

// CHECK: group 0 has  1.50%
// CHECK-NEXT: group 1 has  1.50%
func.func @printing() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c2, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %x = arith.constant 1.5 : f32
    gpu.printf "group %d has %5.2f%%\n", %g, %x : index, f32
    gpu.terminator
  }
  return
}

// -----

// CHECK: output 0: 2x4xindex=[1 0 3 2][11 10 13 12]{{$}}
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @swap(%out: memref<2x4xindex>) workgroup(%shared: memref<2xindex, 3>) kernel {
      %c1 = arith.constant 1 : index
      %t = gpu.thread_id y
      %row = gpu.block_id z
      %column = gpu.global_id y
      %value = affine.apply affine_map<(row, column) -> (10 * row + column)>(%row, %column)
      memref.store %value, %shared[%t] : memref<2xindex, 3>
      gpu.barrier
      %other = arith.xori %t, %c1 : index
      %swapped = memref.load %shared[%other] : memref<2xindex, 3>
      memref.store %swapped, %out[%row, %column] : memref<2x4xindex>
      gpu.return
    }
  }
  func.func @outlined() -> memref<2x4xindex> {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %device = gpu.alloc () : memref<2x4xindex>
    gpu.launch_func @kernels::@swap blocks in (%c1, %c2, %c2) threads in (%c1, %c2, %c1) args(%device : memref<2x4xindex>)
    %host = memref.alloc() : memref<2x4xindex>
    gpu.memcpy %host, %device : memref<2x4xindex>, memref<2x4xindex>
    gpu.dealloc %device : memref<2x4xindex>
    return %host : memref<2x4xindex>
  }
}

// -----

// CHECK: output 0: 8xi32=7 7 5 5 3 3 1 1{{$}}
func.func @execute_on_lane_0(%out: memref<8xi32> {cg.access = #cg.access<write>}) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %at = arith.addi %t, %t : index
    %id = arith.index_cast %at : index to i32
    %own = vector.broadcast %id : i32 to vector<2xi32>
    %part, %one = gpu.warp_execute_on_lane_0(%t)[4] args(%own : vector<2xi32>) -> (vector<2xi32>, vector<2xi32>) {
    ^bb0(%whole: vector<8xi32>):
      %reversed = vector.shuffle %whole, %whole [7, 6, 5, 4, 3, 2, 1, 0] : vector<8xi32>, vector<8xi32>
      %uniform = arith.constant dense<1> : vector<2xi32>
      gpu.yield %reversed, %uniform : vector<8xi32>, vector<2xi32>
    }
    %sum = arith.addi %part, %one : vector<2xi32>
    vector.store %sum, %out[%at] : memref<8xi32>, vector<2xi32>
    gpu.terminator
  }
  return
}

// -----

// CHECK: output 0: 4xi32=3 4 0 0{{$}}
// CHECK: output 1: 2xi32=3 4{{$}}
memref.global "private" constant @in : memref<2x2xi32> = dense<[[1, 2], [3, 4]]>
func.func @buffer_instructions(%out: memref<2xi32> {cg.access = #cg.access<write>}) -> vector<4xi32> {
  %in = memref.get_global @in : memref<2x2xi32>
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %v = amdgpu.raw_buffer_load %in[%one, %zero] : memref<2x2xi32>, i32, i32 -> vector<4xi32>
  amdgpu.raw_buffer_store %v -> %out[%zero] : vector<4xi32> -> memref<2xi32>, i32
  return %v : vector<4xi32>
}
