// REQUIRES: vulkan-device
// DEFINE: %{check} = %{python} %{inputs}/check_device.py %s
// RUN: for arch in generic lavapipe; do \
// RUN:   %{check} "cg-vulkan{arch=$arch}" vulkan --function=rounding --rtol=0 --atol=0 \
// RUN:   --input=10xf32=0.3,-0.3,1,1.00048828125,-1.00390625,65519,1e6,-1e6,inf,nan || exit 1; done
// RUN: %{check} cg-vulkan vulkan --function=powers \
// RUN:   --input=6xf32=-inf,-inf,0,1,-2,-2 --input=6xf32=0.5,-0.5,nan,nan,0.5,3
// RUN: %{check} cg-vulkan vulkan --function=memset
// RUN: cg-opt %s -p cg-cuda --emit=bundle -o %t.bundle
// RUN: cg-opt %s -p cg-rocm --emit=bundle -o %t.bundle

!half = tensor<10xf16>
!brain = tensor<10xbf16>
func.func @rounding(%x: tensor<10xf32>) -> (!half, !half, !half, !half, !brain, !brain) {
  %0 = arith.truncf %x toward_zero : tensor<10xf32> to !half
  %1 = arith.truncf %x upward : tensor<10xf32> to !half
  %2 = arith.truncf %x downward : tensor<10xf32> to !half
  %3 = arith.truncf %x to_nearest_away : tensor<10xf32> to !half
  %4 = arith.truncf %x to_nearest_away : tensor<10xf32> to !brain
  %5 = arith.truncf %x to_nearest_even : tensor<10xf32> to !brain
  return %0, %1, %2, %3, %4, %5 : !half, !half, !half, !half, !brain, !brain
}

func.func @powers(%x: tensor<6xf32>, %y: tensor<6xf32>) -> tensor<6xf32> {
  %0 = math.powf %x, %y : tensor<6xf32>
  return %0 : tensor<6xf32>
}

func.func @memset(%first: memref<300xf32>, %second: memref<5xf32>) {
  %three = arith.constant 3.0 : f32
  gpu.memset %first, %three : memref<300xf32>, f32
  %start = gpu.wait async
  %done = gpu.memset async [%start] %second, %three : memref<5xf32>, f32
  gpu.wait [%done]
  return
}
