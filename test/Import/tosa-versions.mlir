// RUN: cg-opt %s --interpret --function=rescale --input=2x2xi32=100,100,-1000,7 | FileCheck %s --check-prefix=RESCALE
// RUN: cg-opt %s --interpret --function=rescale_operands --input=2xi8=10,-128 | FileCheck %s --check-prefix=OPERANDS
// RUN: cg-opt %s --interpret --function=transposed --input=1x1x2x1xf32=1,10 --input=1x1x3x1xf32=1,2,3 \
// RUN:   --input=1xf32=0 | FileCheck %s --check-prefix=TRANSPOSED

// The columns are halved and quartered, and 3 is added.
// RESCALE: 2x2xi8=[53 28][-128 5]
func.func @rescale(%x: tensor<2x2xi32>) -> tensor<2x2xi8> {
  %0 = "tosa.rescale"(%x) {double_round = true, input_zp = 0 : i32, multiplier = [1073741824 : i32, 1073741824 : i32],
      output_zp = 3 : i32, per_channel = true, scale32 = true, shift = [31 : i32, 32 : i32]} : (tensor<2x2xi32>) -> tensor<2x2xi8>
  return %0 : tensor<2x2xi8>
}

// OPERANDS: output 0: 2xi32=276 0
// OPERANDS: output 1: 2xi32=276 0
func.func @rescale_operands(%x: tensor<2xi8>) -> (tensor<2xi32>, tensor<2xi32>) {
  %0 = tosa.rescale %x {double_round = false, input_zp = -128 : i32, multiplier = array<i32: 16384>, output_zp = 0 : i32,
      per_channel = false, scale32 = false, shift = array<i8: 13>} : (tensor<2xi8>) -> tensor<2xi32>
  %multiplier = "tosa.const"() {value = dense<16384> : tensor<1xi16>} : () -> tensor<1xi16>
  %shift = "tosa.const"() {value = dense<13> : tensor<1xi8>} : () -> tensor<1xi8>
  %1 = tosa.rescale %x, %multiplier, %shift {double_round = false, input_zp = -128 : i32, output_zp = 0 : i32,
      per_channel = false, scale32 = false} : (tensor<2xi8>, tensor<1xi16>, tensor<1xi8>) -> tensor<2xi32>
  return %0, %1 : tensor<2xi32>, tensor<2xi32>
}

// TRANSPOSED: output 0: 1x1x5x1xf32=[{{\[\[}}1][2][13][20][30]]]
// TRANSPOSED: output 1: 1x1x4x1xf32=[{{\[\[}}2][13][20][30]]]
// TRANSPOSED: output 2: 1x1x3x1xf32=[{{\[\[}}2][13][20]]]
func.func @transposed(%x: tensor<1x1x2x1xf32>, %w: tensor<1x1x3x1xf32>, %b: tensor<1xf32>)
    -> (tensor<1x1x5x1xf32>, tensor<1x1x4x1xf32>, tensor<1x1x3x1xf32>) {
  %whole = tosa.transpose_conv2d %x, %w, %b {out_pad = array<i64: 0, 0, 0, 0>, out_shape = array<i64: 1, 1, 5, 1>, stride = array<i64: 1, 2>}
      : (tensor<1x1x2x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>) -> tensor<1x1x5x1xf32>
  %cropped = "tosa.transpose_conv2d"(%x, %w, %b) {out_pad = [0, 0, 1, 0], out_shape = [1, 1, 4, 1], stride = [1, 2]}
      : (tensor<1x1x2x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>) -> tensor<1x1x4x1xf32>
  %oldest = "tosa.transpose_conv2d"(%x, %w, %b) {dilation = [1, 1], out_pad = [0, 1], out_shape = [1, 1, 3, 1], stride = [1, 2]}
      : (tensor<1x1x2x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>) -> tensor<1x1x3x1xf32>
  return %whole, %cropped, %oldest : tensor<1x1x5x1xf32>, tensor<1x1x4x1xf32>, tensor<1x1x3x1xf32>
}

// RUN: cg-opt %s --interpret --function=newer --input=2x2xf32=1,2,3,4 --input=i1=1 | FileCheck %s --check-prefix=NEWER
// NEWER: 2xf32=3 3.5
func.func @newer(%x: tensor<2x2xf32>, %clamps: tensor<i1>) -> tensor<2xf32> {
  %flipped = tosa.transpose %x perms([1, 0]) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %most = tosa.reduce_max %flipped axis(1) nan_mode<IGNORE> : (tensor<2x2xf32>) -> tensor<2x1xf32>
  %shape = tosa.const_shape values(dense<2> : tensor<1xindex>) : () -> !tosa.shape<1>
  %flat = tosa.reshape %most, %shape : (tensor<2x1xf32>, !tosa.shape<1>) -> tensor<2xf32>
  %result = tosa.cond_if %clamps -> (tensor<2xf32>) {
    %clamped = tosa.clamp %flat min_val(0.0 : f32) max_val(3.5 : f32) : (tensor<2xf32>) -> tensor<2xf32>
    tosa.yield %clamped : tensor<2xf32>
  } else {
    tosa.yield %flat : tensor<2xf32>
  }
  return %result : tensor<2xf32>
}

// (5 - 1) * (7 - 2), wherever the zero points are written.
// RUN: cg-opt %s --interpret --function=zero_points --input=1x1x1xi8=5 --input=1x1x1xi8=7 \
// RUN:   --expected-output=1x1x1xi32=20 --expected-output=1x1x1xi32=20 --expected-output=1x1x1xi32=20
func.func @zero_points(%a: tensor<1x1x1xi8>, %b: tensor<1x1x1xi8>)
    -> (tensor<1x1x1xi32>, tensor<1x1x1xi32>, tensor<1x1x1xi32>) {
  %0 = "tosa.matmul"(%a, %b) {quantization_info = {a_zp = 1 : i32, b_zp = 2 : i32}}
      : (tensor<1x1x1xi8>, tensor<1x1x1xi8>) -> tensor<1x1x1xi32>
  %1 = tosa.matmul %a, %b {quantization_info = #tosa.matmul_quant<a_zp = 1, b_zp = 2>}
      : (tensor<1x1x1xi8>, tensor<1x1x1xi8>) -> tensor<1x1x1xi32>
  %2 = tosa.matmul %a, %b {a_zp = 1 : i32, b_zp = 2 : i32}
      : (tensor<1x1x1xi8>, tensor<1x1x1xi8>) -> tensor<1x1x1xi32>
  return %0, %1, %2 : tensor<1x1x1xi32>, tensor<1x1x1xi32>, tensor<1x1x1xi32>
}

// RUN: cg-opt %s --interpret --function=product --input=2x3xf32=1,2,3,4,5,6 | FileCheck %s --check-prefix=PRODUCT
// PRODUCT: output 0: 2x1xf32=[6][120]
// PRODUCT: output 1: 1x3xf32=[4 10 18]
func.func @product(%x: tensor<2x3xf32>) -> (tensor<2x1xf32>, tensor<1x3xf32>) {
  %rows = tosa.reduce_prod %x {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %columns = "tosa.reduce_prod"(%x) {axis = 0 : i64} : (tensor<2x3xf32>) -> tensor<1x3xf32>
  return %rows, %columns : tensor<2x1xf32>, tensor<1x3xf32>
}
