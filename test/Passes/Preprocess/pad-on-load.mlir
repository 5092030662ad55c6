// DEFINE: %{pad} = cg-decompose-to-generics,cg-pad-on-load
// RUN: cg-opt %s -p 'cg-set-target{arch=sm_80},func.func(%{pad})' | FileCheck %s
// RUN: cg-opt %s -p 'cg-set-target{arch=sm_80},func.func(%{pad}{min-channels=17})' | FileCheck %s --check-prefix=LEFT
// RUN: cg-opt %s -p 'cg-set-target{arch=rdna2},func.func(%{pad})' | FileCheck %s --check-prefix=LEFT
// LEFT: tensor.pad
// LEFT-NOT: cg.on_load

// The convolution's kernel reads a view. The other user still gets a padded tensor.
// RUN: cg-opt %s -p 'cg-set-target{arch=sm_80},cg-stage-dispatch' | FileCheck %s --check-prefix=KERNELS
// KERNELS-DAG: func private @conv_dispatch_{{.}}_pad
// KERNELS-DAG: cg.padded_view %arg{{.}} low [0, 1, 0] : memref<1x8x16xf16> to memref<1x11x16xf16>

// CHECK: %[[SHARED:.*]] = tensor.pad
// CHECK-NOT: cg.on_load
// CHECK: %[[OWN:.*]] = tensor.pad %arg0 low[0, 1, 0] high[0, 2, 0]
// CHECK: } {cg.on_load}
// CHECK: linalg.generic {{.*}} ins(%[[OWN]], %arg1
// CHECK: return %{{.*}}, %[[SHARED]]
func.func @conv(%image: tensor<1x8x16xf16>, %filter: tensor<3x16x8xf16>, %init: tensor<1x9x8xf32>)
    -> (tensor<1x9x8xf32>, tensor<1x11x16xf16>) {
  %zero = arith.constant 0.0 : f16
  %padded = tensor.pad %image low[0, 1, 0] high[0, 2, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %zero : f16
  } : tensor<1x8x16xf16> to tensor<1x11x16xf16>
  %r = linalg.conv_1d_nwc_wcf ins(%padded, %filter : tensor<1x11x16xf16>, tensor<3x16x8xf16>)
      outs(%init : tensor<1x9x8xf32>) -> tensor<1x9x8xf32>
  return %r, %padded : tensor<1x9x8xf32>, tensor<1x11x16xf16>
}
