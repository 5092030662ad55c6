// RUN: cg-opt %s | FileCheck %s --check-prefix=READ
// READ: dense_resource<__elided__>

// RUN: cg-opt %s --cg-fill-elided -o %t.0 2>&1 | FileCheck %s --check-prefix=NOTE
// NOTE: note: made up data from seed 0 for 2 elided constants
// RUN: FileCheck %s < %t.0
// RUN: cg-opt %s --cg-fill-elided | diff - %t.0
// RUN: cg-opt %s --cg-fill-elided=seed=1 | not diff - %t.0

// CHECK: dense<[[DATA:\[.*\]]]> : tensor<4xf16>
// CHECK-NOT: [[DATA]]
// CHECK: dense_resource<kept>
func.func @f() -> (tensor<4xf16>, tensor<4xf16>, tensor<1xi8>) {
  %0 = arith.constant dense_resource<__elided__> : tensor<4xf16>
  %1 = arith.constant dense_resource<__elided__> : tensor<4xf16>
  %2 = arith.constant dense_resource<kept> : tensor<1xi8>
  return %0, %1, %2 : tensor<4xf16>, tensor<4xf16>, tensor<1xi8>
}
{-# dialect_resources: {builtin: {kept: "0x0100000007"}} #-}
