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
// CHECK: arith.minimumf %arg0, %arg2
// CHECK: arith.maximumf %{{.+}}, %arg1
func.func private @others(%x: f32, %low: f32, %high: f32) -> f32 {
  %clamped = math.clampf %x to [%low, %high] : f32
  return %clamped : f32
}

gpu.module @kernels {
  // Only where all lanes come is a reduction a butterfly.
  // CHECK-LABEL: @sums
  // CHECK: scf.for
  // CHECK-COUNT-5: gpu.shuffle xor
  // CHECK: scf.if
  // CHECK-NEXT: gpu.subgroup_reduce add
  gpu.func @sums(%x: f32, %count: index) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %thread = gpu.thread_id x
    scf.for %i = %zero to %count step %one {
      %all = gpu.subgroup_reduce add %x : (f32) -> f32
      %is_early = arith.cmpi ult, %thread, %i : index
      scf.if %is_early {
        %some = gpu.subgroup_reduce add %all : (f32) -> f32
      }
    }
    gpu.return
  }
}
