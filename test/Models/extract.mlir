// RUN: cg-opt %s -p 'cg-extract-dispatch{name=2}' | FileCheck %s
// RUN: cg-opt %s -p 'cg-stage-dispatch,cg-extract-dispatch{name=matmul}' | FileCheck %s

// The kernel writes into the middle of a larger buffer.
// CHECK: func.func @main(%arg0: memref<24x16xf16> {cg.access = #cg.access<read>},
// CHECK-SAME: %arg3: memref<26x40xf32>)
// CHECK-NEXT: %[[MIDDLE:.+]] = memref.subview %arg3[1, 0]
// CHECK-NEXT: call @main_dispatch_2_matmul_24x40x16(%arg0, %arg1, %arg2, %[[MIDDLE]])
// CHECK: func.func private @main_dispatch_2_matmul_24x40x16
// CHECK-NOT: func.func

// RUN: %{python} %S/Inputs/check_extraction.py %s 'cg-cuda{arch=sm_90}' 1 | FileCheck %s --check-prefix=SAME
// RUN: %{python} %S/Inputs/check_extraction.py %s 'cg-vulkan{arch=rdna2}' 1 | FileCheck %s --check-prefix=SAME
// SAME-COUNT-5: is the same

// A dynamic size comes from the inputs, and a dispatch that shares a kernel has its own name.
// RUN: cg-opt %s -p 'cg-extract-dispatch{name=3}' --interpret --input=5xf32=4 --input=5xf32=0 \
// RUN:   --expected-output=5xf32=2
// RUN: cg-opt %s -p 'cg-extract-dispatch{name=4}' | FileCheck %s --check-prefix=SHARED
// SHARED: func.func private @main_dispatch_4_elementwise_24x16

// RUN: not cg-opt %s -p 'cg-extract-dispatch{name=main_dispatch_2_matmul_24x40x61}' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NEAR
// NEAR: error: no dispatch is named 'main_dispatch_2_matmul_24x40x61'; did you mean 'main_dispatch_2_matmul_24x40x16'

// RUN: not cg-opt %s -p 'cg-extract-dispatch{name=elementwise}' 2>&1 | FileCheck %s --check-prefix=SEVERAL
// SEVERAL: error: 'elementwise' is part of several names:
// SEVERAL-NEXT: main_dispatch_0_elementwise_24x16
// SEVERAL-NEXT: main_dispatch_3_elementwise_D

func.func @main(%a: tensor<24x16xf16>, %b: tensor<16x40xf16>, %c: tensor<24x40xf32>, %d: tensor<?xf32>, %e: tensor<24x16xf16>)
    -> (tensor<26x40xf32>, tensor<?xf32>, tensor<24x16xf16>) {
  %zero = arith.constant 0.0 : f32
  %x = math.exp %a : tensor<24x16xf16>
  %p = linalg.matmul ins(%x, %b : tensor<24x16xf16>, tensor<16x40xf16>) outs(%c : tensor<24x40xf32>) -> tensor<24x40xf32>
  %padded = tensor.pad %p low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<24x40xf32> to tensor<26x40xf32>
  %roots = math.sqrt %d : tensor<?xf32>
  %y = math.exp %e : tensor<24x16xf16>
  return %padded, %roots, %y : tensor<26x40xf32>, tensor<?xf32>, tensor<24x16xf16>
}
