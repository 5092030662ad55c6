#include "OpFacts.h"

#include "Dialect/Unread.h"
#include "Support/Assert.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/TilingInterface.h"
#include "llvm/Support/GlobPattern.h"

using namespace mlir;
using namespace cg;
using namespace cg::analysis;
using enum OpRole;

/// The rows of llvm, nvvm and rocdl have LLVM's intrinsics too.
static constexpr OpFacts upstreamOps[] = {
    {"amdgpu", Matrix, "*mfma *wmma"},
    {"nvgpu nvvm", Matrix,
     "mma.* warpgroup.mma wgmma.mma_async wmma*.mma* tcgen05.mma "
     "tcgen05.mma.*"},
    {"rocdl", Matrix, "mfma.* smfmac.* wmma.* swmmac.*"},
    {"gpu spirv cg_hopper", Matrix,
     "subgroup_mma_compute KHR.CooperativeMatrixMulAdd multiply"},
    {"amdgpu gpu nvvm rocdl spirv", Barrier,
     "barrier barrier0* barrier.cta.sync* lds_barrier s.barrier s.barrier.wait "
     "ControlBarrier"},
    {"affine scf", Branch, "if index_switch"},
    {"affine scf", Loop, "for while"},
    {"affine llvm memref vector", Load,
     "load vector_load transfer_read maskedload expandload intr.masked.load* "
     "intr.masked.expandload*"},
    {"affine llvm memref tensor vector", Store,
     "store vector_store transfer_write maskedstore compressstore "
     "parallel_insert_slice intr.masked.store* intr.masked.compressstore*"},
    {"llvm vector", Gather, "gather intr.masked.gather*"},
    {"llvm vector", Scatter, "scatter intr.masked.scatter*"},
    {"amdgpu gpu nvgpu nvvm spirv", Load,
     "raw_buffer_load *transpose_load subgroup_mma_load_matrix ldmatrix* ldg.* "
     "wmma*.load* Load KHR.CooperativeMatrixLoad"},
    {"amdgpu gpu nvgpu nvvm spirv", Store,
     "raw_buffer_store subgroup_mma_store_matrix stmatrix* warpgroup.mma.store "
     "wmma*.store* Store KHR.CooperativeMatrixStore"},
    {"amdgpu rocdl", GlobalLoad, "*_to_lds *load*.lds* raw.buffer.load*"},
    {"amdgpu rocdl", GlobalStore, "*store?from?lds* raw.buffer.store*"},
    {"rocdl", Load, "raw.ptr.buffer.load* global.load.* ds.load.* ds.read.*"},
    {"rocdl", Store, "raw.ptr.buffer.store*"},
    {"cg_hopper nvgpu nvvm", GlobalLoad,
     "load_block device_async_copy tma.async.load cp.async.c[ag].* "
     "cp.async*.shared.global cp.async.bulk*.cluster.global"},
    {"nvgpu nvvm", GlobalStore,
     "tma.async.store cp.async.bulk*.global.shared.cta"},
    {"memref", Allocates, "alloc alloca"},
    {"llvm spirv", Address, "getelementptr *AccessChain"},
    {"async func gpu llvm spirv", Function, "func"},
    {"func llvm spirv", Call, "call FunctionCall"},
    {"llvm memref spirv", Reference, "mlir.addressof get_global"},
    {"cg gpu", Host, "dispatch launch_func"},
    // Their text says what they are.
    {"llvm nvvm", Unknown, "inline_asm inline_ptx call_intrinsic"},
    {"arith index llvm spirv", Plain,
     "constant bool.constant index_cast* bitcast mlir.* extract* insert* "
     "shufflevector alloca addrspacecast Constant Composite* Bitcast "
     "VectorShuffle Undef Variable"},
    {"vector", Arithmetic,
     "fma contract outerproduct reduction multi_reduction"},
    {"affine arith index llvm math spirv", Arithmetic, "*"},
    {"amdgpu async bufferization builtin cf cg cg_hopper complex func gpu "
     "linalg memref ml_program nvgpu nvvm quant rocdl scf shape tensor tosa ub "
     "vector",
     Plain, "*"}};

namespace {
struct DialectTable {
  llvm::StringMap<OpRole> named;
  /// The first that matches holds.
  std::vector<std::pair<llvm::GlobPattern, OpRole>> families;
};

struct FactRegistry {
  FactRegistry() { add({upstreamOps}); }

  void add(const CompilerFacts &facts) {
    compilers.push_back(facts);
    for (const OpFacts &row : facts.ops)
      for (StringRef dialect : llvm::split(row.dialects, ' '))
        for (StringRef op : llvm::split(row.ops, ' ')) {
          DialectTable &table = tables[dialect];
          if (op != "*" && op.contains('*'))
            table.families.emplace_back(cantFail(llvm::GlobPattern::create(op)),
                                        row.role);
          else
            CG_ASSERT(table.named.try_emplace(op, row.role).second &&
                      "an op has one role");
        }
  }

  std::vector<CompilerFacts> compilers;
  llvm::StringMap<DialectTable> tables;
};
} // namespace

static FactRegistry &getFactRegistry() {
  static FactRegistry registry;
  return registry;
}

void cg::analysis::addCompilerFacts(const CompilerFacts &facts) {
  getFactRegistry().add(facts);
}

ArrayRef<CompilerFacts> cg::analysis::getCompilerFacts() {
  return getFactRegistry().compilers;
}

OpRole cg::analysis::getRole(StringRef opName, bool exists) {
  auto [dialect, name] = opName.split('.');
  auto table = getFactRegistry().tables.find(dialect);
  if (table == getFactRegistry().tables.end())
    return Unknown;
  if (table->second.named.contains(name))
    return table->second.named.at(name);
  for (const auto &[family, role] : table->second.families)
    if (family.match(name))
      return role;
  return exists ? table->second.named.lookup("*") : Unknown;
}

static OpRole askInterfaces(Operation *op) {
  using namespace MemoryEffects;
  if (op->hasTrait<OpTrait::IsTerminator>())
    return Terminator;
  if (isa<LoopLikeOpInterface>(op))
    return Loop;
  if (isa<RegionBranchOpInterface>(op) && op->getNumRegions() > 1)
    return Branch;
  if (isa<CallOpInterface>(op))
    return Call;
  if (isa<ViewLikeOpInterface, TilingInterface, RegionBranchOpInterface>(op) ||
      op->hasTrait<OpTrait::ConstantLike>())
    return Plain;
  if (op->hasTrait<OpTrait::Elementwise>() && isMemoryEffectFree(op))
    return Arithmetic;
  SmallVector<EffectInstance> effects;
  if (auto declared = dyn_cast<MemoryEffectOpInterface>(op))
    declared.getEffects(effects);
  if (effects.size() != 1 || !effects[0].getValue())
    return Unknown;
  Effect *only = effects[0].getEffect();
  return isa<Read>(only)       ? Load
         : isa<Write>(only)    ? Store
         : isa<Allocate>(only) ? Allocates
                               : Plain;
}

OpRole cg::analysis::getRole(Operation *op) {
  MLIRContext *context = op->getContext();
  StringRef name = getWrittenName(op->getName().getStringRef());
  // An op that a loaded dialect lacks is from another version of MLIR.
  OpRole role = getRole(
      name, op->isRegistered() || context->isOperationRegistered(name) ||
                !context->getLoadedDialect(name.split('.').first));
  return role == Unknown && op->isRegistered() ? askInterfaces(op) : role;
}
