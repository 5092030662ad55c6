// What upstream's own passes leave can be emitted, with either convention.
// DEFINE: %{bare} = 0
// DEFINE: %{lower} = cg-opt %s --nvvm-attach-target=chip=sm_80 \
// DEFINE:   --convert-gpu-to-nvvm=use-bare-ptr-memref-call-conv=%{bare} --reconcile-unrealized-casts

// RUN: %{lower} --emit=llvm | FileCheck %s --check-prefix=LLVM
// RUN: %{lower} --gpu-module-to-binary=format=llvm --emit=llvm | FileCheck %s --check-prefix=LLVM
// LLVM: define {{.*}} @put(
// RUN: %{lower} --gpu-module-to-binary=format=isa --emit=ptx | FileCheck %s --check-prefix=PTX
// PTX: .entry put(

// RUN: %{lower} --gpu-module-to-binary=format=isa --emit=bundle | grep -ao '"parameters":[^]]*]' \
// RUN:   | FileCheck %s --check-prefix=DESCRIPTOR
// DESCRIPTOR: [{"buffer":0,"kind":"pointer"},{"buffer":0,"kind":"pointer"},{"bytes":8,"kind":"scalar","value":0},{"bytes":8,"kind":"scalar","value":4},{"bytes":8,"kind":"scalar","value":1},{"bytes":2,"kind":"scalar","value":15360}]

// REDEFINE: %{bare} = 1
// RUN: %{lower} --gpu-module-to-binary=format=isa --emit=bundle | grep -ao '"parameters":[^]]*]' \
// RUN:   | FileCheck %s --check-prefix=BARE
// RUN: %if ptxas %{ %{lower} '--gpu-module-to-binary=format=bin toolkit=%{cuda-toolkit}' --emit=bundle \
// RUN:   | grep -ao '"parameters":[^]]*]' | FileCheck %s --check-prefix=BARE %}
// BARE: [{"buffer":0,"kind":"pointer"},{"bytes":2,"kind":"scalar","value":15360}]

// RUN: echo kept > %t
// RUN: not %{lower} --emit=bundle -o %t 2> %t.log
// RUN: not %{lower} --emit=ptx -o %t 2>> %t.log
// RUN: not %{lower} --gpu-module-to-binary=format=isa --emit=cubin -o %t 2>> %t.log
// RUN: not %{lower} --gpu-module-to-binary=format=llvm --emit=bundle -o %t 2>> %t.log
// RUN: not %{lower} --gpu-to-llvm=use-bare-pointers-for-kernels --gpu-module-to-binary=format=isa \
// RUN:   --emit=bundle -o %t 2>> %t.log
// RUN: cat %t.log %t | FileCheck %s
// CHECK: error: @kernels::@put is not serialized yet
// CHECK: error: there is no serialized kernel to take the PTX from
// CHECK: error: @kernels holds no cubin
// CHECK: error: @kernels holds nothing that a device loads
// CHECK: error: a bundle needs a public func.func to run; lower only the gpu.module
// CHECK: {{^}}kept

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @put(%out: memref<4xf16>, %value: f16) kernel {
      %i = gpu.thread_id x
      memref.store %value, %out[%i] : memref<4xf16>
      gpu.return
    }
  }
  func.func @main(%out: memref<4xf16>) {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %one = arith.constant 1.0 : f16
    gpu.launch_func @kernels::@put blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1)
        args(%out : memref<4xf16>, %one : f16)
    return
  }
}
