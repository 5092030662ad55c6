// IR from late in IREE's pipelines for AMD GPUs and Vulkan, in the syntax after MLIR 22.
// RUN: cg-opt %s --interpret --function=mfma --input=64x4xf16=0.5 --expected-output=64x4xf32=4
// RUN: cg-opt %s --interpret --function=matrix --input=32x4xf32=1.5 \
// RUN:   --input=32x4xf32=0 --expected-output=32x4xf32=1.5

#layout = #hal.pipeline.layout<bindings = [#hal.pipeline.binding<storage_buffer>, #hal.pipeline.binding<storage_buffer>]>
!space = memref<64x4xf16, strided<[4, 1], offset: ?>, #hal.descriptor_type<storage_buffer>>
!descriptor = memref<64x4xf16, #amdgpu.address_space<fat_raw_buffer>>
!result = !iree_tensor_ext.dispatch.tensor<writeonly:tensor<64x4xf32>>

hal.executable @e {
  hal.executable.variant @v target(<"rocm", "rocm-hsaco-fb">) {
    hal.executable.export @mfma ordinal(0) layout(#layout) count(%device: !hal.device) -> (index, index, index) {
      %c1 = arith.constant 1 : index
      hal.return %c1, %c1, %c1 : index, index, index
    } <workgroup_size = [64 : index, 1 : index, 1 : index], subgroup_size = 64>
    builtin.module {
      func.func @mfma() {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %zero = arith.constant dense<0.0> : vector<4xf32>
        %0 = hal.interface.binding.subspan layout(#layout) binding(0) offset(%c64) flags(ReadOnly) : !space
        %in = amdgpu.fat_raw_buffer_cast %0 resetOffset : !space to !descriptor
        %out = hal.interface.binding.subspan layout(#layout) binding(1) : !result
        %lane = gpu.lane_id
        %a = vector.load %in[%lane, %c0] : !descriptor, vector<4xf16>
        %d = amdgpu.mfma 16x16x16 %a * %a + %zero : vector<4xf16>, vector<4xf16>, vector<4xf32>
        %empty = tensor.empty() : tensor<4xf32>
        %row = vector.transfer_write %d, %empty[%c0] : vector<4xf32>, tensor<4xf32>
        iree_tensor_ext.dispatch.tensor.store %row, %out, offsets = [%lane, 0], sizes = [1, 4], strides = [1, 1] : tensor<4xf32> -> !result
        return
      }
    }
  }
}

// A matrix of f16 passes through buffers of vectors of f32.
func.func @matrix() attributes {workgroup_size = [64]} {
  %c0 = arith.constant 0 : index
  %in = hal.interface.binding.subspan layout(#layout) binding(0) flags(ReadOnly) : memref<32xvector<4xf32>>
  %out = hal.interface.binding.subspan layout(#layout) binding(1) : memref<32xvector<4xf32>>
  %m = gpu.subgroup_mma_load_matrix %in[%c0] leadDimension 2 transpose : memref<32xvector<4xf32>> -> !gpu.mma_matrix<16x16xf16, "COp">
  gpu.subgroup_mma_store_matrix %m, %out[%c0] leadDimension 2 transpose : !gpu.mma_matrix<16x16xf16, "COp">, memref<32xvector<4xf32>>
  return
}
