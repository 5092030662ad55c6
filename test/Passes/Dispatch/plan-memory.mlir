// RUN: cg-opt %s --split-input-file -p 'func.func(cg-plan-memory)' | FileCheck %s

// CHECK-LABEL: func.func @chain
// CHECK: %[[SLOT:.+]] = memref.alloc() : memref<32xf32>
// CHECK: %[[A:.+]] = memref.reinterpret_cast %[[SLOT]] {{.*}} to memref<8xf32>
// CHECK: %[[B:.+]] = memref.alloc() : memref<8xf32>
// CHECK: %[[C:.+]] = memref.reinterpret_cast %[[SLOT]] {{.*}} to memref<4x8xf32>
// CHECK: %[[RESULT:.+]] = memref.alloc()
// CHECK: call @step(%[[A]], %[[B]])
// CHECK-NEXT: call @spread(%[[B]], %[[C]])
// CHECK-NEXT: memref.dealloc %[[B]]
// CHECK: call @step({{.*}}, %[[RESULT]])
// CHECK-NEXT: memref.dealloc %[[SLOT]]
// CHECK-NEXT: return %[[RESULT]]
func.func private @step(memref<8xf32>, memref<8xf32>)
func.func private @spread(memref<8xf32>, memref<4x8xf32>)
func.func @chain(%x: memref<8xf32>) -> memref<8xf32> {
  %a = memref.alloc() : memref<8xf32>
  %b = memref.alloc() : memref<8xf32>
  %c = memref.alloc() : memref<4x8xf32>
  %r = memref.alloc() : memref<8xf32>
  call @step(%x, %a) : (memref<8xf32>, memref<8xf32>) -> ()
  call @step(%a, %b) : (memref<8xf32>, memref<8xf32>) -> ()
  call @spread(%b, %c) : (memref<8xf32>, memref<4x8xf32>) -> ()
  // A use of a view keeps the buffer alive.
  %row = memref.subview %c[0, 0] [1, 8] [1, 1] : memref<4x8xf32> to memref<8xf32, strided<[1]>>
  %dense = memref.cast %row : memref<8xf32, strided<[1]>> to memref<8xf32>
  call @step(%dense, %r) : (memref<8xf32>, memref<8xf32>) -> ()
  return %r : memref<8xf32>
}

// -----

// CHECK-LABEL: func.func @dynamic_and_escaping
// CHECK: %[[DYNAMIC:.+]] = memref.alloc(%arg1)
// CHECK: memref.copy
// CHECK-NEXT: memref.dealloc %[[DYNAMIC]]
// CHECK-NOT: memref.dealloc
func.func @dynamic_and_escaping(%x: memref<?xf32>, %n: index, %which: i1) -> memref<?xf32> {
  %a = memref.alloc(%n) : memref<?xf32>
  %b = memref.alloc(%n) : memref<?xf32>
  memref.copy %a, %b : memref<?xf32> to memref<?xf32>
  %r = arith.select %which, %b, %x : memref<?xf32>
  return %r : memref<?xf32>
}
