// The tensor maps of nvgpu, and a launch in clusters, reach the driver as they are written.
// RUN: cg-opt %s -p 'cg-cuda{arch=sm_90}' --emit=bundle -o %t.bundle
// RUN: %{fake-cuda} FAKE_CUDA_LOG=1 cg-run %t.bundle 2>&1 | FileCheck %s
// CHECK:      map size 40 stride 0 box 16 step 1
// CHECK-NEXT: map size 24 stride 256 box 8 step 1
// CHECK-NEXT: map type 7 swizzle 2 fill 1
// CHECK:      cluster 2,1,1
// CHECK-NEXT: launch main grid 4,3,1 block 1,1,1 shared 0

!map = !nvgpu.tensormap.descriptor<tensor = memref<8x16xf32, 3>, swizzle = swizzle_64b,
                                   l2promo = none, oob = nan, interleave = none>
func.func @main(%whole: memref<32x64xf32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %part = memref.subview %whole[0, 0] [24, 40] [1, 1]
      : memref<32x64xf32> to memref<24x40xf32, strided<[64, 1]>>
  %any = memref.cast %part : memref<24x40xf32, strided<[64, 1]>> to memref<*xf32>
  %map = nvgpu.tma.create.descriptor %any box[%c8, %c16] : memref<*xf32> -> !map
  gpu.launch clusters(%cx, %cy, %cz) in (%kx = %c2, %ky = %c1, %kz = %c1)
             blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c3, %gz = %c1)
             threads(%x, %y, %z) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    nvgpu.tma.prefetch.descriptor %map : !map
    gpu.terminator
  }
  return
}
