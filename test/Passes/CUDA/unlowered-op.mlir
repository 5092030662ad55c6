// RUN: not cg-opt %s -p cg-cuda --skip=cg-emulate-small-floats 2>&1 | FileCheck %s

func.func @main(%x: tensor<8xf8E5M2>) -> tensor<8xf32> {
  // CHECK: unlowered-op.mlir:[[@LINE+1]]:8: error: no step has lowered 'arith.extf' of type '(f8E5M2) -> f32'
  %r = arith.extf %x : tensor<8xf8E5M2> to tensor<8xf32>
  return %r : tensor<8xf32>
}
