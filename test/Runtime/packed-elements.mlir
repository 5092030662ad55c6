// RUN: cg-opt %s --emit=bundle -o %t.bundle
// RUN: %{fake-cuda} FAKE_CUDA_LOG=1 cg-run %t.bundle 2>&1 | FileCheck %s

// Buffers of packed elements are whole words; others keep their exact size.
// CHECK: allocate 8
// CHECK-NEXT: allocate 5
// CHECK-NEXT: allocate 12
func.func @main(%packed: memref<10xi4>, %bytes: memref<5xi8>) -> memref<18xi4> {
  %result = memref.alloc() : memref<18xi4>
  return %result : memref<18xi4>
}
