// RUN: split-file %s %t
// DEFINE: %{steps} = gpu.module(cg-vulkan-scalarize-vectors,cg-vulkan-convert-to-spirv)
// RUN: cg-opt %t/copy.mlir -p 'cg-set-target{arch=generic},%{steps}' | FileCheck %s --check-prefixes=CHECK,GENERIC
// RUN: cg-opt %t/copy.mlir -p 'cg-set-target{arch=rdna2},%{steps}' | FileCheck %s --check-prefixes=CHECK,RDNA
// RUN: not cg-opt %t/heap.mlir -p 'cg-set-target{arch=generic},%{steps}' 2>&1 | FileCheck %s --check-prefix=HEAP
// RUN: not cg-opt %t/huge.mlir -p 'cg-set-target{arch=generic},%{steps}' 2>&1 | FileCheck %s --check-prefix=HUGE
// RUN: not cg-opt %t/invalid.mlir -p cg-vulkan-validate 2>&1 | FileCheck %s --check-prefix=INVALID

// GENERIC: requires #spirv.vce<v1.5, [Shader], []>
// RDNA: requires #spirv.vce<v1.5, [Shader, StorageBuffer8BitAccess, Int8, Int64], []>
// CHECK: bind(0, 0) {non_writable} : {{.*}}rtarray<vector<2xi32>, stride=8> [0, NonWritable]
// GENERIC: bind(0, 1) : {{.*}}rtarray<i32, stride=4>
// RDNA: bind(0, 1) : {{.*}}rtarray<i8, stride=1>
// CHECK: bind(0, 2) {aliased, non_writable}
// GENERIC: struct<(vector<2xi32> [0]), Block>, PushConstant>
// RDNA: struct<(i64 [0]), Block>, PushConstant>
// GENERIC: spirv.AtomicAnd
// GENERIC: spirv.AtomicOr
// RDNA: spirv.Store "StorageBuffer" %{{.*}} : i8
// CHECK: spirv.ExecutionMode @copy "LocalSize", 32, 2, 1

//--- copy.mlir
gpu.module @kernels {
  gpu.func @copy(%in: memref<64xi8> {llvm.noalias}, %at: index, %out: memref<3xi8> {llvm.noalias},
                 %unused: memref<f32>) kernel attributes {known_block_size = array<i32: 32, 2, 1>} {
    %bytes = vector.load %in[%at] {alignment = 8} : memref<64xi8>, vector<8xi8>
    %byte = vector.extract %bytes[5] : i8 from vector<8xi8>
    memref.store %byte, %out[%at] : memref<3xi8>
    gpu.return
  }
}

// HEAP: heap.mlir:3:{{[0-9]+}}: error: failed to legalize operation 'memref.alloc'
//--- heap.mlir
gpu.module @kernels {
  gpu.func @heap(%x: f32) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %cell = memref.alloc() : memref<f32>
    memref.store %x, %cell[] : memref<f32>
    gpu.return
  }
}

// HUGE: error: kernel 'far' takes a buffer of 2147483649 elements, and Vulkan addresses 2147483648
//--- huge.mlir
gpu.module @kernels {
  gpu.func @far(%out: memref<2147483649xi8>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    gpu.return
  }
}

// INVALID: error: @first is not valid SPIR-V for Vulkan: {{.*}}header
// INVALID: error: @second is not valid SPIR-V for Vulkan: it is not a whole number of words
//--- invalid.mlir
#target = #spirv.target_env<#spirv.vce<v1.5, [Shader], []>, #spirv.resource_limits<>>
gpu.binary @first [#gpu.object<#target, bin = "\03\02\23\07">]
gpu.binary @second [#gpu.object<#target, bin = "abc">]
