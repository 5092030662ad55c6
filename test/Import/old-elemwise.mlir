// The inputs are cast to the type of the output, and a scalar stands for a whole operand.
// RUN: cg-opt %s --interpret --input=2xi8=-1,100 --input=0.5 --input=2xf32=-1.5,2 --input=2xf64=0 | FileCheck %s
// RUN: sed 's/max_signed/div_unsigned/' %s | not cg-opt 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: error: the function and the operands of 'linalg.elemwise_binary' do not go together

func.func @f(%a: tensor<2xi8>, %s: f32, %t: tensor<2xf32>, %m: memref<2xf64>)
    -> (tensor<2xi32>, tensor<2xi32>, tensor<2xf32>, tensor<2xf32>, tensor<2xi8>, tensor<2xi32>) {
  %e = tensor.empty() : tensor<2xi32>
  // CHECK: output 0: 2xi32=510 200
  %0 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>, cast = #linalg.type_fn<cast_unsigned>}
      ins(%a, %a : tensor<2xi8>, tensor<2xi8>) outs(%e : tensor<2xi32>) -> tensor<2xi32>
  // CHECK: output 1: 2xi32=-2 102
  %1 = linalg.elemwise_binary ins(%a, %t : tensor<2xi8>, tensor<2xf32>) outs(%e : tensor<2xi32>) -> tensor<2xi32>
  // CHECK: output 2: 2xf32=0.5 2
  %2 = linalg.elemwise_binary {fun = #linalg.binary_fn<max_signed>}
      ins(%t, %s : tensor<2xf32>, f32) outs(%t : tensor<2xf32>) -> tensor<2xf32>
  // CHECK: output 3: 2xf32=-255 -100
  %3 = linalg.elemwise_unary {cast = #linalg.type_fn<cast_unsigned>, fun = #linalg.unary_fn<negf>}
      ins(%a : tensor<2xi8>) outs(%t : tensor<2xf32>) -> tensor<2xf32>
  // CHECK: output 4: 2xi8=-2 100
  %4 = linalg.elemwise_binary {fun = #linalg.binary_fn<min_unsigned>}
      ins(%a, %1 : tensor<2xi8>, tensor<2xi32>) outs(%a : tensor<2xi8>) -> tensor<2xi8>
  // CHECK: output 5: 2xi32=-255 -100
  %5 = linalg.elemwise_binary {fun = #linalg.binary_fn<sub>, cast = #linalg.type_fn<cast_unsigned>}
      ins(%s, %a : f32, tensor<2xi8>) outs(%e : tensor<2xi32>) -> tensor<2xi32>
  // CHECK: output 6: 2xf64=0.25 0.25
  linalg.elemwise_unary {fun = #linalg.unary_fn<square>} ins(%s : f32) outs(%m : memref<2xf64>)
  return %0, %1, %2, %3, %4, %5 : tensor<2xi32>, tensor<2xi32>, tensor<2xf32>, tensor<2xf32>, tensor<2xi8>, tensor<2xi32>
}
