#include "Foreign/Compilers.h"
#include "mlir/AsmParser/AsmParser.h"

using namespace mlir;
using namespace cg;
using enum analysis::OpRole;

// The long names are those before Triton 3.2.
#define TTG "ttg triton_gpu"
#define TTNG "ttng triton_nvidia_gpu"

static constexpr analysis::OpFacts tritonOps[] = {
    {"tt nvg " TTNG, Matrix,
     "dot dot_scaled dot_async warp_group_dot tc_gen5_mma* wgmma"},
    {TTG, Barrier, "barrier local_barrier"},
    {"tt amdg", GlobalLoad,
     "load *descriptor_load descriptor_gather buffer_load* masked_load "
     "async_tdm_*global_to_local"},
    {"tt amdg", GlobalStore,
     "store *descriptor_store descriptor_scatter buffer_store masked_store "
     "async_*local_to_global"},
    {TTG " " TTNG, GlobalLoad,
     "async_*global_to_local async_tma_gather insert_slice_async"},
    {TTNG, GlobalStore, "async_tma_copy_local_to_global async_tma_scatter"},
    {TTG " amdg", SharedLoad, "local_load* local_gather"},
    {TTG, SharedStore, "local_store local_scatter"},
    {TTG, Allocates, "local_alloc"},
    {"tt", Address, "addptr advance"},
    {"tt", Arithmetic,
     "*_divf precise_sqrt clampf fp_to_fp mulhiui extern_elementwise "
     "elementwise_inline_asm"},
    {"tt", Function, "func"},
    {"tt", Call, "call"},
    {"tt " TTG, Terminator, "*return warp_yield"},
    {"tt", Plain,
     "assert print atomic_rmw atomic_cas bitcast *_to_ptr ptr_to_int broadcast "
     "cat expand_dims join split *splat reshape trans gather histogram reduce "
     "scan map_elementwise get_* make_* grid_dependency_*"},
    {TTG, Plain,
     "convert_layout local_dealloc memdesc_* async_commit_group async_wait "
     "global_scratch_alloc fp4_to_fp mask predicate_stage warp_id "
     "warp_specialize*"},
    {TTNG " nvg amdg", Plain,
     "*_barrier barrier_expect *_wait *_arrive fence_* tensormap_* tmem_* "
     "tc_gen5_commit reinterpret_tensor_descriptor cluster_id "
     "tensor_memory_base wgmma_wait_group concat extract_slice "
     "in_thread_transpose"}};

/// An integer such as `ttg.num-warps`, on the module around `op`.
static std::optional<int64_t> findModuleSetting(Operation *op, StringRef name) {
  for (StringRef dialect : llvm::split(TTG, ' '))
    if (Operation *module = op->getParentOp())
      if (auto value =
              module->getAttrOfType<IntegerAttr>((dialect + "." + name).str()))
        return value.getValue().getLimitedValue(INT32_MAX);
  return std::nullopt;
}

/// The size of `!ttg.memdesc<2x64xf16, ...>`, which starts as a tensor does.
static std::optional<int64_t> getDescriptorBytes(OpaqueType type) {
  StringRef shape = type.getTypeData().split('<').second.split(',').first;
  ScopedDiagnosticHandler silence(type.getContext(), [](Diagnostic &) {});
  auto buffer = dyn_cast_or_null<MemRefType>(
      parseType(("memref<" + shape + ">").str(), type.getContext()));
  return buffer ? getBufferBytes(buffer) : std::nullopt;
}

static void amendTritonProfile(analysis::Profile &profile) {
  Operation *kernel = profile.kernel.op;
  if (auto warps = findModuleSetting(kernel, "num-warps");
      warps && !profile.workgroupSize[0])
    profile.workgroupSize = {
        *warps * findModuleSetting(kernel, "threads-per-warp").value_or(32), 1,
        1};
  for (analysis::Instruction &instruction : *profile.instructions) {
    Operation *op = instruction.op;
    if (op->getNumResults() != 1 || analysis::getRole(op) != Allocates)
      continue;
    auto type = dyn_cast<OpaqueType>(op->getResult(0).getType());
    if (!type)
      continue;
    profile.allocations.push_back({MemorySpace::Shared,
                                   getDescriptorBytes(type), op, op->getLoc(),
                                   type.getTypeData().str()});
    // An operand is the buffer's first contents.
    if (op->getNumOperands() == 1)
      instruction = {.kind = analysis::Instruction::Store,
                     .isInLoop = instruction.isInLoop,
                     .space = MemorySpace::Shared,
                     .op = op};
  }
  // Once it is planned, buffers share memory and changes of layout take some.
  if (auto total = findModuleSetting(kernel, "shared")) {
    std::erase_if(profile.allocations,
                  [](const auto &a) { return a.space == MemorySpace::Shared; });
    profile.allocations.push_back({MemorySpace::Shared, total, kernel,
                                   kernel->getLoc(), "ttg.shared",
                                   /*isOfLaunch=*/true});
  }
}

constinit const analysis::CompilerFacts cg::tritonFacts = {tritonOps,
                                                           amendTritonProfile};
