// RUN: split-file %s %t
// RUN: for f in tensor data strided copy recursive complex nested squares; do \
// RUN:   not cg-opt %t/$f.mlir --emit=bundle 2>&1 || exit 1; done | FileCheck %s

//--- tensor.mlir
// CHECK: error: a bundle cannot pass 'tensor<4xf32>'
func.func @f(%a: tensor<4xf32>) { return }

//--- data.mlir
// CHECK: error: 'arith.addf' cannot run on the host of a bundle
func.func @f(%a: f32) -> f32 {
  %0 = arith.addf %a, %a : f32
  return %0 : f32
}

//--- strided.mlir
// CHECK: error: a bundle passes dense buffers
func.func @f(%a: memref<4xf32, strided<[2]>>) { return }

//--- copy.mlir
// CHECK: error: 'memref.copy' cannot run on the host of a bundle, as a view is not contiguous
func.func @f(%a: memref<4xf32>, %b: memref<2xf32>) {
  %0 = memref.subview %a[0] [2] [2] : memref<4xf32> to memref<2xf32, strided<[2]>>
  memref.copy %0, %b : memref<2xf32, strided<[2]>> to memref<2xf32>
  return
}

//--- recursive.mlir
// CHECK: error: 'func.call' cannot run on the host of a bundle, as @f is recursive
func.func @f() {
  call @f() : () -> ()
  return
}

//--- complex.mlir
// CHECK: error: the host cannot hold values of type 'complex<f32>'
func.func @f(%a: memref<4xcomplex<f32>>) { return }

//--- nested.mlir
// CHECK: error: the host cannot hold values of type 'memref<4xf32>'
func.func @f(%a: memref<4xf32>) {
  %0 = memref.alloc() : memref<memref<4xf32>>
  memref.store %a, %0[] : memref<memref<4xf32>>
  return
}

//--- squares.mlir
// CHECK: error: 'arith.muli' cannot run on the host of a bundle, as its value takes too long
func.func @f(%a: index) -> index {
  %one = arith.constant 1 : index
  %end = arith.constant 100 : index
  %r = scf.for %i = %one to %end step %one iter_args(%x = %a) -> index {
    %square = arith.muli %x, %x : index
    scf.yield %square : index
  }
  return %r : index
}
