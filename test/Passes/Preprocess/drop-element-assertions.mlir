// RUN: cg-opt %s -p cg-stage-dispatch | FileCheck %s

// As PyTorch's exporter writes a batch norm. Its epsilon is rounded at compile time.
// CHECK-LABEL: func.func @main
// CHECK: cf.assert {{.*}} "on the host"
// CHECK: call @main_dispatch_0_elementwise_64
// CHECK-NOT: {{cf.assert|f64}}
// CHECK: arith.constant 9.99999974E-6 : f32
// CHECK-NOT: {{cf.assert|f64}}
func.func @main(%variance: tensor<64xf32>, %fits: i1) -> tensor<64xf32> {
  cf.assert %fits, "on the host"
  %wide = arith.constant 1.0e-5 : f64
  %zero = arith.constant 0.0 : f32
  %r = linalg.map ins(%variance : tensor<64xf32>) outs(%variance : tensor<64xf32>) (%v: f32, %unused: f32) {
    %epsilon = arith.truncf %wide : f64 to f32
    %sum = arith.addf %v, %epsilon : f32
    %nonzero = arith.cmpf one, %sum, %zero : f32
    cf.assert %nonzero, "zero element"
    linalg.yield %sum : f32
  }
  return %r : tensor<64xf32>
}
