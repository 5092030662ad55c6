// RUN: not cg-opt %s --split-input-file --interpret 2>&1 | FileCheck %s --implicit-check-not=error:

// A barrier does not order workgroups.
func.func @across_workgroups(%data: memref<2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c2, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %next = arith.xori %g, %c1 : index
    // CHECK: error: data race: read of element [0] of global memory, in thread (0, 0, 0) of workgroup (1, 0, 0)
    %x = memref.load %data[%next] : memref<2xf32>
    gpu.barrier
    // CHECK: note: the other access is this write, in thread (0, 0, 0) of workgroup (0, 0, 0); nothing orders the two
    memref.store %x, %data[%g] : memref<2xf32>
    gpu.terminator
  }
  return
}

// -----

// The writer was also the first of many readers. A shuffle orders no memory.
func.func @write_after_reads(%data: memref<1xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %x = memref.load %data[%c0] : memref<1xf32>
    %sum = gpu.subgroup_reduce add %x : (f32) -> f32
    %isFirst = arith.cmpi eq, %t, %c0 : index
    scf.if %isFirst {
      // CHECK: error: data race: write of element [0] of global memory, in thread (0, 0, 0)
      // CHECK: note: the other access is this read, in thread (1, 0, 0)
      memref.store %sum, %data[%c0] : memref<1xf32>
    }
    gpu.terminator
  }
  return
}

// -----

func.func @atomic_and_plain(%data: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %x = memref.load %data[%c0] : memref<1xi32>
    // CHECK: error: data race: read of element [0] of global memory, in thread (1, 0, 0)
    // CHECK: note: the other access is this atomic update, in thread (0, 0, 0)
    %old = memref.atomic_rmw addi %x, %data[%c0] : (i32, memref<1xi32>) -> i32
    gpu.terminator
  }
  return
}

// -----

func.func @read_before_wait(%in: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c16, %sy = %c1, %sz = %c1) {
    %shared = memref.alloc() : memref<64xf32, 3>
    %at = affine.apply affine_map<(t) -> (4 * t)>(%t)
    %copy = nvgpu.device_async_copy %in[%at], %shared[%at], 4 : memref<64xf32> to memref<64xf32, 3>
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group {numGroups = 1 : i32}
    gpu.barrier
    // CHECK: error: data race: read of element [0] of shared memory, in thread (0, 0, 0)
    // CHECK: note: the other access is this asynchronous write, in thread (0, 0, 0) of workgroup (0, 0, 0), which has not been waited for
    %x = memref.load %shared[%at] : memref<64xf32, 3>
    gpu.terminator
  }
  return
}

// -----

func.func @barrier_before_wait(%in: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c16, %sy = %c1, %sz = %c1) {
    %shared = memref.alloc() : memref<64xf32, 3>
    %at = affine.apply affine_map<(t) -> (4 * t)>(%t)
    %copy = nvgpu.device_async_copy %in[%at], %shared[%at], 4 : memref<64xf32> to memref<64xf32, 3>
    %group = nvgpu.device_async_create_group %copy
    gpu.barrier
    nvgpu.device_async_wait %group
    // CHECK: error: data race: read of element [0] of shared memory, in thread (1, 0, 0)
    // CHECK: note: the other access is this asynchronous write, in thread (0, 0, 0) of workgroup (0, 0, 0); no barrier follows its wait
    %x = memref.load %shared[%c0] : memref<64xf32, 3>
    gpu.terminator
  }
  return
}

// -----

// Two views of different types overlap in dynamic shared memory.
func.func @overlapping_views() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %size = arith.constant 8 : i32
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) dynamic_shared_memory_size %size {
    %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %words = memref.view %bytes[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<2xi32, #gpu.address_space<workgroup>>
    memref.store %size, %words[%t] : memref<2xi32, #gpu.address_space<workgroup>>
    // CHECK: error: data race: read of element [1] of shared memory, in thread (1, 0, 0)
    %x = memref.load %bytes[%t] : memref<?xi8, #gpu.address_space<workgroup>>
    gpu.terminator
  }
  return
}

// -----

func.func private @set(%data: memref<1xindex>, %value: index) {
  %c0 = arith.constant 0 : index
  // CHECK: error: data race: write of element [0] of global memory, in thread (1, 0, 0)
  memref.store %value, %data[%c0] : memref<1xindex>
  return
}
func.func @through_a_call(%data: memref<1xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    func.call @set(%data, %t) : (memref<1xindex>, index) -> ()
    gpu.terminator
  }
  return
}

// -----

func.func @overlapping_tiles(%tile: tensor<3xf32>, %init: tensor<5xf32>) -> tensor<5xf32> {
  %result = scf.forall (%i) = (0) to (4) step (2) shared_outs(%out = %init) -> tensor<5xf32> {
    scf.forall.in_parallel {
      // CHECK: error: data race: write of element [0] of a tensor, in iteration [2]
      // CHECK: note: the other access is this write, in iteration [0]
      tensor.parallel_insert_slice %tile into %out[%i] [3] [1] : tensor<3xf32> into tensor<5xf32>
    }
  }
  return %result : tensor<5xf32>
}

// -----

func.func @nested_loops(%data: memref<4xindex>) {
  scf.forall (%i) in (4) {
    scf.forall (%j) in (2) {
      // CHECK: error: data race: write of element [0] of global memory, in iteration [1] of iteration [0]
      memref.store %j, %data[%i] : memref<4xindex>
    }
  }
  return
}

// -----

func.func @source_written_before_wait(%data: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %shared = memref.alloc() : memref<8xf32, 3>
    %c4 = arith.constant 4 : index
    %first = nvgpu.device_async_copy %data[%c0], %shared[%c0], 4 : memref<4xf32> to memref<8xf32, 3>
    %older = nvgpu.device_async_create_group %first
    nvgpu.device_async_wait %older
    memref.store %zero, %data[%c0] : memref<4xf32>
    %second = nvgpu.device_async_copy %data[%c0], %shared[%c4], 4 : memref<4xf32> to memref<8xf32, 3>
    %newer = nvgpu.device_async_create_group %second
    gpu.barrier
    // CHECK: error: data race: write of element [1] of global memory, in thread (0, 0, 0)
    // CHECK: note: the other access is this asynchronous read, in thread (0, 0, 0) of workgroup (0, 0, 0), which has not been waited for
    memref.store %zero, %data[%c1] : memref<4xf32>
    nvgpu.device_async_wait %newer
    gpu.terminator
  }
  return
}

// -----

func.func @source_written_after_wait(%data: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %shared = memref.alloc() : memref<8xf32, 3>
    %own = affine.apply affine_map<(t) -> (4 * t)>(%t)
    %copy = nvgpu.device_async_copy %data[%own], %shared[%own], 4 : memref<8xf32> to memref<8xf32, 3>
    %group = nvgpu.device_async_create_group %copy
    gpu.barrier
    nvgpu.device_async_wait %group
    %isSecond = arith.cmpi eq, %t, %c1 : index
    scf.if %isSecond {
      // CHECK: error: data race: write of element [0] of global memory, in thread (1, 0, 0)
      // CHECK: note: the other access is this asynchronous read, in thread (0, 0, 0) of workgroup (0, 0, 0); no barrier follows its wait
      memref.store %zero, %data[%c0] : memref<8xf32>
    }
    gpu.terminator
  }
  return
}

// -----

// Neighbours in one byte do not race, and equal values do no harm.
func.func @nibbles(%data: memref<600xi4>) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c200 = arith.constant 200 : index
  %c599 = arith.constant 599 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c3, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c200, %sy = %c1, %sz = %c1) {
    %own = affine.apply affine_map<(g, t) -> (3 * t + g)>(%g, %t)
    %value = arith.index_cast %g : index to i4
    memref.store %value, %data[%own] : memref<600xi4>
    gpu.terminator
  }
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c3, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c200, %sy = %c1, %sz = %c1) {
    %half = arith.shrui %g, %c1 : index
    %value = arith.index_cast %half : index to i4
    // CHECK: warning: harmless data race: several threads write the same value to an element
    // CHECK: error: data race: write of element [599] of global memory, in thread (0, 0, 0) of workgroup (2, 0, 0)
    memref.store %value, %data[%c599] : memref<600xi4>
    gpu.terminator
  }
  return
}

// -----

// An equal value does not excuse a write that another thread may read.
func.func @same_value_and_a_read(%data: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  scf.forall (%i) in (2) {
    // CHECK: error: data race: write of element [0] of global memory, in iteration [1]
    memref.store %one, %data[%c0] : memref<1xi32>
    %x = memref.load %data[%c0] : memref<1xi32>
  }
  return
}
