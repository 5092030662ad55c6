// In f16, 2048 + 1 is 2048: a sum of ones in the order of the loops stops there.
// RUN: cg-opt %s --interpret --function=columns --input=3x2x1001xf16=1 --input=2xf16=1,-3 | FileCheck %s --check-prefix=LONG
// LONG: output 0: 2xf16=3004 3000
// RUN: cg-opt %s --interpret --function=columns --input=2x2x512xf16=1 --input=2xf16=2048 | FileCheck %s --check-prefix=SHORT
// SHORT: output 0: 2xf16=2048 2048
// RUN: cg-opt %s --interpret --function=products --input=4096xf16=1 --input=f16=0 | FileCheck %s --check-prefix=PRODUCTS
// PRODUCTS: output 0: f16=2048
// PRODUCTS: output 1: f16=4096
// PRODUCTS: output 2: f16=1

func.func @columns(%in: tensor<?x2x?xf16>, %start: tensor<2xf16>) -> tensor<2xf16> {
  %sums = linalg.reduce { arith.addf } ins(%in : tensor<?x2x?xf16>) outs(%start : tensor<2xf16>) dimensions = [0, 2]
  return %sums : tensor<2xf16>
}

// A contraction keeps the order of its loops. A sum of squares is none.
func.func @products(%in: tensor<4096xf16>, %start: tensor<f16>) -> (tensor<f16>, tensor<f16>, tensor<f16>) {
  %dot = linalg.dot ins(%in, %in : tensor<4096xf16>, tensor<4096xf16>) outs(%start : tensor<f16>) -> tensor<f16>
  %squares, %greatest = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]}
      ins(%in : tensor<4096xf16>) outs(%start, %start : tensor<f16>, tensor<f16>) {
  ^bb0(%x: f16, %sum: f16, %most: f16):
    %square = arith.mulf %x, %x : f16
    %next = arith.addf %square, %sum : f16
    %more = arith.maximumf %x, %most : f16
    linalg.yield %next, %more : f16, f16
  } -> (tensor<f16>, tensor<f16>)
  return %dot, %squares, %greatest : tensor<f16>, tensor<f16>, tensor<f16>
}
