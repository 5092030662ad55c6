// What the installed IREE dumps reads, as executable sources and as a log.
// REQUIRES: iree-compile
// RUN: rm -rf %t && iree-compile %s --iree-hal-target-device=cuda --iree-cuda-target=sm_80 \
// RUN:   --iree-hal-dump-executable-sources-to=%t --compile-to=executable-configurations \
// RUN:   --mlir-print-ir-after-all -o /dev/null 2> %t.log
// RUN: cg-opt %t/*matmul*.mlir --interpret --input=8x16xf32=2 --input=16x8xf32=3 --expected-output=8x8xf32=96
// RUN: cg-opt %t/*softmax*.mlir --interpret --input=8x16xf32=1 --expected-output=8x16xf32=0.0625
// RUN: cg-opt --from-log=%t.log --stop-after=iree-hal-materialize-interfaces | cg-opt -p cg-stage-import \
// RUN:   | FileCheck %s
// CHECK-DAG: linalg.{{matmul|generic}}
// CHECK-DAG: linalg.softmax

func.func @matmul(%a: tensor<8x16xf32>, %b: tensor<16x8xf32>) -> tensor<8x8xf32> {
  %zero = arith.constant dense<0.0> : tensor<8x8xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<8x16xf32>, tensor<16x8xf32>) outs(%zero : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %0 : tensor<8x8xf32>
}

func.func @softmax(%a: tensor<8x16xf32>) -> tensor<8x16xf32> {
  %empty = tensor.empty() : tensor<8x16xf32>
  %0 = linalg.softmax dimension(1) ins(%a : tensor<8x16xf32>) outs(%empty : tensor<8x16xf32>) -> tensor<8x16xf32>
  return %0 : tensor<8x16xf32>
}
