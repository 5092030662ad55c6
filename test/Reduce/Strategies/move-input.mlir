// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 %{test-plugin} --include=move-input \
// DEFINE:   -p 'cse,lower-affine,test-fail{on=scf.for},sccp'
// RUN: %{reduce} | FileCheck %s
// RUN: %{reduce} --keep-input-level | FileCheck %s --check-prefix=KEPT

// CHECK: scf.for %
// CHECK: pipeline: "builtin.module(test-fail{on=scf.for})"
// KEPT: affine.for
// KEPT: pipeline: "builtin.module(cse,lower-affine,test-fail{on=scf.for})"
func.func @f(%x: f32, %out: memref<f32>) {
  affine.for %i = 0 to 8 {
    memref.store %x, %out[] : memref<f32>
  }
  return
}
