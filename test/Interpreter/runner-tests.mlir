// A test for mlir-runner runs as it is, from its `main`.
// RUN: cg-opt %s --interpret 2> %t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNING < %t.err

func.func @total(%rows: memref<2x5xi32>, %sums: memref<?xi32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  gpu.launch blocks(%row, %gy, %gz) in (%nx = %c2, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c5, %sy = %c1, %sz = %c1) {
    %x = memref.load %rows[%row, %t] : memref<2x5xi32>
    %sum = gpu.all_reduce add %x uniform {} : (i32) -> i32
    // WARNING: :[[@LINE+1]]:{{.*}} warning: harmless data race
    memref.store %sum, %sums[%row] : memref<?xi32>
    gpu.terminator
  }
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %three = arith.constant 3 : i32
  %made, %future = async.execute -> !async.value<memref<2x5xi32>> {
    %fresh = gpu.alloc host_shared () : memref<2x5xi32>
    func.call @fillResource2DInt(%fresh, %three) : (memref<2x5xi32>, i32) -> ()
    async.yield %fresh : memref<2x5xi32>
  }
  %sums = memref.alloc(%c2) : memref<?xi32>
  %device = call @mgpuMemGetDeviceMemRef1dInt32(%sums) : (memref<?xi32>) -> memref<?xi32>
  %done = async.execute [%made] (%future as %rows: !async.value<memref<2x5xi32>>) {
    func.call @total(%rows, %device) : (memref<2x5xi32>, memref<?xi32>) -> ()
    async.yield
  }
  async.await %done : !async.token

  // CHECK: rank = 2 offset = 0 sizes = [2, 5] strides = [5, 1] data =
  // CHECK-NEXT{LITERAL}: [[3, 3, 3, 3, 3],
  // CHECK-NEXT{LITERAL}:  [3, 3, 3, 3, 3]]
  %rows = async.await %future : !async.value<memref<2x5xi32>>
  %anyRows = memref.cast %rows : memref<2x5xi32> to memref<*xi32>
  call @printMemrefI32(%anyRows) : (memref<*xi32>) -> ()
  // CHECK: [15, 15]
  %anySums = memref.cast %sums : memref<?xi32> to memref<*xi32>
  call @printMemrefI32(%anySums) : (memref<*xi32>) -> ()
  // CHECK-NEXT: {{^}}0.5{{$}}
  %half = arith.constant 0.5 : f32
  call @printF32(%half) : (f32) -> ()
  call @printNewline() : () -> ()

  // CHECK-NEXT: 0 of 2, 0 of 2
  // CHECK-NEXT: 0 of 2, 1 of 2
  // CHECK-NEXT: 1 of 2, 0 of 2
  // CHECK-NEXT: 1 of 2, 1 of 2
  gpu.launch clusters(%cx, %cy, %cz) in (%kx = %c2, %ky = %c1, %kz = %c1)
             blocks(%g, %gy, %gz) in (%nx = %c4, %ny = %c1, %nz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %cluster = gpu.cluster_id x
    %clusters = gpu.cluster_dim x
    %member = gpu.cluster_block_id x
    %members = gpu.cluster_dim_blocks x
    gpu.printf "%d of %d, %d of %d\n", %cluster, %clusters, %member, %members : index, index, index, index
    gpu.terminator
  }
  return
}

func.func private @fillResource2DInt(memref<2x5xi32>, i32)
func.func private @mgpuMemGetDeviceMemRef1dInt32(memref<?xi32>) -> memref<?xi32>
func.func private @printF32(f32)
func.func private @printMemrefI32(memref<*xi32>)
func.func private @printNewline()
