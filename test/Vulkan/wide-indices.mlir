// Indices of more than 32 bits in hand-written kernels give the interpreter's answer.

// REQUIRES: vulkan-device
// DEFINE: %{check} = %{python} %{inputs}/check_device.py
// DEFINE: %{data} = --input=8xindex=4294967297,-1,2147483648,-8589934592,7,4294967296,0,1099511627779
// RUN: split-file %s %t
// RUN: for arch in generic lavapipe; do \
// RUN:   %{check} %t/control.mlir "cg-vulkan{arch=$arch}" vulkan %{data} --input=index=4294967299 || exit 1; done
// RUN: %{check} %t/atomics.mlir 'cg-vulkan{arch=lavapipe}' vulkan %{data} --input=2xi64=0
// RUN: not cg-opt %t/atomics.mlir -p cg-vulkan 2>&1 | FileCheck %s
// CHECK: error: generic has no atomics of 64 bits

//--- control.mlir
func.func @control(%values: memref<8xindex>, %far: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %id = gpu.global_id x
    // An address whose terms do not fit.
    %past = affine.apply affine_map<(i)[s] -> ((i * 4294967296 + s) floordiv 2147483648 - 2)>(%id)[%far]
    %pair = vector.load %values[%past] : memref<8xindex>, vector<2xindex>
    %first = vector.extract %pair[0] : index from vector<2xindex>
    %chosen = scf.index_switch %first -> index
    case 1 { scf.yield %c4 : index }
    case 4294967297 { scf.yield %far : index }
    default {
      %rest = affine.apply affine_map<()[a, b] -> (a mod 1000003 + b ceildiv 3)>()[%first, %far]
      scf.yield %rest : index
    }
    %halved:2 = scf.while (%left = %chosen, %count = %c0) : (index, index) -> (index, index) {
      %goes_on = arith.cmpi ugt, %left, %c1 : index
      scf.condition(%goes_on) %left, %count : index, index
    } do {
    ^bb0(%left: index, %count: index):
      %half = arith.divui %left, %c2 : index
      %next = arith.addi %count, %c1 : index
      scf.yield %half, %next : index, index
    }
    %factors = vector.from_elements %halved#1, %chosen : vector<2xindex>
    %scaled = arith.muli %pair, %factors : vector<2xindex>
    vector.store %scaled, %values[%past] : memref<8xindex>, vector<2xindex>
    gpu.terminator
  }
  return
}

//--- atomics.mlir
func.func @atomics(%values: memref<8xindex>, %totals: memref<2xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1)
             workgroup(%sum: memref<2xi64, #gpu.address_space<workgroup>>) {
    %zero = arith.constant 0 : i64
    %index = memref.load %values[%tx] : memref<8xindex>
    %value = arith.index_cast %index : index to i64
    %is_first = arith.cmpi eq, %tx, %c0 : index
    scf.if %is_first {
      memref.store %zero, %sum[%c1] : memref<2xi64, #gpu.address_space<workgroup>>
    }
    gpu.barrier
    %0 = memref.atomic_rmw addi %value, %sum[%c1] : (i64, memref<2xi64, #gpu.address_space<workgroup>>) -> i64
    %1 = memref.atomic_rmw mins %value, %totals[%c0] : (i64, memref<2xi64>) -> i64
    gpu.barrier
    scf.if %is_first {
      %total = memref.load %sum[%c1] : memref<2xi64, #gpu.address_space<workgroup>>
      memref.store %total, %totals[%c1] : memref<2xi64>
    }
    gpu.terminator
  }
  return
}
