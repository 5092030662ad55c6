// RUN: cg-opt %s --mlir-print-local-scope 2> %t.notes | FileCheck %s
// RUN: FileCheck %s --check-prefix=NOTE < %t.notes
// RUN: count 1 < %t.notes
// NOTE: upgrades.mlir: note: upgraded to the syntax of MLIR 22: {{.*}}linalg.init_tensor

// The result is plain MLIR 22, which is never touched.
// RUN: cg-opt %s -o %t.new 2> /dev/null
// RUN: mlir-opt %t.new | diff - %t.new
// RUN: cg-opt %t.new 2>&1 | diff - %t.new

!vec = type vector<4xf32>

// CHECK-LABEL: func.func @standard
// CHECK: cf.br
// CHECK: arith.select
// CHECK: func.call @standard
// CHECK: arith.maximumf
// CHECK: math.absf
builtin.func @standard(%c: i1, %a: f32) attributes {note = "func @x"} {
  br ^next
^next:
  %0 = constant 1.0 : f32
  %1 = select %c, %a, %0 : f32
  scf.if %c {
    call @standard(%c, %a) : (i1, f32) -> ()
  }
  %2 = arith.maxf %a, %1 : f32
  %3 = math.abs %2 : f32
  return
}

// CHECK-LABEL: @linalg
// CHECK: tensor.empty(%arg0) : tensor<?x4xf32>
// CHECK: %[[CAST:.+]] = arith.sitofp
// CHECK: linalg.fill ins(%[[CAST]] : f32)
// CHECK: memref.copy %arg3, %arg3 : memref<4x8xf32, strided<[8, 1], offset: ?>>
// CHECK: tensor.pad
// CHECK: %[[ROWS:.+]] = arith.divui
// CHECK: tensor.expand_shape {{.*}} output_shape [%[[ROWS]], 2, 4]
// CHECK: linalg.matmul indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>
// CHECK: linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
// CHECK: linalg.generic
// CHECK: arith.maximumf
// CHECK: linalg.map
// CHECK: linalg.pack
// CHECK: bufferization.to_buffer %{{.+}} : tensor<4x4xf32> to memref<4x4xf32>
// CHECK: bufferization.to_tensor %{{.+}} : memref<4x4xf32> to tensor<4x4xf32>
// CHECK: iterator_types = ["parallel", "reduction"]
func @linalg(%n: index, %i: i32, %t: tensor<4x4xf32>, %m: memref<4x8xf32, offset: ?, strides: [8, 1]>,
             %v: f32, %packed: tensor<2x4x2xf32>, %row: tensor<4xf32>) {
  %0 = linalg.init_tensor [%n, %n] : tensor<?x4xf32>
  %1 = linalg.fill(%i, %0) : i32, tensor<?x4xf32> -> tensor<?x4xf32>
  linalg.copy(%m, %m) : memref<4x8xf32, offset: ?, strides: [8, 1]>, memref<4x8xf32, offset: ?, strides: [8, 1]>
  %2 = linalg.pad_tensor %t low[0, 0] high[1, 1] {
  ^bb0(%x: index, %y: index):
    linalg.yield %v : f32
  } : tensor<4x4xf32> to tensor<5x5xf32>
  %3 = tensor.expand_shape %1 [[0, 1], [2]] : tensor<?x4xf32> into tensor<?x2x4xf32>
  %4 = linalg.matmul_transpose_b ins(%t, %t : tensor<4x4xf32>, tensor<4x4xf32>) outs(%t : tensor<4x4xf32>) -> tensor<4x4xf32>
  %5 = linalg.matmul_unsigned ins(%t, %t : tensor<4x4xf32>, tensor<4x4xf32>) outs(%t : tensor<4x4xf32>) -> tensor<4x4xf32>
  %6 = linalg.elemwise_binary {fun = #linalg.binary_fn<max_signed>} ins(%t, %t : tensor<4x4xf32>, tensor<4x4xf32>) outs(%t : tensor<4x4xf32>) -> tensor<4x4xf32>
  %7 = linalg.map ins(%t : tensor<4x4xf32>) outs(%t : tensor<4x4xf32>) (%x: f32) {
    linalg.yield %x : f32
  }
  %8 = tensor.pack %t inner_dims_pos = [0] inner_tiles = [2] into %packed : tensor<4x4xf32> -> tensor<2x4x2xf32>
  %9 = bufferization.to_memref %t : memref<4x4xf32>
  %10 = bufferization.to_tensor %9 : memref<4x4xf32>
  %11 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
                        iterator_types = ["parallel", "window"]} ins(%t : tensor<4x4xf32>) outs(%row : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  } -> tensor<4xf32>
  return
}

// CHECK-LABEL: @vectors
// CHECK: vector.broadcast %arg0 : f32 to vector<4xf32>
// CHECK: %[[AT:.+]] = arith.index_cast %arg1
// CHECK: vector.extract %{{.+}}[%[[AT]]] : f32 from vector<4xf32>
// CHECK: vector.insert %arg0, %{{.+}} [%arg2] : f32 into vector<4xf32>
// CHECK: vector.extract %arg3[1] : vector<4xf32> from vector<2x4xf32>
// CHECK: vector.reduction <add>
// CHECK: vector.reduction <maximumf>
// CHECK: %[[ONES:.+]] = arith.constant dense<1.0{{.*}}> : vector<2xf32>
// CHECK: vector.multi_reduction <mul>, %arg3, %[[ONES]] [1]
// CHECK: vector.extract_strided_slice %{{.+}} {offsets = [1], sizes = [2], strides = [1]}
// CHECK: gpu.warp_execute_on_lane_0
// CHECK: gpu.yield
func.func @vectors(%s: f32, %i: i32, %n: index, %m: vector<2x4xf32>) {
  %0 = vector.splat %s : !vec
  %1 = vector.extractelement %0[%i : i32] : vector<4xf32>
  %2 = vector.insertelement %s, %0[%n : index] : vector<4xf32>
  %3 = vector.extract %m[1] : vector<2x4xf32>
  %4 = vector.reduction "add", %0 : vector<4xf32> into f32
  %5 = vector.reduction <maxf>, %0 : vector<4xf32> into f32
  %6 = vector.multi_reduction <mul>, %m [1] : vector<2x4xf32> to vector<2xf32>
  %part = vector.extract_strided_slice %0 offsets = [1], sizes = [2], strides = [1] : vector<4xf32> to vector<2xf32>
  %7 = vector.warp_execute_on_lane_0(%n)[32] -> (f32) {
    vector.yield %s : f32
  }
  return
}

// CHECK-LABEL: @others
// CHECK: gpu.thread_id y
// CHECK: gpu.barrier{{$}}
// CHECK: memref.alloc() {alignment = 64 : i64}
// CHECK: scf.forall
// CHECK: mapping = [#gpu.thread<linear_dim_1>]
// CHECK: bufferization.alloc_tensor() {kept, memory_space = 3 : i64}
// CHECK: dense_resource<__elided__>
// CHECK: dense<257> : tensor<4xi16>
func.func @others(%n: index) attributes {env = #spirv.target_env<#spirv.vce<v1.5, [CooperativeMatrixNV], []>, #spirv.resource_limits<>>} {
  %0 = "gpu.thread_id"() {dimension = "y"} : () -> index
  gpu.barrier memfence [#gpu.address_space<workgroup>]
  %1 = memref.alloc() alignment = 64 : memref<4xf32>
  scf.foreach_thread (%i) in (%n) {
    scf.foreach_thread.perform_concurrently {}
  } {mapping = [#gpu.linear<y>]}
  %t = bufferization.alloc_tensor() <{memory_space = 3 : i64}> {kept} : tensor<4xf32>
  %2 = arith.constant opaque<"_", "0xDEADBEEF"> : tensor<4xf32>
  %3 = arith.constant #util.byte_pattern<1> : tensor<4xi16>
  return
}

// CHECK-LABEL: @tosa
// CHECK: tosa.argmax %arg0 {axis = 1 : i32}
// CHECK: tosa.intdiv
// CHECK: %[[SHAPE:.+]] = tosa.const_shape {values = dense<[1, 2, 3]>
// CHECK: tosa.reshape %arg0, %[[SHAPE]]
// CHECK: tosa.transpose %{{.+}} {perms = array<i32: 0, 2, 1>}
// CHECK: tosa.matmul
// CHECK: tosa.reshape %arg1
// CHECK: tosa.mul
// CHECK: tosa.clamp %arg0 {max_val = 6.0{{.*}} : f32, min_val = 0.0{{.*}} : f32}
// CHECK: tosa.slice
// CHECK: tosa.pad
// CHECK: tosa.conv2d {{.*}} {acc_type = f32
func.func @tosa(%a: tensor<2x3xf32>, %row: tensor<3xf32>, %image: tensor<3x3x3x3xf32>) {
  %0 = "tosa.argmax"(%a) {axis = 1 : i64} : (tensor<2x3xf32>) -> tensor<2xi32>
  %1 = "tosa.div"(%0, %0) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %2 = tosa.reshape %a {new_shape = array<i64: 1, 2, 3>} : (tensor<2x3xf32>) -> tensor<1x2x3xf32>
  %order = "tosa.const"() <{value = dense<[0, 2, 1]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %3 = tosa.transpose %2, %order : (tensor<1x2x3xf32>, tensor<3xi32>) -> tensor<1x3x2xf32>
  %4 = tosa.matmul %2, %3 : (tensor<1x2x3xf32>, tensor<1x3x2xf32>) -> tensor<1x2x2xf32>
  %5 = tosa.mul %a, %row {shift = 0 : i8} : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %6 = tosa.clamp %a {min_fp = 0.0 : f32, max_fp = 6.0 : f32, min_int = 0, max_int = 6} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %7 = "tosa.slice"(%a) {start = [0, 1], size = [2, 2]} : (tensor<2x3xf32>) -> tensor<2x2xf32>
  %sides = arith.constant dense<[[0, 1], [2, 0]]> : tensor<2x2xi32>
  %8 = tosa.pad %a, %sides : (tensor<2x3xf32>, tensor<2x2xi32>) -> tensor<3x5xf32>
  %9 = "tosa.conv2d"(%image, %image, %row) {pad = [0, 0, 0, 0], stride = [1, 1], dilation = [1, 1]}
      : (tensor<3x3x3x3xf32>, tensor<3x3x3x3xf32>, tensor<3xf32>) -> tensor<3x1x1x3xf32>
  return
}
