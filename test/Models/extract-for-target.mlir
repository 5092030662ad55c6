// Padding on load, rows and splits depend on the target, and so do the names of the dispatches.
// DEFINE: %{check} = %{python} %S/Inputs/check_extraction.py %s
// RUN: %{check} 'cg-cuda{arch=sm_90}' 1 | FileCheck %s --check-prefixes=SAME,CUDA --implicit-check-not=DIFFERS
// RUN: %{check} 'cg-rocm{arch=gfx942 split=1}' 1 | FileCheck %s --check-prefix=SAME --implicit-check-not=DIFFERS
// A copy is the same even though canonicalization takes its op away.
// SAME: main_copy_0_8x100 is the same
// CUDA: main_dispatch_0_conv_1x8x8x3x16 is the same
// SAME: rowwise_8x100 is the same
// SAME: reduction{{.*}} is the same
// CUDA: reduction{{.*}} is the same

// RUN: cg-opt %s -p 'cg-extract-dispatch{name=0}' 2>&1 | FileCheck %s --check-prefix=WARNS
// WARNS: warning: no target is set, so a pipeline may form and number its dispatches differently
// RUN: not cg-opt %s -p 'cg-extract-dispatch{name=0 arch=sm_9}' 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: {{.*}}sm_9

func.func @main(%image: tensor<1x8x16xf16>, %filter: tensor<3x16x8xf16>, %init: tensor<1x8x8xf32>,
                %rows: tensor<8x100xf32>, %long: tensor<1048576xf32>, %start: tensor<f32>)
    -> (tensor<1x8x8xf32>, tensor<8x100xf32>, tensor<f32>, tensor<8x100xf32>) {
  %zero = arith.constant 0.0 : f16
  %padded = tensor.pad %image low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %zero : f16
  } : tensor<1x8x16xf16> to tensor<1x10x16xf16>
  %conv = linalg.conv_1d_nwc_wcf ins(%padded, %filter : tensor<1x10x16xf16>, tensor<3x16x8xf16>)
      outs(%init : tensor<1x8x8xf32>) -> tensor<1x8x8xf32>
  %empty = tensor.empty() : tensor<8x100xf32>
  %softmax = linalg.softmax dimension(1) ins(%rows : tensor<8x100xf32>) outs(%empty : tensor<8x100xf32>) -> tensor<8x100xf32>
  %sum = linalg.reduce { arith.addf } ins(%long : tensor<1048576xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %conv, %softmax, %sum, %rows : tensor<1x8x8xf32>, tensor<8x100xf32>, tensor<f32>, tensor<8x100xf32>
}
