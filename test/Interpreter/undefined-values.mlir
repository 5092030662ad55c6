// RUN: not cg-opt %s --split-input-file --interpret 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not cg-opt %s --split-input-file --interpret | FileCheck %s --check-prefix=VALUES

func.func @missing_fill(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %empty = tensor.empty() : tensor<4x4xf32>
  // CHECK: error: uninitialized value: it is written to element [0, 0] of output 0
  // CHECK-NEXT: linalg.matmul
  // CHECK: note: the value was left uninitialized here
  // CHECK-NEXT: tensor.empty
  %c = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %c : tensor<4x4xf32>
}

// -----

// Only the column that depends on the padding is undefined.
func.func @through_a_contraction(%a: vector<2x2xf32>, %b: tensor<2x1xf32>) -> vector<2x2xf32> {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  %padded = vector.transfer_read %b[%c0, %c0], %pad : tensor<2x1xf32>, vector<2x2xf32>
  // CHECK: error: uninitialized value: it reaches element [0, 1] of output 0
  %c = vector.contract {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      %a, %padded, %a : vector<2x2xf32>, vector<2x2xf32> into vector<2x2xf32>
  return %c : vector<2x2xf32>
}

// -----

func.func @as_an_address(%m: memref<8xf32>) -> f32 {
  %cell = memref.alloca() : memref<index>
  %i = memref.load %cell[] : memref<index>
  // CHECK: error: uninitialized value: it is used as an address
  %x = memref.load %m[%i] : memref<8xf32>
  return %x : f32
}

// -----

func.func @as_a_condition() {
  %cell = memref.alloca() : memref<i1>
  %flag = memref.load %cell[] : memref<i1>
  // CHECK: error: uninitialized value: it is used to decide a branch
  scf.if %flag {
  }
  return
}

// -----

// CHECK: error: poison value: it reaches element [] of output 0
func.func @division_by_zero(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  // CHECK: note: this op divides by zero
  %q = arith.divui %x, %zero : i32
  return %q : i32
}

// -----

// CHECK: error: poison value
func.func @signed_overflow() -> i8 {
  %x = arith.constant 64 : i8
  // CHECK: note: this op overflows, which its flags rule out
  %y = arith.addi %x, %x overflow<nsw> : i8
  return %y : i8
}

// -----

// A float that is out of range for an integer is an error only where it steers the program.
// CHECK: warning: this op converts a float that is out of range; {{.*}} reaches 3 elements of output 0
// VALUES: output 0: 4xi8=127 -128 0 -128
func.func @saturated_output() -> vector<4xi8> {
  %x = arith.constant dense<[128.0, -129.0, 0x7fc00000, -128.5]> : vector<4xf32>
  %y = arith.fptosi %x : vector<4xf32> to vector<4xi8>
  return %y : vector<4xi8>
}

// -----

func.func @saturated_address(%m: memref<256xf32>) -> f32 {
  %x = arith.constant 300.0 : f32
  %y = arith.fptoui %x : f32 to i8
  %i = arith.index_castui %y : i8 to index
  // CHECK: error: poison value: it is used as an address
  // CHECK: note: this op converts a float that is out of range
  %z = memref.load %m[%i] : memref<256xf32>
  return %z : f32
}

// -----

func.func @shuffle_past_the_end(%out: memref<32xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    %width = arith.constant 32 : i32
    %y, %valid = gpu.shuffle down %one, %one, %width : i32
    // CHECK: error: poison value: it is written to element [31] of output 0, in thread (31, 0, 0)
    memref.store %y, %out[%t] : memref<32xi32>
    gpu.terminator
  }
  return
}

// -----

// A frozen condition may be undefined, and defines nothing that is made of it.
func.func @frozen_condition() -> (i32, i32) {
  %one = arith.constant 1 : i32
  %open = ub.poison : i32
  %is_one = arith.cmpi eq, %open, %one : i32
  // CHECK: error: uninitialized value: it reaches element [] of output 1
  %either:2 = scf.if %is_one -> (i32, i32) {
    scf.yield %one, %open : i32, i32
  } else {
    scf.yield %one, %open : i32, i32
  } {cg.frozen_condition}
  return %either#0, %either#1 : i32, i32
}
