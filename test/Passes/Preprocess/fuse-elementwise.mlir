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
