// RUN: cg-opt %s -p 'cg-set-target{arch=sm_80},cg-expand-unsupported-ops' -o %t.mlir
// RUN: FileCheck %s --input-file=%t.mlir --implicit-check-not=math.ipowi
// RUN: cg-opt %t.mlir --interpret --function=powers | FileCheck %s --check-prefix=VALUES

// VALUES: 243 -8 1 0 -1 1
// CHECK-LABEL: @powers
// CHECK: scf.for
func.func @powers() -> tensor<6xi32> {
  %bases = arith.constant dense<[3, -2, 7, 5, -1, 1]> : tensor<6xi32>
  %exponents = arith.constant dense<[5, 3, 0, -1, -3, -8]> : tensor<6xi32>
  %empty = tensor.empty() : tensor<6xi32>
  %powers = linalg.map { math.ipowi } ins(%bases, %exponents : tensor<6xi32>, tensor<6xi32>)
                                      outs(%empty : tensor<6xi32>)
  return %powers : tensor<6xi32>
}

// CHECK-LABEL: @others
// CHECK: arith.maximumf %arg0, %arg1
// CHECK: arith.minimumf %{{.+}}, %arg2
// CHECK-COUNT-5: gpu.shuffle
func.func private @others(%x: f32, %low: f32, %high: f32) -> f32 {
  %clamped = math.clampf %x to [%low, %high] : f32
  %sum = gpu.subgroup_reduce add %clamped : (f32) -> f32
  return %sum : f32
}
