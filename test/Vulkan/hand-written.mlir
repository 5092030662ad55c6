// Per-thread code that our own strategies never produce.

// REQUIRES: vulkan-device
// DEFINE: %{check} = %{python} %{inputs}/check_device.py %s
// RUN: for f in atomics tables vectors all_reduce views odd_width; do for arch in generic lavapipe; do \
// RUN:   %{check} "cg-vulkan{arch=$arch}" vulkan --function=$f || exit 1; done; done
// RUN: %{check} 'cg-vulkan{arch=generic}' vulkan --function=scalars --input=f16=1.5 --input=i8=-3 \
// RUN:   --input=i64=-5000000000 --input=index=0 --input=i1=1 --input=bf16=-2
// RUN: %{check} 'cg-vulkan{arch=generic}' vulkan --function=long_grid --input=70001xi32

func.func @atomics(%in: memref<64xi8>, %sum: memref<1xf32>, %bytes: memref<3xi8>,
                   %most: memref<2xi32>, %halves: memref<2xf16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %byte = memref.load %in[%tx] : memref<64xi8>
    %word = arith.extsi %byte : i8 to i32
    %float = arith.uitofp %byte : i8 to f32
    %half = arith.sitofp %byte : i8 to f16
    %slot = arith.remui %tx, %c3 : index
    %0 = memref.atomic_rmw addf %float, %sum[%c0] : (f32, memref<1xf32>) -> f32
    %1 = memref.atomic_rmw addi %byte, %bytes[%slot] : (i8, memref<3xi8>) -> i8
    %2 = memref.atomic_rmw maxs %word, %most[%c1] : (i32, memref<2xi32>) -> i32
    %3 = memref.atomic_rmw minimumf %half, %halves[%c1] : (f16, memref<2xf16>) -> f16
    gpu.terminator
  }
  return
}

memref.global "private" constant @primes : memref<5xi16> = dense<[2, 3, 5, -7, 11]>

func.func @tables(%out: memref<5xi16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c5, %sy = %c1, %sz = %c1) {
    %table = memref.get_global @primes : memref<5xi16>
    %reversed = memref.alloca() : memref<5xi16>
    scf.for %i = %c0 to %c5 step %c1 {
      %prime = memref.load %table[%i] : memref<5xi16>
      %at = arith.subi %c4, %i : index
      memref.store %prime, %reversed[%at] : memref<5xi16>
    }
    %mine = memref.load %reversed[%tx] : memref<5xi16>
    memref.store %mine, %out[%tx] : memref<5xi16>
    gpu.terminator
  }
  return
}

func.func @vectors(%a: memref<3x5xi32>, %product: memref<4x4xi32>, %row: memref<8xi16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %pad = arith.constant 7 : i32
    %m = vector.transfer_read %a[%c0, %c1], %pad : memref<3x5xi32>, vector<4x4xi32>
    %t = vector.transpose %m, [1, 0] : vector<4x4xi32> to vector<4x4xi32>
    %p = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>,
        affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
        iterator_types = ["parallel", "parallel", "reduction"]}
        %m, %t, %t : vector<4x4xi32>, vector<4x4xi32> into vector<4x4xi32>
    vector.transfer_write %p, %product[%c0, %c0] : vector<4x4xi32>, memref<4x4xi32>
    %first = vector.extract %m[0] : vector<4xi32> from vector<4x4xi32>
    %most = vector.multi_reduction <maxsi>, %p, %first [1] : vector<4x4xi32> to vector<4xi32>
    %mixed = vector.shuffle %most, %first [3, 4, 1, 6] : vector<4xi32>, vector<4xi32>
    %chosen = vector.extract %mixed[%tx] : i32 from vector<4xi32>
    %moved = vector.insert %chosen, %mixed[2] : i32 into vector<4xi32>
    %even, %odd = vector.deinterleave %moved : vector<4xi32> -> vector<2xi32>
    %swapped = vector.interleave %odd, %even : vector<2xi32> -> vector<4xi32>
    %halves = vector.bitcast %swapped : vector<4xi32> to vector<8xi16>
    vector.store %halves, %row[%c0] : memref<8xi16>, vector<8xi16>
    gpu.terminator
  }
  return
}

func.func @all_reduce(%values: memref<3x20xi32>) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c20 = arith.constant 20 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c20, %sy = %c3, %sz = %c1) {
    %mine = memref.load %values[%ty, %tx] : memref<3x20xi32>
    %sum = gpu.all_reduce add %mine uniform {} : (i32) -> i32
    %rest = arith.subi %sum, %mine : i32
    memref.store %rest, %values[%ty, %tx] : memref<3x20xi32>
    gpu.terminator
  }
  return
}

// One thread reads from global memory what another wrote before the barrier.
func.func @views(%values: memref<4x16xf32>, %out: memref<8xf32>) {
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %odd = memref.subview %values[2, 1] [1, 8] [1, 2]
        : memref<4x16xf32> to memref<8xf32, strided<[2], offset: 33>>
    %mine = memref.load %odd[%tx] : memref<8xf32, strided<[2], offset: 33>>
    %twice = arith.addf %mine, %mine : f32
    memref.store %twice, %odd[%tx] : memref<8xf32, strided<[2], offset: 33>>
    gpu.barrier
    %other = arith.subi %c7, %tx : index
    %theirs = memref.load %odd[%other] : memref<8xf32, strided<[2], offset: 33>>
    memref.store %theirs, %out[%tx] : memref<8xf32>
    gpu.terminator
  }
  return
}

// An i24 takes four bytes in shared memory too.
func.func @odd_width(%values: memref<64xi24>) {
  %c1 = arith.constant 1 : index
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %shared = memref.alloc() : memref<64xi24, 3>
    %mine = memref.load %values[%tx] : memref<64xi24>
    memref.store %mine, %shared[%tx] : memref<64xi24, 3>
    gpu.barrier
    %other = arith.subi %c63, %tx : index
    %theirs = memref.load %shared[%other] : memref<64xi24, 3>
    memref.store %theirs, %values[%tx] : memref<64xi24>
    gpu.terminator
  }
  return
}

// The loop never runs.
func.func @scalars(%h: f16, %b: i8, %wide: i64, %n: index, %flag: i1, %brain: bf16)
    -> (memref<f32>, memref<i64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %float = memref.alloc() : memref<f32>
  %integer = memref.alloc() : memref<i64>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %x = arith.extf %h : f16 to f32
    %y = arith.extf %brain : bf16 to f32
    %z = arith.mulf %x, %y : f32
    %kept = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %z) -> f32 {
      %next = arith.addf %sum, %x : f32
      scf.yield %next : f32
    }
    memref.store %kept, %float[] : memref<f32>
    %factor = arith.extsi %b : i8 to i64
    %product = arith.muli %wide, %factor : i64
    %chosen = arith.select %flag, %product, %wide : i64
    memref.store %chosen, %integer[] : memref<i64>
    gpu.terminator
  }
  return %float, %integer : memref<f32>, memref<i64>
}

func.func @long_grid(%values: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %values, %c0 : memref<?xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %left = arith.subi %gx, %bx : index
    %count = arith.index_cast %left : index to i32
    %old = memref.load %values[%bx] : memref<?xi32>
    %new = arith.addi %old, %count : i32
    memref.store %new, %values[%bx] : memref<?xi32>
    gpu.terminator
  }
  return
}
