// RUN: not cg-opt %s --split-input-file --interpret 2>&1 | FileCheck %s --implicit-check-not=error:

func.func @row_overrun(%m: memref<4x6xf32>) -> vector<4xf32> {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  // CHECK: error: out of bounds: 4 elements from index [1, 3] reach outside the shape 4x6
  %v = vector.load %m[%c1, %c3] : memref<4x6xf32>, vector<4xf32>
  return %v : vector<4xf32>
}

// -----

func.func @false_in_bounds(%t: tensor<6xf32>, %pad: f32) -> vector<4xf32> {
  %c3 = arith.constant 3 : index
  // CHECK: error: out of bounds: 4 elements from index [3]
  %v = vector.transfer_read %t[%c3], %pad {in_bounds = [true]} : tensor<6xf32>, vector<4xf32>
  return %v : vector<4xf32>
}

// -----

func.func @mask_too_wide(%m: memref<6xf32>, %v: vector<4xf32>) {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %mask = vector.create_mask %c3 : vector<4xi1>
  // CHECK: error: out of bounds: index [6] is outside the shape 6
  vector.maskedstore %m[%c4], %mask, %v : memref<6xf32>, vector<4xi1>, vector<4xf32>
  return
}

// -----

// The access stays within the buffer, but leaves its row.
func.func @subview_overrun(%m: memref<4x6xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %tile = memref.subview %m[0, %c4] [2, 4] [1, 1] : memref<4x6xf32> to memref<2x4xf32, strided<[6, 1], offset: ?>>
  // CHECK: error: out of bounds: index [0, 2] is outside the 2x2 elements of a 2x4 subview that lie within its source
  %x = memref.load %tile[%c0, %c2] : memref<2x4xf32, strided<[6, 1], offset: ?>>
  return %x : f32
}

// -----

func.func @slice_overrun(%t: tensor<6xf32>) -> tensor<4xf32> {
  %c3 = arith.constant 3 : index
  // CHECK: error: out of bounds: the slice at [3] with sizes [4] and strides [1] is not within the shape 6
  %s = tensor.extract_slice %t[%c3] [4] [1] : tensor<6xf32> to tensor<4xf32>
  return %s : tensor<4xf32>
}

// -----

func.func @reinterpreted_too_large(%m: memref<6xf32>) -> f32 {
  %c6 = arith.constant 6 : index
  %big = memref.reinterpret_cast %m to offset: [0], sizes: [8], strides: [1] : memref<6xf32> to memref<8xf32>
  // CHECK: error: out of bounds: the access at element [6] of global memory covers bytes 24 to 27 of a buffer of 24
  %x = memref.load %big[%c6] : memref<8xf32>
  return %x : f32
}

// -----

func.func @operands_disagree(%out: tensor<6xf32>) -> tensor<6xf32> {
  %c5 = arith.constant 5 : index
  %in = tensor.empty(%c5) : tensor<?xf32>
  // CHECK: error: out of bounds: dimension 0 of operand 1 has size 6, but its loop has 5 iterations
  %r = linalg.copy ins(%in : tensor<?xf32>) outs(%out : tensor<6xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

// -----

func.func @false_alignment(%m: memref<4x6xf32>) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // CHECK: error: misaligned access: element [1, 0] of global memory must be aligned to 16 bytes, but it is 24 bytes into its buffer
  %v = vector.load %m[%c1, %c0] {alignment = 16} : memref<4x6xf32>, vector<4xf32>
  return %v : vector<4xf32>
}

// -----

func.func @binding_offset(%m: memref<8xf32>) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  cg.binding %m set(0) binding(0) offset(%c8) alignment(64) : memref<8xf32>
  // CHECK: error: misaligned access: element [0] of global memory must be aligned to 16 bytes, but it is 8 bytes into its buffer
  %v = vector.load %m[%c0] {alignment = 16} : memref<8xf32>, vector<4xf32>
  return %v : vector<4xf32>
}

// -----

func.func @misaligned_copy(%in: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %shared = memref.alloc() : memref<64xf32, 3>
    // CHECK: error: misaligned access: element [1] of global memory must be aligned to 16 bytes
    %copy = nvgpu.device_async_copy %in[%c1], %shared[%c0], 4 : memref<64xf32> to memref<64xf32, 3>
    gpu.terminator
  }
  return
}

// -----

func.func @use_after_free() -> f32 {
  %m = memref.alloc() : memref<f32>
  memref.dealloc %m : memref<f32>
  // CHECK: error: use after free: access to element [] of global memory
  // CHECK: note: its life ended here
  %x = memref.load %m[] : memref<f32>
  return %x : f32
}

// -----

func.func @double_free() {
  %m = memref.alloc() : memref<f32>
  memref.dealloc %m : memref<f32>
  // CHECK: error: use after free: the buffer is freed twice
  memref.dealloc %m : memref<f32>
  return
}

// -----

// CHECK: error: use after free: access to element [] of stack memory
func.func @escaping_alloca(%x: f32) -> memref<f32> {
  %m = memref.alloca() : memref<f32>
  memref.store %x, %m[] : memref<f32>
  return %m : memref<f32>
}

// -----

func.func @write_to_input(%m: memref<f32> {cg.access = #cg.access<read>}, %x: f32) {
  // CHECK: error: invalid operation: write to element [] of global memory, which is read-only
  memref.store %x, %m[] : memref<f32>
  return
}

// -----

func.func @false_cast(%m: memref<4x6xf32>) {
  %c2 = arith.constant 2 : index
  %tile = memref.subview %m[0, 0] [2, 2] [1, %c2] : memref<4x6xf32> to memref<2x2xf32, strided<[6, ?]>>
  // CHECK: error: invalid operation: a view with strides [6, 2] and offset 0 is no 'memref<2x2xf32, strided<[6, 1]>>'
  %dense = memref.cast %tile : memref<2x2xf32, strided<[6, ?]>> to memref<2x2xf32, strided<[6, 1]>>
  return
}

// -----

func.func @weakly_aligned_binding(%m: memref<8xf32>) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  cg.binding %m set(0) binding(0) offset(%c0) alignment(4) : memref<8xf32>
  // CHECK: error: misaligned access: {{.*}} its buffer is only aligned to 4
  %v = vector.load %m[%c0] {alignment = 16} : memref<8xf32>, vector<4xf32>
  return %v : vector<4xf32>
}
