func.func @nothing() {
  return
}

// A matmul as three loops.
func.func @host_loops(%a: memref<256x256xf32>, %b: memref<256x256xf32>, %c: memref<256x256xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 256 {
    affine.for %j = 0 to 256 {
      %dot = affine.for %k = 0 to 256 iter_args(%sum = %zero) -> f32 {
        %x = memref.load %a[%i, %k] : memref<256x256xf32>
        %y = memref.load %b[%k, %j] : memref<256x256xf32>
        %product = arith.mulf %x, %y : f32
        %next = arith.addf %sum, %product : f32
        affine.yield %next : f32
      }
      memref.store %dot, %c[%i, %j] : memref<256x256xf32>
    }
  }
  return
}

// The same matmul as a kernel, through tiles in shared memory.
func.func @shared_memory(%a: memref<256x256xf32>, %b: memref<256x256xf32>,
                         %c: memref<256x256xf32>) {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %zero = arith.constant 0.0 : f32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c16, %gy = %c16, %gz = %c1)
             threads(%x, %y, %z) in (%sx = %c16, %sy = %c16, %sz = %c1)
             workgroup(%left: memref<16x16xf32, 3>, %right: memref<16x16xf32, 3>) {
    %row = gpu.global_id y
    %column = gpu.global_id x
    %dot = affine.for %tile = 0 to 16 iter_args(%outer = %zero) -> f32 {
      %start = arith.muli %tile, %c16 : index
      %kx = arith.addi %start, %x : index
      %ky = arith.addi %start, %y : index
      %p = memref.load %a[%row, %kx] : memref<256x256xf32>
      %q = memref.load %b[%ky, %column] : memref<256x256xf32>
      gpu.barrier
      memref.store %p, %left[%y, %x] : memref<16x16xf32, 3>
      memref.store %q, %right[%y, %x] : memref<16x16xf32, 3>
      gpu.barrier
      %inner = affine.for %k = 0 to 16 iter_args(%sum = %outer) -> f32 {
        %l = memref.load %left[%y, %k] : memref<16x16xf32, 3>
        %r = memref.load %right[%k, %x] : memref<16x16xf32, 3>
        %product = arith.mulf %l, %r : f32
        %next = arith.addf %sum, %product : f32
        affine.yield %next : f32
      }
      affine.yield %inner : f32
    }
    memref.store %dot, %c[%row, %column] : memref<256x256xf32>
    gpu.terminator
  }
  return
}

#each = affine_map<(i) -> (i)>
func.func @elementwise_f16(%a: tensor<4194304xf16>) -> tensor<4194304xf16> {
  %result = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]}
      outs(%a : tensor<4194304xf16>) {
  ^bb0(%x: f16):
    %0 = arith.mulf %x, %x : f16
    %1 = arith.addf %0, %x : f16
    %2 = arith.mulf %1, %x : f16
    %3 = arith.subf %2, %0 : f16
    %4 = arith.mulf %3, %x : f16
    %5 = arith.maximumf %4, %1 : f16
    linalg.yield %5 : f16
  } -> tensor<4194304xf16>
  return %result : tensor<4194304xf16>
}

// Writes all three of its buffers, so that each needs a race history.
func.func @vector_kernel(%a: memref<4194304xf16>, %b: memref<4194304xf16>,
                         %c: memref<4194304xf16>) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %threads = arith.constant 256 : index
  %groups = arith.constant 2048 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %groups, %gy = %c1, %gz = %c1)
             threads(%x, %y, %z) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %id = gpu.global_id x
    %at = arith.muli %id, %c8 : index
    %p = vector.load %a[%at] : memref<4194304xf16>, vector<8xf16>
    %q = vector.load %b[%at] : memref<4194304xf16>, vector<8xf16>
    %sum = arith.addf %p, %q : vector<8xf16>
    vector.store %q, %a[%at] : memref<4194304xf16>, vector<8xf16>
    vector.store %p, %b[%at] : memref<4194304xf16>, vector<8xf16>
    vector.store %sum, %c[%at] : memref<4194304xf16>, vector<8xf16>
    gpu.terminator
  }
  return
}
