// RUN: cg-reduce %s -o - --repeat=1 %{test-plugin} --include=drop-steps \
// RUN:   -p 'cse,symbol-dce,func.func(cse,lower-affine),sccp,test-fail{on=scf.for},inline' \
// RUN:   | FileCheck %s

// CHECK: pipeline: "builtin.module(func.func(lower-affine),test-fail{on=scf.for})"
func.func @f(%x: f32, %out: memref<f32>) {
  affine.for %i = 0 to 8 {
    memref.store %x, %out[] : memref<f32>
  }
  return
}
