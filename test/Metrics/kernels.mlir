// What counts as a kernel, and under which name.

// RUN: cg-opt %s --allow-unregistered-dialect --gpu-kernel-outlining \
// RUN:   --metrics=dynamic-shapes,threads,shared-bytes,private-bytes,heap-bytes,matrix-ops,global-loads \
// RUN:   | FileCheck %s --match-full-lines --implicit-check-not='{{.+}}'

module attributes {gpu.container_module} {
  // CHECK: input
  // CHECK-NEXT: twice: threads 8, private-bytes 20
  // CHECK-NEXT: twice#2: threads 64, heap-bytes 24
  // CHECK-NEXT: own_name: threads 8, shared-bytes 356, global-loads 1
  func.func @twice(%data: memref<4xf32>) {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %bytes = arith.constant 100 : i32
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
      %stack = memref.alloca() : memref<5xf32>
      %not_global = memref.load %stack[%tx] : memref<5xf32>
      gpu.terminator
    }
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c8, %sz = %c1) {
      %heap = memref.alloc() : memref<3xi64>
      gpu.terminator
    }
    gpu.launch_func @kernels::@own_name blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
        dynamic_shared_memory_size %bytes args(%data : memref<4xf32>)
    return
  }

  func.func @only_calls(%data: memref<4xf32>) {
    call @twice(%data) : (memref<4xf32>) -> ()
    return
  }

  gpu.module @kernels {
    memref.global "private" @tile : memref<128xf16, 3>
    memref.global "private" @unused : memref<128xf16, 3>
    func.func @helper(%data: memref<4xf32>) {
      %c0 = arith.constant 0 : index
      %x = memref.load %data[%c0] : memref<4xf32>
      %tile = memref.get_global @tile : memref<128xf16, 3>
      return
    }
    gpu.func @own_name(%data: memref<4xf32>) kernel {
      func.call @helper(%data) : (memref<4xf32>) -> ()
      %tile = memref.get_global @tile : memref<128xf16, 3>
      %rest = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      gpu.return
    }
  }

  // CHECK-NEXT: on_tensors: dynamic-shapes 2
  func.func @on_tensors(%x: tensor<?xf32>) -> tensor<?xf32> {
    %y = math.exp %x : tensor<?xf32>
    return %y : tensor<?xf32>
  }

  // CHECK-NEXT: foreign: threads 128, matrix-ops 1
  "other.func"() ({
    "iree_gpu.multi_mma"() : () -> ()
  }) {sym_name = "foreign", function_type = () -> (),
      translation_info = #iree_codegen.translation_info<None workgroup_size = [64, 2, 1]>} : () -> ()
}
