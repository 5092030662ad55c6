// The nvvm dialect.

#include "Barriers.h"
#include "FrontEnds.h"
#include "Interpreter/Lowered/Lanes.h"
#include "Interpreter/Ops/Ops.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace cg::interp {

namespace {
/// An op whose operands are those of its instruction; see `emitPtxOn`.
struct PlainOp {
  StringRef name, opcode, order;
};
} // namespace

constexpr PlainOp plainOps[] = {
    {"bar.warp.sync", "bar.warp.sync", "0"},
    {"cp.async.bulk.commit.group", "cp.async.bulk.commit_group", ""},
    {"cp.async.commit.group", "cp.async.commit_group", ""},
    {"fence.mbarrier.init", "fence.mbarrier_init", ""},
    {"fence.proxy.acquire", "fence.proxy.tensormap::generic.acquire", "01"},
    {"fence.proxy.release", "fence.proxy.tensormap::generic.release", ""},
    {"fence.sc.cluster", "fence.sc.cluster", ""},
    {"griddepcontrol", "griddepcontrol", ""},
    {"mbarrier.arrive", "mbarrier.arrive", "r01"},
    {"mbarrier.arrive.expect_tx", "mbarrier.arrive.expect_tx", "r01"},
    {"mbarrier.arrive.nocomplete", "mbarrier.arrive.noComplete", "r01"},
    {"mbarrier.arrive_drop", "mbarrier.arrive_drop", "r01"},
    {"mbarrier.arrive_drop.expect_tx", "mbarrier.arrive_drop.expect_tx", "r01"},
    {"mbarrier.arrive_drop.nocomplete", "mbarrier.arrive_drop.noComplete",
     "r01"},
    {"mbarrier.complete_tx", "mbarrier.complete_tx", "01"},
    {"mbarrier.expect_tx", "mbarrier.expect_tx", "01"},
    {"mbarrier.init", "mbarrier.init", "01"},
    {"mbarrier.inval", "mbarrier.inval", "0"},
    {"mbarrier.test.wait", "mbarrier.test_wait", "r01"},
    {"mbarrier.try_wait", "mbarrier.try_wait", "r01"},
    {"memory.barrier", "membar", ""},
    {"nanosleep", "nanosleep", "0"},
    {"prefetch", "prefetch", "0"},
    {"wgmma.commit.group.sync.aligned", "wgmma.commit_group", ""},
    {"wgmma.fence.aligned", "wgmma.fence", ""}};

static void emitPlainOp(Decoder &d, Operation *op, const PlainOp &form) {
  Value predicate;
  if (auto builder = dyn_cast<NVVM::BasicPtxBuilderInterface>(op))
    predicate = builder.getPredicate().value_or(Value());
  auto relaxed = op->getAttrOfType<BoolAttr>("relaxed");
  emitPredicated(d, predicate, [&] {
    emitPtxOn(d,
              form.opcode + (relaxed && relaxed.getValue() ? ".relaxed" : ""),
              form.order, op->getOperands());
  });
}

static void decodeShfl(Decoder &d, NVVM::ShflOp op) {
  emitPtxOn(d, "shfl.sync." + stringifyEnum(op.getKind()), "r1230",
            op->getOperands());
}

static void decodeVote(Decoder &d, NVVM::VoteSyncOp op) {
  emitPtxOn(d, "vote.sync." + stringifyEnum(op.getKind()), "r10",
            op->getOperands());
}

static void decodeMatch(Decoder &d, NVVM::MatchSyncOp op) {
  emitPtxOn(d, "match." + stringifyEnum(op.getKind()) + ".sync", "r10",
            op->getOperands());
}

static void decodeRedux(Decoder &d, NVVM::ReduxOp op) {
  StringRef kind = stringifyEnum(op.getKind());
  StringRef type = kind.consume_front("u") ? ".u32" : ".s32";
  emitPtxOn(d, "redux.sync." + kind + type, "r01", op->getOperands());
}

static void decodeToTf32(Decoder &d, NVVM::ConvertFloatToTF32Op op) {
  if (op.getRelu() || op.getSat() != NVVM::SaturationMode::NONE)
    return d.emitUnsupported("that clamps");
  emitPtxOn(d, "cvt." + stringifyEnum(op.getRnd()) + ".tf32.f32", "r0",
            op->getOperands());
}

static void decodeElect(Decoder &d, NVVM::ElectSyncOp op) {
  PtxOperand results = makePtxRegister(d, 32);
  results.append(getPtxOperand(d, op.getPred()));
  emitPtx(d, "elect.sync",
          {results, op.getMembermask() ? getPtxOperand(d, op.getMembermask())
                                       : getPtxLiteral(d, -1)});
}

static void emitNvvmBarrier(Decoder &d, const Twine &opcode, Value id,
                            Value threads) {
  SmallVector<PtxOperand> operands = {id ? getPtxOperand(d, id)
                                         : getPtxLiteral(d, 0)};
  if (threads)
    operands.push_back(getPtxOperand(d, threads));
  emitPtx(d, opcode, operands);
}

static void decodeBarrier0(Decoder &d, NVVM::Barrier0Op) {
  emitNvvmBarrier(d, "bar.sync", {}, {});
}

static void decodeNvvmBarrier(Decoder &d, NVVM::BarrierOp op) {
  if (!op.getReductionOp())
    return emitNvvmBarrier(d, "bar.sync", op.getBarrierId(),
                           op.getNumberOfThreads());
  if (op.getNumberOfThreads())
    return d.emitUnsupported("that reduces over a part of the workgroup");
  emitPtx(d, "bar.red." + stringifyEnum(*op.getReductionOp()),
          {getPtxOperand(d, op->getResults()), getPtxLiteral(d, 0),
           getPtxOperand(d, op.getReductionPredicate())});
}

static void decodeBarrierArrive(Decoder &d, NVVM::BarrierArriveOp op) {
  emitNvvmBarrier(d, "bar.arrive", op.getBarrierId(), op.getNumberOfThreads());
}

static void decodeParityWait(Decoder &d, NVVM::MBarrierTryWaitParityOp op) {
  emitPhaseWait(d, getPtxOperand(d, op.getAddr()),
                getPtxOperand(d, op.getPhase()));
}

static void decodeProxyFence(Decoder &d, NVVM::FenceProxyOp op) {
  emitPtx(d, op.getKind() == NVVM::ProxyKind::async_shared
                 ? "fence.proxy.async.shared::cta"
                 : "fence.proxy." + stringifyEnum(op.getKind()).str());
}

static void decodeSetMaxRegister(Decoder &d, NVVM::SetMaxRegisterOp op) {
  emitPtx(d, "setmaxnreg", getPtxLiteral(d, op.getRegCount()));
}

static void decodeCpAsync(Decoder &d, NVVM::CpAsyncOp op) {
  PtxOperand size = getPtxLiteral(d, op.getSize());
  emitPtx(d, "cp.async." + stringifyEnum(op.getModifier()),
          {getPtxOperand(d, op.getDst()), getPtxOperand(d, op.getSrc()), size,
           op.getCpSize() ? getPtxOperand(d, op.getCpSize()) : size});
}

static void decodeCpAsyncWait(Decoder &d, NVVM::CpAsyncWaitGroupOp op) {
  emitPtx(d, "cp.async.wait_group", getPtxLiteral(d, op.getN()));
}

static void decodeCpAsyncArrive(Decoder &d, NVVM::CpAsyncMBarrierArriveOp op) {
  emitPtx(d,
          Twine("cp.async.mbarrier.arrive") + (op.getNoinc() ? ".noinc" : ""),
          getPtxOperand(d, op.getAddr()));
}

static void decodeBulkWait(Decoder &d, NVVM::CpAsyncBulkWaitGroupOp op) {
  emitPtx(d, Twine("cp.async.bulk.wait_group") + (op.getRead() ? ".read" : ""),
          getPtxLiteral(d, op.getGroup()));
}

static void decodeBulkLoad(Decoder &d,
                           NVVM::CpAsyncBulkGlobalToSharedClusterOp op) {
  if (op.getMulticastMask())
    return d.emitUnsupported("to other workgroups");
  emitPtxOn(d, "cp.async.bulk.shared::cluster.global", "0132",
            op->getOperands());
}

static void decodeBulkStore(Decoder &d,
                            NVVM::CpAsyncBulkSharedCTAToGlobalOp op) {
  if (op.getByteMask())
    return d.emitUnsupported("with a mask");
  emitPtxOn(d, "cp.async.bulk.global.shared::cta.bulk_group", "012",
            op->getOperands());
}

static void
decodeTensorLoad(Decoder &d,
                 NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp op) {
  if (op.getMode() != NVVM::TMALoadMode::TILE || op.getGroup() ||
      !op.getIm2colOffsets().empty())
    return d.emitUnsupported("in this mode");
  TensorCopy copy{
      getPtxOperand(d, op.getDstMem()), getPtxOperand(d, op.getTmaDescriptor()),
      getPtxOperand(d, op.getCoordinates()), getPtxOperand(d, op.getMbar())};
  if (Value mask = op.getMulticastMask())
    copy.multicastMask = getPtxOperand(d, mask);
  emitPredicated(d, op.getPredicate(), [&] { copy.emit(d); });
}

static void decodeTensorStore(Decoder &d,
                              NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp op) {
  if (op.getMode() != NVVM::TMAStoreMode::TILE)
    return d.emitUnsupported("in this mode");
  TensorCopy copy{getPtxOperand(d, op.getSrcMem()),
                  getPtxOperand(d, op.getTmaDescriptor()),
                  getPtxOperand(d, op.getCoordinates())};
  emitPredicated(d, op.getPredicate(), [&] { copy.emit(d); });
}

template <typename Op>
static std::string spellTiles(Op op, size_t count) {
  return formatv("m{0}n{1}.x{2}{3}.{4}", op.getShape().getM(),
                 op.getShape().getN(), count,
                 op.getLayout() == NVVM::MMALayout::col ? ".trans" : "",
                 stringifyEnum(op.getEltType()));
}

static void decodeNvvmLdMatrix(Decoder &d, NVVM::LdMatrixOp op) {
  emitPtxOn(d, "ldmatrix." + spellTiles(op, op.getNum()), "r0",
            op->getOperands());
}

static void decodeStMatrix(Decoder &d, NVVM::StMatrixOp op) {
  emitPtx(d, "stmatrix." + spellTiles(op, op.getSources().size()),
          {getPtxOperand(d, op.getPtr()), getPtxOperand(d, op.getSources())});
}

static MatrixShape getShape(auto attr) {
  return {attr.getM(), attr.getN(), attr.getK()};
}

static StringRef spellOverflow(std::optional<NVVM::MMAIntOverflow> overflow) {
  return overflow == NVVM::MMAIntOverflow::satfinite ? ".satfinite" : "";
}

static void decodeMma(Decoder &d, NVVM::MmaOp op) {
  auto spell = [](std::optional<NVVM::MMATypes> stated, ValueRange registers) {
    return stated              ? stringifyEnum(*stated)
           : registers.empty() ? "?"
                               : getPtxTypeName(registers[0].getType(), true);
  };
  std::string opcode =
      formatv("mma.{0}.{1}{2}{3}", stringifyEnum(op.getLayoutA()),
              stringifyEnum(op.getLayoutB()),
              spellOverflow(op.getIntOverflowBehavior()),
              op.getB1Op() == NVVM::MMAB1Op::and_popc ? ".and.popc" : "");
  emitProductOn(d, opcode, getShape(op.getShape()),
                spell(op.getMultiplicandAPtxType(), op.getOperandA()),
                spell(op.getMultiplicandBPtxType(), op.getOperandB()),
                op->getOperands());
}

template <typename Op>
static std::string spellFragment(Op op) {
  return formatv("{0}.{1}.{2}", stringifyEnum(op.getLayout()),
                 getShape(op).str(), stringifyEnum(op.getEltype()));
}

static void decodeWmmaLoad(Decoder &d, NVVM::WMMALoadOp op) {
  emitPtxOn(
      d, "wmma.load." + stringifyEnum(op.getFrag()) + "." + spellFragment(op),
      "r01", op->getOperands());
}

static void decodeWmmaStore(Decoder &d, NVVM::WMMAStoreOp op) {
  emitPtx(d, "wmma.store.d." + spellFragment(op),
          {getPtxOperand(d, op.getPtr()), getPtxOperand(d, op.getArgs()),
           getPtxOperand(d, op.getStride())});
}

/// Its second type is that of the sums.
static void decodeWmmaProduct(Decoder &d, NVVM::WMMAMmaOp op) {
  StringRef factors = stringifyEnum(op.getEltypeA());
  emitProductOn(d, "wmma.mma", getShape(op), factors, factors, op.getArgs());
}

static void decodeWgmma(Decoder &d, NVVM::WgmmaMmaAsyncOp op) {
  using NVVM::MMALayout;
  StringRef factors = stringifyEnum(op.getTypeA());
  SmallVector<PtxOperand> operands = {
      getPtxOperand(d, op->getResults()), getPtxOperand(d, op.getDescriptorA()),
      getPtxOperand(d, op.getDescriptorB()),
      getPtxLiteral(d, op.getScaleD() == NVVM::WGMMAScaleOut::one)};
  if (op.getTypeD() != NVVM::WGMMATypes::s32)
    for (NVVM::WGMMAScaleIn scale : {op.getScaleA(), op.getScaleB()})
      operands.push_back(
          getPtxLiteral(d, scale == NVVM::WGMMAScaleIn::neg ? -1 : 1));
  if (factors == "f16" || factors == "bf16")
    operands.append({getPtxLiteral(d, op.getLayoutA() == MMALayout::col),
                     getPtxLiteral(d, op.getLayoutB() == MMALayout::row)});
  d.emitCopy(d.reg(op.getInouts()), d.reg(op->getResult(0)));
  emitPtx(d,
          formatv("wgmma.mma_async.{0}{1}.{2}.{3}.{4}",
                  getShape(op.getShape()).str(),
                  spellOverflow(op.getSatfinite()),
                  stringifyEnum(op.getTypeD()), factors,
                  stringifyEnum(op.getTypeB())),
          operands);
}

static void decodeWgmmaWait(Decoder &d, NVVM::WgmmaWaitGroupSyncOp op) {
  emitPtx(d, "wgmma.wait_group", getPtxLiteral(d, op.getGroup()));
}

/// The lanes for which `Relation` holds between their number and the own one.
template <template <typename> typename Relation>
static int64_t getLaneMask(const Thread &t, unsigned) {
  int64_t mask = 0;
  for (int64_t lane = 0; lane < warpLanes; ++lane)
    mask |= int64_t{Relation<int64_t>()(lane, ids::lane(t))} << lane;
  return mask;
}

static void addSpecialRegisters(OpTable &table) {
  const std::string prefix = "nvvm.read.ptx.sreg.";
  const std::pair<const char *, IdQuery> vectors[] = {
      {"tid", ids::thread},
      {"ntid", ids::workgroupSize},
      {"ctaid", ids::workgroup},
      {"nctaid", ids::gridSize},
      {"clusterid", ids::cluster},
      {"nclusterid", ids::clusterCount},
      {"cluster.ctaid", ids::workgroupInCluster},
      {"cluster.nctaid", ids::clusterSize}};
  const std::pair<const char *, IdQuery> scalars[] = {
      {"laneid", ids::lane},
      {"warpsize", ids::subgroupSize},
      {"lanemask.eq", getLaneMask<std::equal_to>},
      {"lanemask.ge", getLaneMask<std::greater_equal>},
      {"lanemask.gt", getLaneMask<std::greater>},
      {"lanemask.le", getLaneMask<std::less_equal>},
      {"lanemask.lt", getLaneMask<std::less>},
      {"dynamic.smem.size", [](const Thread &t, unsigned) {
         return t.workgroup->launch.dynamicSharedBytes;
       }}};
  for (auto [name, query] : vectors)
    addIdOps(table, prefix + name, query);
  for (auto [name, query] : scalars)
    addIdOp(table, prefix + name, query);
}

void addNvvmOps(OpTable &table) {
  addSpecialRegisters(table);
  addInlinePtxOps(table);
  for (const PlainOp &form : plainOps)
    table.add(("nvvm." + form.name).str(),
              [&form](Decoder &d, Operation *op) { emitPlainOp(d, op, form); });
  table.add(decodeBarrier0, decodeBarrierArrive, decodeBulkLoad,
            decodeBulkStore, decodeBulkWait, decodeCpAsync, decodeCpAsyncArrive,
            decodeCpAsyncWait, decodeElect, decodeMatch, decodeMma,
            decodeNvvmBarrier, decodeNvvmLdMatrix, decodeParityWait,
            decodeProxyFence, decodeRedux, decodeSetMaxRegister, decodeShfl,
            decodeStMatrix, decodeTensorLoad, decodeTensorStore, decodeToTf32,
            decodeVote, decodeWgmma, decodeWgmmaWait, decodeWmmaLoad,
            decodeWmmaProduct, decodeWmmaStore);
  table.addAll<NVVM::RcpApproxFtzF32Op>(table.get<nvgpu::RcpOp>());
}

} // namespace cg::interp
