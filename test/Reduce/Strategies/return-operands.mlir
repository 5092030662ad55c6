// RUN: cg-reduce %s -o - --repeat=1 %{test-plugin} --include=return-operands \
// RUN:   -p 'canonicalize,test-fail{on=math.exp needs=math.sin}' | FileCheck %s

// CHECK: func.func @f
// CHECK-NEXT: %[[EXP:.+]] = math.exp
// CHECK-NEXT: %[[SIN:.+]] = math.sin %arg
// CHECK-NEXT: return %[[SIN]], %[[EXP]]
func.func @f(%x: f32, %out: memref<f32>) {
  %0 = math.exp %x : f32
  %1 = arith.mulf %0, %x : f32
  %2 = math.sin %1 : f32
  memref.store %2, %out[] : memref<f32>
  return
}
