// RUN: cg-opt %s --verify-diagnostics

func.func private @work(memref<4xf32>)

func.func @late_binding(%view: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  // expected-note @below {{it follows this op}}
  call @work(%view) : (memref<4xf32>) -> ()
  // expected-error @below {{must come before any call or op with regions}}
  cg.binding %view set(0) binding(0) offset(%c0) alignment(16) : memref<4xf32>
  return
}
