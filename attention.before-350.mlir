#executable_target_rocm_hsaco_fb = #hal.executable.target<"rocm", "rocm-hsaco-fb", {abi = "hip", iree.encoding.resolver = #iree_gpu.gpu_encoding_resolver<>, iree_codegen.default_tuning_spec = #rocm.builtin.tuning_module<"iree_default_tuning_spec_gfx942.mlir">, iree_codegen.target_info = #iree_gpu.target<arch = "gfx942", features = "", wgp = <compute = fp64|fp32|fp16|int64|int32|int16|int8, storage = b64|b32|b16|b8, subgroup = shuffle|arithmetic, dot = dp4xi8toi32, mma = [<MFMA_F32_16x16x16_BF16>, <MFMA_F32_32x32x8_BF16>, <MFMA_F32_16x16x32_F8E5M2FNUZ>, <MFMA_F32_16x16x32_F8E5M2FNUZ_F8E4M3FNUZ>, <MFMA_F32_16x16x32_F8E4M3FNUZ>, <MFMA_F32_16x16x32_F8E4M3FNUZ_F8E5M2FNUZ>, <MFMA_F32_32x32x16_F8E5M2FNUZ>, <MFMA_F32_32x32x16_F8E5M2FNUZ_F8E4M3FNUZ>, <MFMA_F32_32x32x16_F8E4M3FNUZ>, <MFMA_F32_32x32x16_F8E4M3FNUZ_F8E5M2FNUZ>, <MFMA_I32_16x16x32_I8>, <MFMA_I32_32x32x16_I8>, <MFMA_F64_16x16x4_F64>, <MFMA_F32_16x16x4_F32>, <MFMA_F32_16x16x16_F16>, <MFMA_F32_32x32x8_F16>, <MFMA_F32_4x4x4x16B_F16>, <MFMA_F32_16x16x4x4B_F16>, <MFMA_F32_32x32x4x2B_F16>, <MFMA_F32_4x4x4x16B_BF16>, <MFMA_F32_16x16x4x4B_BF16>, <MFMA_F32_32x32x4x2B_BF16>, <MFMA_F32_4x4x1x16B_F32>, <MFMA_F32_16x16x1x4B_F32>, <MFMA_F32_32x32x1x2B_F32>, <MFMA_F64_4x4x4x4B_F64>, <MFMA_I32_4x4x4x16B_I8>, <MFMA_I32_16x16x4x4B_I8>, <MFMA_I32_32x32x4x2B_I8>], subgroup_size_choices = [64], max_workgroup_sizes = [1024, 1024, 1024], max_thread_count_per_workgroup = 1024, max_workgroup_memory_bytes = 65536, max_workgroup_counts = [2147483647, 2147483647, 2147483647], max_load_instruction_bits = 128, simds_per_wgp = 4, vgpr_space_bits = 16384, dma_sizes = [32], workgroup_memory_bank_count = 32>>, ukernels = "none"}>
#loc1 = loc("/tmp/ireeops/c/attention.mlir":4:7)
#loc2 = loc("/tmp/ireeops/c/attention.mlir":1:1)
#loc5 = loc("/tmp/ireeops/c/attention.mlir":3:7)
#loc6 = loc("/tmp/ireeops/c/attention.mlir":5:7)
#map = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d3, d2)>
#map2 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d3, d4)>
#map3 = affine_map<(d0, d1, d2, d3, d4) -> ()>
#map4 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d4)>
#map5 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1)>
#map6 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map7 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#pipeline_layout = #hal.pipeline.layout<bindings = [#hal.pipeline.binding<storage_buffer, "ReadOnly|Indirect">, #hal.pipeline.binding<storage_buffer, "ReadOnly|Indirect">, #hal.pipeline.binding<storage_buffer, "ReadOnly|Indirect">, #hal.pipeline.binding<storage_buffer, Indirect>], flags = Indirect>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.pipeline<VectorDistribute> workgroup_size = [256, 1, 1] subgroup_size = 64, {iree_codegen.denormal_fp_math_f32 = #iree_codegen.denormal_fp_math<"preserve-sign">}>
#device_target_hip = #hal.device.target<"hip", [#executable_target_rocm_hsaco_fb]> : !hal.device
#loc8 = loc(callsite(#loc1 at #loc2))
#loc10 = loc(callsite(#loc5 at #loc2))
#loc11 = loc(callsite(#loc6 at #loc2))
module attributes {stream.affinity.default = #hal.device.affinity<@__device_0>} {
  util.global private @__device_0 = #device_target_hip loc(#loc)
  hal.executable public @f_dispatch_0 {
    hal.executable.variant public @rocm_hsaco_fb target(#executable_target_rocm_hsaco_fb) {
      hal.executable.export public @f_dispatch_0_attention_2x64x32x64x32 ordinal(0) layout(#pipeline_layout) count(%arg0: !hal.device loc(callsite(#loc1 at #loc2))) -> (index, index, index) {
        %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice() loc(#loc8)
        hal.return %x, %y, %z : index, index, index loc(#loc8)
      } loc(#loc8)
      builtin.module {
        func.func @f_dispatch_0_attention_2x64x32x64x32() attributes {translation_info = #translation} {
          %cst = arith.constant 1.000000e+00 : f32 loc(#loc3)
          %cst_0 = arith.constant -3.40282347E+38 : f32 loc(#loc8)
          %cst_1 = arith.constant 0.000000e+00 : f32 loc(#loc3)
          %cst_2 = arith.constant 5.000000e-01 : f16 loc(#loc9)
          %c0 = arith.constant 0 : index loc(#loc3)
          %0 = hal.interface.binding.subspan layout(#pipeline_layout) binding(0) alignment(64) offset(%c0) flags("ReadOnly|Indirect") : memref<2x64x32xf16, #hal.descriptor_type<storage_buffer>> loc(#loc2)
          %1 = amdgpu.fat_raw_buffer_cast %0 resetOffset : memref<2x64x32xf16, #hal.descriptor_type<storage_buffer>> to memref<2x64x32xf16, #amdgpu.address_space<fat_raw_buffer>> loc(#loc2)
          %2 = hal.interface.binding.subspan layout(#pipeline_layout) binding(1) alignment(64) offset(%c0) flags("ReadOnly|Indirect") : memref<2x64x32xf16, #hal.descriptor_type<storage_buffer>> loc(#loc2)
          %3 = amdgpu.fat_raw_buffer_cast %2 resetOffset : memref<2x64x32xf16, #hal.descriptor_type<storage_buffer>> to memref<2x64x32xf16, #amdgpu.address_space<fat_raw_buffer>> loc(#loc2)
          %4 = hal.interface.binding.subspan layout(#pipeline_layout) binding(2) alignment(64) offset(%c0) flags("ReadOnly|Indirect") : memref<2x64x32xf16, #hal.descriptor_type<storage_buffer>> loc(#loc2)
          %5 = amdgpu.fat_raw_buffer_cast %4 resetOffset : memref<2x64x32xf16, #hal.descriptor_type<storage_buffer>> to memref<2x64x32xf16, #amdgpu.address_space<fat_raw_buffer>> loc(#loc2)
          %6 = hal.interface.binding.subspan layout(#pipeline_layout) binding(3) alignment(64) offset(%c0) flags(Indirect) : memref<2x64x32xf16, #hal.descriptor_type<storage_buffer>> loc(#loc8)
          %7 = amdgpu.fat_raw_buffer_cast %6 resetOffset : memref<2x64x32xf16, #hal.descriptor_type<storage_buffer>> to memref<2x64x32xf16, #amdgpu.address_space<fat_raw_buffer>> loc(#loc8)
          %8 = iree_codegen.load_from_buffer %1 : memref<2x64x32xf16, #amdgpu.address_space<fat_raw_buffer>> -> tensor<2x64x32xf16> loc(#loc8)
          %9 = iree_codegen.load_from_buffer %3 : memref<2x64x32xf16, #amdgpu.address_space<fat_raw_buffer>> -> tensor<2x64x32xf16> loc(#loc8)
          %10 = iree_codegen.load_from_buffer %5 : memref<2x64x32xf16, #amdgpu.address_space<fat_raw_buffer>> -> tensor<2x64x32xf16> loc(#loc8)
          %11 = tensor.empty() : tensor<2x64x32xf16> loc(#loc10)
          %12 = scf.forall (%arg0) in (2) shared_outs(%arg1 = %11) -> (tensor<2x64x32xf16>) {
            %extracted_slice = tensor.extract_slice %8[%arg0, 0, 0] [1, 64, 32] [1, 1, 1] : tensor<2x64x32xf16> to tensor<1x64x32xf16> loc(#loc8)
            %13 = tensor.empty() : tensor<1x64x32xf32> loc(#loc8)
            %14 = linalg.fill ins(%cst_1 : f32) outs(%13 : tensor<1x64x32xf32>) -> tensor<1x64x32xf32> loc(#loc8)
            %15 = tensor.empty() : tensor<1x64xf32> loc(#loc8)
            %16 = linalg.fill ins(%cst_0 : f32) outs(%15 : tensor<1x64xf32>) -> tensor<1x64xf32> loc(#loc8)
            %17 = linalg.fill ins(%cst_1 : f32) outs(%15 : tensor<1x64xf32>) -> tensor<1x64xf32> loc(#loc8)
            %extracted_slice_3 = tensor.extract_slice %9[%arg0, 0, 0] [1, 64, 32] [1, 1, 1] : tensor<2x64x32xf16> to tensor<1x64x32xf16> loc(#loc8)
            %extracted_slice_4 = tensor.extract_slice %10[%arg0, 0, 0] [1, 64, 32] [1, 1, 1] : tensor<2x64x32xf16> to tensor<1x64x32xf16> loc(#loc8)
            %18:3 = iree_linalg_ext.online_attention <indexing_maps = [#map, #map1, #map2, #map3, #map4, #map5, #map5], decomposition_config = {pv_attrs = {lowering_config = #iree_gpu.lowering_config<{mma_kind = #iree_gpu.mma_layout<MFMA_F32_16x16x16_F16, col_major = true>, promote_operands = [1], promotion_types = [#iree_gpu.derived_thread_config], subgroup_basis = [[1, 4, 1, 1, 1], [0, 1, 3, 4]]}>}, qk_attrs = {lowering_config = #iree_gpu.lowering_config<{mma_kind = #iree_gpu.virtual_mma_layout<VMFMA_F32_16x16x32_F16, col_major = true>, promote_operands = [0, 1], promotion_types = [#iree_gpu.derived_thread_config, #iree_gpu.derived_thread_config], subgroup_basis = [[1, 4, 1, 1, 1], [0, 1, 2, 3]]}>}}> {lowering_config = #iree_gpu.lowering_config<{promote_operands = [0, 1, 2], promotion_types = [#iree_gpu.derived_thread_config, #iree_gpu.derived_thread_config, #iree_gpu.derived_thread_config], reduction = [0, 0, 0, 64, 0], workgroup = [1, 64, 0, 0, 32]}>} ins(%extracted_slice, %extracted_slice_3, %extracted_slice_4, %cst_2 : tensor<1x64x32xf16>, tensor<1x64x32xf16>, tensor<1x64x32xf16>, f16) outs(%14, %16, %17 : tensor<1x64x32xf32>, tensor<1x64xf32>, tensor<1x64xf32>) {
            ^bb0(%arg2: f32 loc(callsite(#loc6 at #loc2))):
              iree_linalg_ext.yield %arg2 : f32 loc(#loc12)
            } -> tensor<1x64x32xf32>, tensor<1x64xf32>, tensor<1x64xf32> loc(#loc8)
            %extracted_slice_5 = tensor.extract_slice %arg1[%arg0, 0, 0] [1, 64, 32] [1, 1, 1] : tensor<2x64x32xf16> to tensor<1x64x32xf16> loc(#loc8)
            %19 = linalg.generic {indexing_maps = [#map6, #map7, #map7], iterator_types = ["parallel", "parallel", "parallel"]} ins(%18#2, %18#0 : tensor<1x64xf32>, tensor<1x64x32xf32>) outs(%extracted_slice_5 : tensor<1x64x32xf16>) {
            ^bb0(%in: f32 loc(callsite(#loc1 at #loc2)), %in_6: f32 loc(callsite(#loc1 at #loc2)), %out: f16 loc(callsite(#loc5 at #loc2))):
              %20 = arith.divf %cst, %in : f32 loc(#loc8)
              %21 = arith.mulf %20, %in_6 : f32 loc(#loc8)
              %22 = arith.truncf %21 : f32 to f16 loc(#loc8)
              linalg.yield %22 : f16 loc(#loc8)
            } -> tensor<1x64x32xf16> loc(#loc8)
            scf.forall.in_parallel {
              tensor.parallel_insert_slice %19 into %arg1[%arg0, 0, 0] [1, 64, 32] [1, 1, 1] : tensor<1x64x32xf16> into tensor<2x64x32xf16> loc(#loc8)
            } loc(#loc8)
          } {mapping = [#iree_codegen.workgroup_mapping<x>]} loc(#loc8)
          iree_codegen.store_to_buffer %12, %7 : tensor<2x64x32xf16> into memref<2x64x32xf16, #amdgpu.address_space<fat_raw_buffer>> loc(#loc8)
          return loc(#loc8)
        } loc(#loc8)
        iree_codegen.dispatch_config @f_dispatch_0_attention_2x64x32x64x32 {
        ^bb0(%arg0: !hal.device loc(callsite(#loc1 at #loc2))):
          %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice() loc(#loc8)
          iree_codegen.yield %x, %y, %z : index, index, index loc(#loc8)
        } loc(#loc8)
      } loc(#loc8)
    } loc(#loc8)
  } loc(#loc8)
} loc(#loc)
#loc = loc("":0:0)
#loc3 = loc(unknown)
#loc4 = loc("/tmp/ireeops/c/attention.mlir":2:7)
#loc7 = loc("/tmp/ireeops/c/attention.mlir":6:3)
#loc9 = loc(callsite(#loc4 at #loc2))
#loc12 = loc(callsite(#loc7 at #loc2))

{-#
  external_resources: {
    mlir_reproducer: {
      pipeline: "builtin.module(hal.executable(hal.executable.variant(builtin.module(func.func(iree-linalg-ext-decompose-attention{use-exp2=true})))))",
      disable_threading: false,
      verify_each: true
    }
  }
#-}
