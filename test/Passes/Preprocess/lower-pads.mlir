// RUN: cg-opt %s -p 'func.func(convert-elementwise-to-linalg,cg-lower-pads)' | FileCheck %s

// CHECK-LABEL: @pads
// CHECK: %[[ROOTS:.+]] = linalg.generic
// CHECK: %[[FILLED:.+]] = linalg.fill
// CHECK: tensor.insert_slice %[[ROOTS]] into %[[FILLED]][1] [8] [1]
// CHECK: linalg.generic
// CHECK: arith.cmpi ult
// CHECK: scf.if
// CHECK-NEXT: tensor.extract %arg0
func.func @pads(%x: tensor<8xf32>, %with: f32) -> (tensor<11xf32>, tensor<11xf32>) {
  %roots = math.sqrt %x : tensor<8xf32>
  %computed = tensor.pad %roots low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %with : f32
  } : tensor<8xf32> to tensor<11xf32>
  %given = tensor.pad %x low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %with : f32
  } : tensor<8xf32> to tensor<11xf32>
  return %computed, %given : tensor<11xf32>, tensor<11xf32>
}
