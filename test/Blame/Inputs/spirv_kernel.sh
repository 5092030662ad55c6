# usage: spirv_kernel.sh TYPE RESULT_TYPE BODY
# Prints a kernel of 8 threads for a target that has only 32-bit types. BODY makes %r of %a and %b.
cat <<END
module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.3, [Shader, GroupNonUniformArithmetic, GroupNonUniformShuffle,
                      GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class]>,
    #spirv.resource_limits<subgroup_size = 8>>} {
  gpu.module @kernels {
    gpu.func @kernel(%as: memref<8x$1>, %bs: memref<8x$1>, %rs: memref<8x$2>) kernel
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 1, 1]>} {
      %i = gpu.thread_id x
      %a = memref.load %as[%i] : memref<8x$1>
      %b = memref.load %bs[%i] : memref<8x$1>
      $3
      memref.store %r, %rs[%i] : memref<8x$2>
      gpu.return
    }
  }
  func.func @main(%as: memref<8x$1>, %bs: memref<8x$1>) -> memref<8x$2> {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %rs = memref.alloc() : memref<8x$2>
    gpu.launch_func @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
        args(%as : memref<8x$1>, %bs : memref<8x$1>, %rs : memref<8x$2>)
    return %rs : memref<8x$2>
  }
}
END
