// A real crash, which MLIR 16, 19 and 22 share.
// REQUIRES: mlir-opt-16, mlir-opt-19

// DEFINE: %{reduce} = cg-reduce %s -o %t.mlir --repeat=1 --exclude=shrink-sizes,shrink-constants \
// DEFINE:   -p 'builtin.module(cse,func.func(nvgpu-optimize-shared-memory),canonicalize)'
// RUN: %{reduce} --tool=mlir-opt-16 && FileCheck %s -DVERSION=16 < %t.mlir
// RUN: cg-reduce --check %t.mlir --tool=mlir-opt-16
// RUN: %{reduce} --tool=mlir-opt-19 && FileCheck %s -DVERSION=19 < %t.mlir

// CHECK: crash in nvgpu-optimize-shared-memory: SIGFPE
// CHECK: func.func @f(
// CHECK-NEXT: memref.alloc({{.*}}) : memref<1x?xf16, #gpu.address_space<workgroup>>
// CHECK-NEXT: memref.store
// CHECK-NEXT: memref.load
// CHECK-NEXT: return
// CHECK: pipeline: "builtin.module({{(func.func\()?}}nvgpu-optimize-shared-memory)
// CHECK: version: "{{.*}}version [[VERSION]].
!tile = memref<32x?xf16, #gpu.address_space<workgroup>>
func.func @stage(%n: index, %in: memref<?xf16>) -> f16 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %tile = memref.alloc(%n) : !tile
  scf.for %i = %zero to %n step %one {
    %0 = memref.load %in[%i] : memref<?xf16>
    memref.store %0, %tile[%zero, %i] : !tile
  }
  %1 = memref.load %tile[%one, %zero] : !tile
  return %1 : f16
}
