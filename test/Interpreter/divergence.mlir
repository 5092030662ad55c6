// RUN: not cg-opt %s --split-input-file --interpret 2>&1 | FileCheck %s --implicit-check-not=error:

func.func @barrier_under_a_condition() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %isLow = arith.cmpi ult, %t, %c1 : index
    scf.if %isLow {
      // CHECK: error: divergent barrier: not all threads reach this 'gpu.barrier', in thread (0, 0, 0) of workgroup (0, 0, 0)
      // CHECK: note: thread (1, 0, 0) of workgroup (0, 0, 0) has ended here
      gpu.barrier
    }
    gpu.terminator
  }
  return
}

// -----

func.func @two_barriers() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %subgroup = gpu.subgroup_id : index
    %isFirst = arith.cmpi eq, %subgroup, %c0 : index
    scf.if %isFirst {
      // CHECK: error: divergent barrier
      // CHECK: note: thread (32, 0, 0) of workgroup (0, 0, 0) waits here instead
      gpu.barrier
    } else {
      gpu.barrier
    }
    gpu.terminator
  }
  return
}

// -----

func.func @shuffle_without_a_lane(%x: f32, %offset: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %width = arith.constant 32 : i32
    %isOther = arith.cmpi ne, %t, %c1 : index
    scf.if %isOther {
      // CHECK: error: divergent barrier: lane 1 does not reach this 'gpu.shuffle' of width 32
      %y, %valid = gpu.shuffle xor %x, %offset, %width : f32
    }
    gpu.terminator
  }
  return
}

// -----

func.func @half_a_warp() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  gpu.launch blocks(%g, %gy, %gz) in (%nx = %c1, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c16, %sy = %c1, %sz = %c1) {
    %a = arith.constant dense<1.0> : vector<2x2xf16>
    %b = arith.constant dense<1.0> : vector<1x2xf16>
    // CHECK: error: divergent barrier: 'nvgpu.mma.sync' needs 32 lanes, but the subgroup has 16
    %d = nvgpu.mma.sync(%a, %b, %a) {mmaShape = [16, 8, 8]} : (vector<2x2xf16>, vector<1x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
    gpu.terminator
  }
  return
}
