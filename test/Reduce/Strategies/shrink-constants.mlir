// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=shrink-constants --test="grep -qE '^[^/]*(to [0-9][0-9])'"
// RUN: %{reduce} | FileCheck %s

// CHECK: affine.for %{{.+}} = 0 to 10 {
// CHECK: arith.constant 1 : index
// CHECK: memref<100xf32>
func.func @f() {
  affine.for %i = 0 to 100 {
    %0 = arith.constant 100 : index
    %1 = memref.alloc() : memref<100xf32>
  }
  return
}
