// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'func.func(convert-elementwise-to-linalg,cg-decompose-to-generics,cg-fuse-elementwise)' | FileCheck %s

// CHECK-LABEL: @extension_joins_contraction
// CHECK: linalg.generic {{.*}}"reduction"{{.*}} ins(%arg0, %arg1 : tensor<8x8xf16>
// CHECK-NOT: linalg.generic
func.func @extension_joins_contraction(%a: tensor<8x8xf16>, %b: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %x = arith.extf %a : tensor<8x8xf16> to tensor<8x8xf32>
  %r = linalg.matmul ins(%x, %b : tensor<8x8xf32>, tensor<8x8xf32>) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}

// CHECK-LABEL: @arithmetic_stays_out
// CHECK: math.exp
// CHECK: linalg.generic {{.*}}"reduction"
func.func @arithmetic_stays_out(%a: tensor<8x8xf32>, %b: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %x = math.exp %a : tensor<8x8xf32>
  %r = linalg.matmul ins(%x, %b : tensor<8x8xf32>, tensor<8x8xf32>) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}

// The batch would become the operand's last dimension.
// CHECK-LABEL: @keeps_wide_accesses
// CHECK: %[[MOVED:.+]] = linalg.generic
// CHECK: linalg.generic {{.*}} ins(%[[MOVED]], %arg1
func.func @keeps_wide_accesses(%a: tensor<8x8x2xf16>, %b: tensor<2x8x8xf16>, %c: tensor<2x8x8xf32>) -> tensor<2x8x8xf32> {
  %empty = tensor.empty() : tensor<2x8x8xf16>
  %t = linalg.transpose ins(%a : tensor<8x8x2xf16>) outs(%empty : tensor<2x8x8xf16>) permutation = [2, 0, 1]
  %r = linalg.batch_matmul ins(%t, %b : tensor<2x8x8xf16>, tensor<2x8x8xf16>) outs(%c : tensor<2x8x8xf32>) -> tensor<2x8x8xf32>
  return %r : tensor<2x8x8xf32>
}

// CHECK-LABEL: @keeps_tensor_cores
// CHECK: arith.sitofp
// CHECK: linalg.generic {{.*}}"reduction"
func.func @keeps_tensor_cores(%a: tensor<8x8xi8>, %b: tensor<8x8xf16>, %c: tensor<8x8xf16>) -> tensor<8x8xf16> {
  %x = arith.sitofp %a : tensor<8x8xi8> to tensor<8x8xf16>
  %r = linalg.matmul ins(%x, %b : tensor<8x8xf16>, tensor<8x8xf16>) outs(%c : tensor<8x8xf16>) -> tensor<8x8xf16>
  return %r : tensor<8x8xf16>
}

// CHECK-LABEL: @result_with_two_users
// CHECK: %[[BOTH:.+]]:2 = linalg.generic
// CHECK-NOT: linalg.generic
// CHECK: return %[[BOTH]]#1, %[[BOTH]]#0
func.func @result_with_two_users(%a: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %x = math.exp %a : tensor<8xf32>
  %y = math.sin %x : tensor<8xf32>
  return %x, %y : tensor<8xf32>, tensor<8xf32>
}
