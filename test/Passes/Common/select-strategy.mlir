// RUN: cg-opt %s --split-input-file --mlir-print-local-scope -p 'cg-cuda{arch=sm_90}' \
// RUN:   --stop-after=cg-select-strategy | FileCheck %s
// RUN: cg-opt %s --split-input-file -p 'cg-cuda{arch=sm_86}' --stop-after=cg-select-strategy \
// RUN:   | FileCheck %s --check-prefix=SMALL
// RUN: cg-opt %s --split-input-file -p cg-cuda --stop-after=cg-select-strategy \
// RUN:   --remarks-filter=cg -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK

// CHECK: #cg.strategy<tensor_core, tile = [128, 256, 64], threads = 256, stages = 4>
// SMALL: #cg.strategy<tensor_core, tile = [128, 128, 32], threads = 128, stages = 3>
func.func @large(%a: tensor<4096x4096xf16>, %b: tensor<4096x4096xf16>, %c: tensor<4096x4096xf32>) -> tensor<4096x4096xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4096x4096xf16>, tensor<4096x4096xf16>) outs(%c : tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
  return %r : tensor<4096x4096xf32>
}

// -----

// Without a loop over k there is no wgmma, and so no tile for it.
// CHECK: #cg.strategy<tensor_core, tile = [128, 128, 64], threads = 128>
func.func @shallow(%a: tensor<4096x64xf16>, %b: tensor<64x4096xf16>, %c: tensor<4096x4096xf32>) -> tensor<4096x4096xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4096x64xf16>, tensor<64x4096xf16>) outs(%c : tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
  return %r : tensor<4096x4096xf32>
}

// -----

// Small tiles that divide the extents, so that most compute units get one.
// CHECK: #cg.strategy<tensor_core, tile = [16, 64, 64]
func.func @skinny(%a: tensor<80x1280xf16>, %b: tensor<1280x1280xf16>, %c: tensor<80x1280xf32>) -> tensor<80x1280xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<80x1280xf16>, tensor<1280x1280xf16>) outs(%c : tensor<80x1280xf32>) -> tensor<80x1280xf32>
  return %r : tensor<80x1280xf32>
}

// -----

// CHECK: #cg.strategy<tensor_core, tile = [16, 128, 64], threads = 256
func.func @hinted(%a: tensor<80x1280xf16>, %b: tensor<1280x1280xf16>, %c: tensor<80x1280xf32>) -> tensor<80x1280xf32> {
  %r = linalg.matmul {cg.tile_hint = array<i64: 16, 128, 0>, cg.threads_hint = 256} ins(%a, %b : tensor<80x1280xf16>, tensor<1280x1280xf16>) outs(%c : tensor<80x1280xf32>) -> tensor<80x1280xf32>
  return %r : tensor<80x1280xf32>
}

// -----

// CHECK: #cg.strategy<register_tiled, tile = [256, 128, 16], threads = 256
func.func @single(%a: tensor<4096x4096xf32>, %b: tensor<4096x4096xf32>, %c: tensor<4096x4096xf32>) -> tensor<4096x4096xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4096x4096xf32>, tensor<4096x4096xf32>) outs(%c : tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
  return %r : tensor<4096x4096xf32>
}

// -----

// CHECK: #cg.strategy<reduction, tile = [1, 1024], threads = 256>
func.func @rows(%x: tensor<500x4096xf32>, %init: tensor<500xf32>) -> tensor<500xf32> {
  %r = linalg.reduce { arith.addf } ins(%x : tensor<500x4096xf32>) outs(%init : tensor<500xf32>) dimensions = [1]
  return %r : tensor<500xf32>
}

// -----

// CHECK: #cg.strategy<elementwise, tile = [2048], threads = 256>
func.func @halves(%x: tensor<100000xf16>) -> tensor<100000xf16> {
  %r = arith.negf %x : tensor<100000xf16>
  return %r : tensor<100000xf16>
}

// -----

// CHECK: #cg.strategy<general, tile = [128, 0], threads = 128>
// REMARK: not reduction: the result may depend on the order of the reduction
func.func @ordered(%x: tensor<500x4096xf32>, %init: tensor<500xf32>) -> tensor<500xf32> {
  %r = linalg.reduce { arith.divf } ins(%x : tensor<500x4096xf32>) outs(%init : tensor<500xf32>) dimensions = [1]
  return %r : tensor<500xf32>
}

// -----

// CHECK: #cg.strategy<elementwise, tile = [8, 64], threads = 64>
func.func @hinted_elementwise(%x: tensor<100x200xf32>, %y: tensor<100x200xf32>) -> tensor<100x200xf32> {
  %r = linalg.exp {cg.tile_hint = array<i64: 8, 64>, cg.threads_hint = 64}
      ins(%x : tensor<100x200xf32>) outs(%y : tensor<100x200xf32>) -> tensor<100x200xf32>
  return %r : tensor<100x200xf32>
}
