// RUN: not cg-opt %s --split-input-file -p cg-stage-import 2>&1 | FileCheck %s

func.func @f(%a: tensor<4xf32>) {
  // CHECK: errors.mlir:[[#@LINE+1]]:{{.*}} error: 'iree_linalg_ext.fft' is outside the part of IREE that can be read here; use --tool
  %0 = iree_linalg_ext.fft outs(%a : tensor<4xf32>)
}

// -----

func.func @f() {
  // CHECK: errors.mlir:[[#@LINE+1]]:{{.*}} error: 'rock.attention' is outside the part of rocMLIR
  "rock.attention"() : () -> ()
}

// -----

// CHECK: error: {{.*}}'tt.func'
// CHECK: note: use --tool
tt.func @f() {}

// -----

func.func @f(%a: !flow.dispatch.tensor<readonly:8xf32>) {
  // CHECK: errors.mlir:[[#@LINE+1]]:{{.*}} error: the sizes of this slice are not those of 'tensor<4xf32>'
  %0 = flow.dispatch.tensor.load %a, offsets = [0], sizes = [2], strides = [1] : !flow.dispatch.tensor<readonly:8xf32> -> tensor<4xf32>
  return
}

// -----

func.func @f() {
  %id = hal.interface.workgroup.id[0] : index
  // CHECK: error: a subspan needs an offset, and a size for each dynamic dimension, that follow from
  %0 = hal.interface.binding.subspan set(0) binding(0) offset(%id) : memref<4xf32>
  return
}

// -----

// CHECK: error: the encoding #iree_encoding.identity cannot be imported; use --tool
func.func @f(%a: !flow.dispatch.tensor<readonly:tensor<8xf32, #iree_encoding.identity>>) {
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x3xf32, 3x1>) {
  // CHECK: error: the operands and attributes of 'migraphx.transpose' do not give 'tensor<2x3xf32>'
  %0 = migraphx.transpose %a {permutation = [1, 0]} : <2x3xf32, 3x1> -> <2x3xf32, 3x1>
  return
}

// -----

// An error in old IR is reported on the user's own line.
func @f() {
  %0 = linalg.init_tensor [
    4] : tensor<4xf32>
  // CHECK: errors.mlir:[[#@LINE+1]]:{{.*}} error: use of undeclared SSA value name
  %1 = arith.negf %absent : f32
  return
}
