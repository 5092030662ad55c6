// RUN: cg-opt %s -p cg-stage-dispatch | FileCheck %s
// RUN: cg-opt %s -p cg-stage-dispatch -o %t
// RUN: cg-opt %t -p cg-stage-dispatch | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK: call @main_dispatch_0_elementwise_8(%arg0,
// CHECK: call @main_dispatch_1_elementwise_8(%arg1,
// CHECK: call @main_dispatch_0_elementwise_8(%arg2, {{.*}} {cg.name = "main_dispatch_2_elementwise_8"}
// CHECK-COUNT-2: func.func private
// CHECK-NOT: func.func
func.func @main(%a: tensor<8xf32>, %b: tensor<8xf32>, %c: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) {
  %x = math.exp %a : tensor<8xf32>
  %y = math.log %b : tensor<8xf32>
  %z = math.exp %c : tensor<8xf32>
  return %x, %y, %z : tensor<8xf32>, tensor<8xf32>, tensor<8xf32>
}
