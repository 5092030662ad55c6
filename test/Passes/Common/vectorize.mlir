// RUN: cg-opt %s --split-input-file --mlir-print-local-scope -p 'cg-cuda{arch=sm_90}' \
// RUN:   --stop-after=cg-vectorize | FileCheck %s
// RUN: cg-opt %s --split-input-file -p cg-cuda --skip=cg-tile-reductions --stop-after=cg-vectorize \
// RUN:   --remarks-filter=cg -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK

// Tensor cores sum in f32 whatever the result is.
// CHECK-LABEL: func.func private @half_result_
// CHECK: vector.transfer_read {{.*}} {in_bounds = [false, true]} : memref<5x16xf16>, vector<16x16xf16>
// CHECK: arith.extf
// CHECK: scf.for
// CHECK: vector.contract {{.*}} into vector<16x16xf32>
// CHECK: arith.truncf
// CHECK: vector.transfer_write
// REMARK: not vectorized: dimension 2 has 256 elements, but its tile size is 64
func.func @half_result(%a: tensor<5x256xf16>, %b: tensor<256x16xf16>, %c: tensor<5x16xf16>) -> tensor<5x16xf16> {
  %r = linalg.matmul ins(%a, %b : tensor<5x256xf16>, tensor<256x16xf16>) outs(%c : tensor<5x16xf16>) -> tensor<5x16xf16>
  return %r : tensor<5x16xf16>
}

// -----

// Positions past the end of the last tile keep their partial result.
// CHECK-LABEL: func.func private @ragged_maximum_
// CHECK: %[[NEUTRAL:.+]] = arith.constant dense<0xFF800000> : vector<1024xf32>
// CHECK: %[[PARTIAL:.+]] = scf.for {{.*}} iter_args(%[[OLD:.+]] = %[[NEUTRAL]])
// CHECK: %[[NEW:.+]] = arith.maximumf
// CHECK: arith.select %{{.+}}, %[[NEW]], %[[OLD]]
// CHECK: vector.multi_reduction <maximumf>, %[[PARTIAL]]
func.func @ragged_maximum(%x: tensor<4x3000xf32>, %init: tensor<4xf32>) -> tensor<4xf32> {
  %r = linalg.reduce { arith.maximumf } ins(%x : tensor<4x3000xf32>) outs(%init : tensor<4xf32>) dimensions = [1]
  return %r : tensor<4xf32>
}
