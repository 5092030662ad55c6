// What the host prints counts in its order, also in a program with kernels.
// RUN: cg-opt %s %{test-plugin} -p 'canonicalize,test-miscompile{how=swap-operands},cse' \
// RUN:   --blame=wrong-result | FileCheck %s
// CHECK: wrong-result at step 2 (test-miscompile,0)
// CHECK: what the program prints differs

// Nor is it a fault that printing moves from the host to kernels, or that a helper stops being public.
// RUN: not cg-opt %s -p 'cg-vulkan{arch=lavapipe}' --blame=wrong-result | grep 'shows at no step$'

func.func private @printMemrefF32(memref<*xf32>)

func.func @count_down(%data: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = memref.dim %data, %c0 : memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%x, %y, %z) in (%sx = %count, %sy = %c1, %sz = %c1) {
    %id = arith.index_cast %x : index to i32
    %real = arith.sitofp %id : i32 to f32
    %middle = arith.constant 1.0 : f32
    // With the operands swapped, the same numbers come in the opposite order.
    %value = arith.subf %middle, %real : f32
    memref.store %value, %data[%x] : memref<?xf32>
    gpu.terminator
  }
  return
}

func.func @main() {
  %data = memref.alloc() : memref<3xf32>
  %some = memref.cast %data : memref<3xf32> to memref<?xf32>
  call @count_down(%some) : (memref<?xf32>) -> ()
  %any = memref.cast %data : memref<3xf32> to memref<*xf32>
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()
  %half = arith.constant 0.5 : f32
  vector.print %half : f32
  return
}
