// RUN: cg-opt %s -o %t.printed && cg-opt %t.printed | diff - %t.printed
// RUN: cg-opt %s --mlir-print-op-generic | cg-opt | diff - %t.printed
// RUN: cg-opt %s --emit-bytecode | cg-opt | diff - %t.printed
// RUN: cg-opt %s --cg-import-iree | FileCheck %s

#layout = #hal.pipeline.layout<constants = 3, bindings = [
  #hal.pipeline.binding<storage_buffer, "ReadOnly|Indirect">, // a comment
  #hal.pipeline.binding<storage_buffer>]>
#tiles = #iree_gpu.lowering_config<{workgroup = [2, 0], reduction = [0, 4]}>
#tuning = #iree_codegen.compilation_info<lowering_config = #tiles,
    translation_info = <pipeline = Reduce workgroup_size = [32, 2, 1] subgroup_size = 32>>

// A 64-bit size in two push constants, and a byte offset in a third.
// CHECK-LABEL: func.func @dynamic(
// CHECK-SAME: %[[IN:.+]]: memref<?x2xf32> {cg.access = #cg.access<read>}, %{{.+}}: memref<?xf32> {cg.access = #cg.access<write>}, %{{.+}}: i32 {cg.constant = 0 : i64}
// CHECK: cg.binding %[[IN]] set(0) binding(0) offset(%{{.+}}) alignment(64) sizes(
// CHECK: cg.threads_hint = 64 : i64, cg.tile_hint = array<i64: 2, 4>
// CHECK-SAME: lowering_config = #iree_gpu.lowering_config<{workgroup = [2, 0]
// RUN: cg-opt %s --interpret --function=dynamic --constants=2,0,256 \
// RUN:   --input=2x2xf32=1,2,3,4 --expected-output=2xf32=3,7
// RUN: not cg-opt %s --interpret --function=dynamic --constants=3,0,0 2>&1 | FileCheck %s --check-prefix=ODD
// ODD: the value on line {{[0-9]+}} is assumed to be a multiple of 2
// RUN: not cg-opt %s --interpret --function=dynamic 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: 'dynamic' reads 3 push constants, and --constants gives 0
func.func @dynamic() {
  %c32 = arith.constant 32 : i64
  %zero = arith.constant 0.0 : f32
  %0 = hal.interface.constant.load layout(#layout) ordinal(0) : i32
  %1 = hal.interface.constant.load layout(<constants = 3, bindings = []>) ordinal(1) : i32
  %2 = hal.interface.constant.load[2] alignment(4) values([0 : i32, 256 : i32]) : i32
  %low = arith.extui %0 : i32 to i64
  %high = arith.extui %1 : i32 to i64
  %shifted = arith.shli %high, %c32 : i64
  %wide = arith.ori %low, %shifted : i64
  %size = arith.index_castui %wide : i64 to index
  %start = arith.index_castui %2 : i32 to index
  %known:2 = util.assume.int %size[<umin = 2, udiv = 2>, <umin = 4, umax = 8, udiv = 4>], %start<> : index, index
  %n = iree_tensor_ext.dispatch.workload.ordinal %known#0, 0 : index
  %in = hal.interface.binding.subspan layout(#layout) binding(0) alignment(64) offset(%known#1) flags("ReadOnly|Indirect")
      : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x2xf32>>{%n}
  %out = hal.interface.binding.subspan layout(#layout) binding(1) : !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xf32>>{%n}
  %t = iree_tensor_ext.dispatch.tensor.load %in, offsets = [0, 0], sizes = [%n, 2], strides = [1, 1]
      : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x2xf32>>{%n} -> tensor<?x2xf32>
  %e = tensor.empty(%n) : tensor<?xf32>
  %f = linalg.fill ins(%zero : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  %r = linalg.reduce {arith.addf} ins(%t : tensor<?x2xf32>) outs(%f : tensor<?xf32>) dimensions = [1] {compilation_info = #tuning}
  iree_tensor_ext.dispatch.tensor.store %r, %out, offsets = [0], sizes = [%n], strides = [1]
      : tensor<?xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xf32>>{%n}
  return
}

// A repeated view is one argument; slices stride and drop unit dimensions.
// RUN: cg-opt %s --interpret --function=slices --input=2x4xi32=1,2,3,4,5,6,7,8 \
// RUN:   --expected-output=2x4xi32=6,8,3,4,5,6,7,8
func.func @slices() {
  %c0 = arith.constant 0 : index
  %a = hal.interface.binding.subspan set(0) binding(0) type(storage_buffer) : !flow.dispatch.tensor<readwrite:2x4xi32>
  %b = hal.interface.binding.subspan set(0) binding(0) type(storage_buffer) offset(%c0) alignment(32) : !flow.dispatch.tensor<readwrite:2x4xi32>
  %t = flow.dispatch.tensor.load %a, offsets = [1, 1], sizes = [1, 2], strides = [1, 2] : !flow.dispatch.tensor<readwrite:2x4xi32> -> tensor<2xi32>
  flow.dispatch.tensor.store %t, %b, offsets = [%c0, 0], sizes = [1, 2], strides = [1, 1] : tensor<2xi32> -> !flow.dispatch.tensor<readwrite:2x4xi32>
  return
}

// The offset in a memref's type repeats the byte offset, and counts once.
// RUN: cg-opt %s --interpret --function=offsets --input=4xf32=1,2,3,4 --input=2xf32=0 --expected-output=2xf32=3,4
!space = memref<4xf32, strided<[1], offset: 64>, #hal.descriptor_type<storage_buffer>>
!half = memref<2xf32, strided<[1], offset: 66>, #hal.descriptor_type<storage_buffer>>
func.func @offsets() {
  %c256 = arith.constant 256 : index
  %c8 = arith.constant 8 : index
  %in = hal.interface.binding.subspan layout(#layout) set(0) binding(0) offset(%c256) flags(ReadOnly) : !space
  memref.assume_alignment %in, 64 : !space
  %out = hal.interface.binding.subspan layout(#layout) set(0) binding(0) offset(%c8) : memref<2xf32, strided<[1], offset: ?>>
  %part = memref.subview %in[2] [2] [1] : !space to !half
  %t = iree_codegen.load_from_buffer %part : !half -> tensor<2xf32>
  iree_codegen.store_to_buffer %t, %out : tensor<2xf32> into memref<2xf32, strided<[1], offset: ?>>
  return
}

// RUN: cg-opt %s --interpret --function=oldest --input=f32=5 --expected-output=f32=5
func.func @oldest() {
  %c0 = arith.constant 0 : index
  %in = hal.interface.binding.subspan @io::@arg0[%c0] : !flow.dispatch.tensor<readonly:f32>
  %out = hal.interface.binding.subspan @io::@ret0[%c0] : !flow.dispatch.tensor<writeonly:f32>
  %t = flow.dispatch.tensor.load %in : !flow.dispatch.tensor<readonly:f32> -> tensor<f32>
  flow.dispatch.tensor.store %t, %out, offsets = [], sizes = [], strides = [] : tensor<f32> -> !flow.dispatch.tensor<writeonly:f32>
  return
}
hal.interface private @io {
  hal.interface.binding @arg0, set=0, binding=0, type="StorageBuffer", access="Read"
  hal.interface.binding @ret0, set=0, binding=1, type="StorageBuffer", access="Write|Discard"
}

// RUN: cg-opt %s --interpret --function=at_flow --input=3xi8=1,2,3 --input=3 --expected-output=3xi8=1,2,3
!in = !flow.dispatch.tensor<readonly:tensor<?xi8>>
!out = !flow.dispatch.tensor<writeonly:tensor<?xi8>>
flow.executable private @flow {
  flow.executable.export public @at_flow workgroups(%w: index) -> (index, index, index) {
    %x, %y, %z = flow.dispatch.workgroup_count_from_slice %w
    flow.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @at_flow(%in: !in, %n: index, %out: !out) {
      %tied = flow.dispatch.tie_shape %in : !in{%n}
      %t = flow.dispatch.tensor.load %tied, offsets = [0], sizes = [%n], strides = [1] : !in{%n} -> tensor<?xi8>
      flow.dispatch.tensor.store %t, %out, offsets = [0], sizes = [%n], strides = [1] : tensor<?xi8> -> !out{%n}
      return
    }
  }
}

// RUN: cg-opt %s --interpret --function=at_stream --input=2xi8=1,2 --expected-output=2xi8=1,2
stream.executable private @stream {
  stream.executable.export public @at_stream
  builtin.module {
    func.func @at_stream(%a: !stream.binding {stream.alignment = 64 : index}, %b: !stream.binding) {
      %c0 = arith.constant 0 : index
      %n = arith.constant 2 : index
      %in = stream.binding.subspan %a[%c0] : !stream.binding -> !in{%n}
      %out = stream.binding.subspan %b[%c0] : !stream.binding -> !out{%n}
      %t = flow.dispatch.tensor.load %in, offsets = [0], sizes = [%n], strides = [1] : !in{%n} -> tensor<?xi8>
      flow.dispatch.tensor.store %t, %out, offsets = [0], sizes = [%n], strides = [1] : tensor<?xi8> -> !out{%n}
      return
    }
  }
}
