// Only a fast-math flag gives an approximate or a fused instruction.
// RUN: cg-opt %s -p 'cg-cuda{arch=sm_80}' --skip=cg-cuda-assemble-cubin --emit=ptx \
// RUN:   | FileCheck %s

// CHECK-LABEL: .entry exact
// CHECK-NOT: {{approx|ftz}}
// CHECK: sqrt.rn.f32
// CHECK: div.rn.f32
// CHECK: mul.rn.f32
// CHECK: add.rn.f32
// CHECK: max.NaN.f32
// CHECK: fma.rn.f16
func.func @exact(%x: f32, %y: f32, %out: memref<f32>, %half: memref<f16>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %0 = math.sqrt %x : f32
    %1 = arith.divf %0, %y : f32
    %2 = arith.mulf %1, %x : f32
    %3 = arith.addf %2, %y : f32
    %4 = arith.maximumf %3, %x : f32
    memref.store %4, %out[] : memref<f32>
    %5 = arith.truncf %4 : f32 to f16
    %6 = math.fma %5, %5, %5 : f16
    memref.store %6, %half[] : memref<f16>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: .entry relaxed
// CHECK: sqrt.approx.f32
// CHECK: div.approx.f32
// CHECK: fma.rn.f32
// CHECK: rsqrt.approx.f32
// CHECK: tanh.approx.f32
func.func @relaxed(%x: f32, %y: f32, %out: memref<f32>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %0 = math.sqrt %x fastmath<afn> : f32
    %1 = arith.divf %0, %y fastmath<afn> : f32
    %2 = arith.mulf %1, %x fastmath<contract> : f32
    %3 = arith.addf %2, %y fastmath<contract> : f32
    %4 = math.rsqrt %3 fastmath<afn> : f32
    %5 = math.tanh %4 fastmath<afn> : f32
    memref.store %5, %out[] : memref<f32>
    gpu.terminator
  }
  return
}
