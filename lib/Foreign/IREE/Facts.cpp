#include "Foreign/Compilers.h"
#include "Iree.h"

using namespace mlir;
using namespace cg;
using enum analysis::OpRole;

static constexpr analysis::OpFacts ireeOps[] = {
    {"iree_codegen iree_gpu", Matrix, "inner_tiled multi_mma"},
    {"iree_gpu", Barrier,
     "value_barrier barrier_region global_subgroup_barrier"},
    {"flow iree_tensor_ext iree_gpu", GlobalLoad,
     "dispatch.tensor.load async_dma coalesced_gather_dma global_load_dma"},
    {"flow iree_tensor_ext", GlobalStore, "dispatch.tensor.store"},
    {"iree_codegen", Load, "load_from_buffer load_from_memref"},
    {"iree_codegen", Store, "store_to_buffer store_to_memref"},
    {"iree_linalg_ext iree_vector_ext", Gather,
     "map_load map_gather transfer_gather"},
    {"iree_linalg_ext iree_vector_ext", Scatter,
     "map_store map_scatter transfer_scatter"},
    {"util", Function, "func"},
    {"util", Call, "call"},
    {"flow hal stream util vm iree_codegen iree_gpu iree_linalg_ext "
     "iree_vector_ext pcf",
     Terminator, "return yield *_end executable.end module_terminator"},
    {"flow hal stream", Host,
     "dispatch tensor.dispatch async.* cmd.* resource.* allocator.* "
     "command_buffer.* device* executable.create"},
    {"vm", Host, "?*"},
    {"flow hal stream iree_tensor_ext", Plain,
     "dispatch.* tensor.* interface.* binding.* executable* buffer* fence.* "
     "timepoint.* element_type encoding_type bitcast compute_barrier.*"},
    {"check util", Plain,
     "expect_* assume.* align sizeof null cast cmp.* global* *constant "
     "optimization_barrier do_not_optimize hoistable_conversion"},
    {"iree_codegen iree_encoding iree_gpu iree_vector_ext", Plain,
     "*_hint fusion_barrier null_pointer extract_strided_metadata "
     "*set_encoding buffer_resource_cast to_layout to_simd to_simt"},
    {"iree_linalg_ext", Plain,
     "arg_compare *attention custom_op exp_reduction fft gather im2col index "
     "*pack scan scatter sort topk* winograd.*"}};

static void amendIreeProfile(analysis::Profile &profile) {
  auto size = getStatedWorkgroupSize(profile.kernel.op);
  if (!size || profile.workgroupSize[0])
    return;
  size->resize(3, 1);
  llvm::copy(*size, profile.workgroupSize.begin());
}

static std::optional<analysis::TargetLimits> findIreeLimits(Operation *op) {
  analysis::TargetLimits limits;
  limits.name = "its executable target";
  op->getAttrDictionary().walk([&](OpaqueAttr attr) {
    auto read = [&](std::optional<int64_t> &limit, StringRef key) {
      StringRef text = attr.getAttrData().split((key + " = ").str()).second;
      if (int64_t number; !limit && !text.consumeInteger(10, number))
        limit = number;
    };
    read(limits.sharedBytes, "max_workgroup_memory_bytes");
    read(limits.sharedBytes, "max_compute_shared_memory_size");
    read(limits.threads, "max_thread_count_per_workgroup");
    read(limits.threads, "max_compute_workgroup_invocations");
  });
  return limits.sharedBytes || limits.threads ? std::optional(limits)
                                              : std::nullopt;
}

constinit const analysis::CompilerFacts cg::ireeFacts = {
    ireeOps, amendIreeProfile, findIreeLimits};
