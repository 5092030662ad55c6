// The nvgpu dialect. A group of mbarriers and a tensor map are pointers.

#include "Barriers.h"
#include "FrontEnds.h"
#include "Interpreter/Ops/Ops.h"
#include "Interpreter/Ops/Views.h"
#include "TensorMaps.h"
#include "Warpgroups.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace cg::interp {

template <typename Op>
static void emitWarpProduct(Decoder &d, Op op, StringRef opcode,
                            ArrayRef<PtxOperand> extra = {}) {
  auto [m, n, k] = op.getMmaShapeAsArray();
  SmallVector<PtxOperand> operands;
  for (Value matrix : std::initializer_list<Value>{
           op.getRes(), op.getMatrixA(), op.getMatrixB(), op.getMatrixC()})
    operands.push_back(getPtxOperand(d, matrix));
  llvm::append_range(operands, extra);
  emitPtx(d,
          llvm::formatv("{0}.{1}.row.col.{2}.{3}.{3}.{4}", opcode,
                        MatrixShape{m, n, k}.str(),
                        getPtxTypeName(op.getType()),
                        getPtxTypeName(op.getMatrixA().getType(), true),
                        getPtxTypeName(op.getMatrixC().getType())),
          operands);
}

static void decodeMmaSync(Decoder &d, nvgpu::MmaSyncOp op) {
  emitWarpProduct(d, op, "mma");
}

static void decodeSparseMma(Decoder &d, nvgpu::MmaSparseSyncOp op) {
  PtxOperand metadata = makePtxRegister(d, 32);
  emitUnpack(d, getPtxOperand(d, op.getSparseMetadata()), metadata[0].type,
             metadata[0].reg);
  emitWarpProduct(d, op, "mma.sp",
                  {metadata, getPtxLiteral(d, op.getSparsitySelector())});
}

/// Locates `count` elements that an instruction takes by the address of the
/// first. A view of one element is only that address.
static bool locateRun(Thread &t, const View &view, ArrayRef<Reg> regs,
                      int64_t count, int64_t bytes, int64_t &position) {
  Indices index;
  bool isAddress = view.sizes.empty() || view.sizes.back() == 1;
  return t.readIndices(regs, index) &&
         locateRow(t, view, index, isAddress ? 1 : count, position) &&
         checkAlignment(t, view, position, bytes);
}

static void decodeLdMatrix(Decoder &d, nvgpu::LdMatrixOp op) {
  if (ElementLayout::of(op.getSrcMemref().getType()).log2Bits !=
      ScalarType::of(op.getType()).getLog2StorageBits())
    return d.emitUnsupported("of these types");
  emitTileTransfer(
      d,
      {d.reg(op), op.getRes().getType().getDimSize(1), op.getTranspose(),
       /*isStore=*/false,
       [base = d.view(op.getSrcMemref()),
        index = d.regs(op.getIndices())](Thread &t, MutableArrayRef<Slot> row) {
         constexpr int64_t rowBytes = 16;
         int64_t position = 0;
         return locateRun(t, t[base], index, row.size(), rowBytes, position) &&
                load(t, t[base], position, row);
       }});
}

namespace {
/// Reads its source at once, and writes when the thread waits for it. To the
/// race detector, both accesses last from the start to the wait.
struct AsyncCopy {
  bool start(Thread &t) const;

  ViewReg source, destination;
  Regs sourceIndex, destinationIndex;
  int64_t elements;
  /// How many to read; the rest are zero.
  Reg sourceElements;
};
} // namespace

bool AsyncCopy::start(Thread &t) const {
  const View &from = t[source];
  const View &to = t[destination];
  Slot read = t.scalar(sourceElements);
  if (!t.requireDefined(read, "as a size"))
    return false;
  if (read.bits > static_cast<uint64_t>(elements))
    return t.fail(FailureKind::InvalidOperation,
                  "a copy of " + Twine(elements) + " elements is to read " +
                      Twine(static_cast<int64_t>(read.bits)));
  int64_t bytes = (elements << to.element.log2Bits) / 8;
  auto count = static_cast<int64_t>(read.bits);
  PendingCopy pending{t.pc,
                      from,
                      to,
                      0,
                      0,
                      count,
                      SmallVector<Slot, 8>(elements),
                      t.committedGroups};
  if (count &&
      !(locateRun(t, from, sourceIndex, count, bytes, pending.sourcePosition) &&
        load(t, from, pending.sourcePosition,
             MutableArrayRef(pending.scalars).take_front(count),
             AccessKind::SourceStart)))
    return false;
  if (!locateRun(t, to, destinationIndex, elements, bytes, pending.position) ||
      !checkAccess(t, to, pending.position, elements, AccessKind::CopyStart))
    return false;
  t.pendingCopies.push_back(std::move(pending));
  return true;
}

static void decodeAsyncCopy(Decoder &d, nvgpu::DeviceAsyncCopyOp op) {
  int64_t elements = op.getDstElements().getSExtValue();
  AsyncCopy copy{d.view(op.getSrc()),
                 d.view(op.getDst()),
                 d.regs(op.getSrcIndices()),
                 d.regs(op.getDstIndices()),
                 elements,
                 op.getSrcElements() ? d.reg(op.getSrcElements())
                                     : d.constant(elements)};
  d.setCost(elements * 2);
  d.emit([=](Thread &t) { return copy.start(t); });
}

// As in hardware, a group is the thread's copies since the last, whatever the
// tokens say, and a wait counts groups.

static void decodeAsyncGroup(Decoder &d, nvgpu::DeviceAsyncCreateGroupOp) {
  emitPtx(d, "cp.async.commit_group");
}

static void decodeAsyncWait(Decoder &d, nvgpu::DeviceAsyncWaitOp op) {
  emitPtx(d, "cp.async.wait_group",
          getPtxLiteral(d, op.getNumGroups().value_or(0)));
}

static void decodeCreateMbarriers(Decoder &d, nvgpu::MBarrierCreateOp op) {
  d.emit([key = op.getOperation(), result = d.reg(op),
          count = int64_t{op.getType().getNumBarriers()}](Thread &t) {
    View view;
    t.scalar(result) = {};
    return getSharedBuffer(t, key, view, {/*log2Bits=*/6}, count) &&
           takeAddress(t, view, t.scalar(result).bits);
  });
}

template <typename Op>
static PtxOperand emitMbarrierAddress(Decoder &d, Op op) {
  PtxOperand address = makePtxRegister(d, 64);
  emitPtx(d, "mul.lo.u64",
          {address, getPtxOperand(d, op.getMbarId()), getPtxLiteral(d, 8)});
  emitPtx(d, "add.u64", {address, address, getPtxOperand(d, op.getBarriers())});
  return address;
}

static void decodeGetMbarrier(Decoder &d, nvgpu::MBarrierGetOp op) {
  emitPtx(d, "mov",
          {getPtxOperand(d, op->getResults()), emitMbarrierAddress(d, op)});
}

static void decodeInitMbarrier(Decoder &d, nvgpu::MBarrierInitOp op) {
  emitPredicated(d, op.getPredicate(), [&] {
    emitPtx(d, "mbarrier.init",
            {emitMbarrierAddress(d, op), getPtxOperand(d, op.getCount())});
  });
}

/// For an instruction with a result, an mbarrier, and perhaps one more operand.
template <typename Op>
static void emitOnMbarrier(Decoder &d, Op op, StringRef opcode, Value extra) {
  SmallVector<PtxOperand> operands = {getPtxOperand(d, op->getResults()),
                                      emitMbarrierAddress(d, op)};
  if (extra)
    operands.push_back(getPtxOperand(d, extra));
  emitPtx(d, opcode, operands);
}

static void decodeMbarrierArrive(Decoder &d, nvgpu::MBarrierArriveOp op) {
  emitOnMbarrier(d, op, "mbarrier.arrive", {});
}

static void decodeArriveNoComplete(Decoder &d,
                                   nvgpu::MBarrierArriveNoCompleteOp op) {
  emitOnMbarrier(d, op, "mbarrier.arrive.noComplete", op.getCount());
}

static void decodeArriveExpecting(Decoder &d,
                                  nvgpu::MBarrierArriveExpectTxOp op) {
  emitPredicated(d, op.getPredicate(), [&] {
    emitOnMbarrier(d, op, "mbarrier.arrive.expect_tx", op.getTxcount());
  });
}

static void decodeTestWait(Decoder &d, nvgpu::MBarrierTestWaitOp op) {
  emitOnMbarrier(d, op, "mbarrier.test_wait", op.getToken());
}

static void decodeTryWait(Decoder &d, nvgpu::MBarrierTryWaitParityOp op) {
  emitPhaseWait(d, emitMbarrierAddress(d, op),
                getPtxOperand(d, op.getPhaseParity()));
}

static void decodeCreateMap(Decoder &d, nvgpu::TmaCreateDescriptorOp op) {
  nvgpu::TensorMapDescriptorType type = op.getType();
  if (type.getInterleave() != nvgpu::TensorMapInterleaveKind::INTERLEAVE_NONE)
    return d.emitUnsupported("that interleaves");
  d.emit([tensor = d.view(op.getTensor()),
          extents = d.regs(op.getBoxDimensions()),
          swizzle = static_cast<uint64_t>(type.getSwizzle()),
          fillsWithNan = type.getOob() == nvgpu::TensorMapOOBKind::OOB_NAN,
          result = d.reg(op)](Thread &t) {
    Indices box;
    View map;
    t.scalar(result) = {};
    return t.readIndices(extents, box) &&
           createTensorMap(t, t[tensor], {box, {}, swizzle, fillsWithNan},
                           map) &&
           takeAddress(t, map, t.scalar(result).bits);
  });
}

static void decodeMapFence(Decoder &d, nvgpu::TmaFenceOp op) {
  emitPtx(d, "fence.proxy.tensormap::generic.acquire",
          {getPtxOperand(d, op->getOperands()), getPtxLiteral(d, 128)});
}

static void decodeMapPrefetch(Decoder &d, nvgpu::TmaPrefetchOp op) {
  emitPtxOn(d, "prefetch.tensormap", "0", op->getOperands());
}

static void decodeTmaLoad(Decoder &d, nvgpu::TmaAsyncLoadOp op) {
  emitPredicated(d, op.getPredicate(), [&] {
    TensorCopy copy{emitAddress(d, op.getDst()),
                    getPtxOperand(d, op.getTensorMapDescriptor()),
                    getPtxOperand(d, op.getCoordinates()),
                    emitMbarrierAddress(d, op)};
    if (Value mask = op.getMulticastMask())
      copy.multicastMask = getPtxOperand(d, mask);
    copy.emit(d);
  });
}

static void decodeTmaStore(Decoder &d, nvgpu::TmaAsyncStoreOp op) {
  emitPredicated(d, op.getPredicate(), [&] {
    TensorCopy{emitAddress(d, op.getSrc()),
               getPtxOperand(d, op.getTensorMapDescriptor()),
               getPtxOperand(d, op.getCoordinates())}
        .emit(d);
  });
}

/// The matrix lies as copies with the map leave it: in boxes one after another,
/// each as wide as the swizzle.
static void decodeDescribeMatrix(Decoder &d,
                                 nvgpu::WarpgroupGenerateDescriptorOp op) {
  nvgpu::TensorMapDescriptorType map = op.getTensorMap().getType();
  auto swizzle = static_cast<uint64_t>(map.getSwizzle());
  if (!swizzle || map.getTensor().getRank() != 2)
    return d.emitUnsupported("without a swizzle, or not of a matrix");
  uint64_t span = 16 << swizzle, rows = map.getTensor().getDimSize(0);
  d.emit([=, start = emitAddress(d, op.getTensor()).front().reg,
          result = d.reg(op)](Thread &t) {
    t.scalar(result) = {
        MatrixDescriptor{t.scalar(start).bits, rows * span, 8 * span, span}
            .encode()};
  });
}

static void decodeZeroSums(Decoder &d,
                           nvgpu::WarpgroupMmaInitAccumulatorOp op) {
  d.setCost(d.reg(op).count);
  d.emit([sums = d.reg(op)](Thread &t) { llvm::fill(t[sums], Slot()); });
}

/// Whether the sums have whole instructions of `wgmma`. Emits a failure if not.
static bool requireWholeProducts(Decoder &d, VectorType sums) {
  bool fits = d.machine.subgroupSize == warpLanes && sums.getRank() == 2 &&
              sums.getDimSize(0) % warpgroupRows == 0 &&
              sums.getDimSize(1) % 8 == 0 && sums.getDimSize(1) <= 256;
  if (!fits)
    d.emitUnsupported("with sums of this shape");
  return fits;
}

/// The sums of each 64 rows follow each other in a thread's slots.
static void decodeWarpgroupMma(Decoder &d, nvgpu::WarpgroupMmaOp op) {
  VectorType sums = op.getMatrixC().getType().getFragmented();
  MemRefType lhs = op.getDescriptorA().getType().getTensor();
  MemRefType rhs = op.getDescriptorB().getType().getTensor();
  auto typeA = PtxType::find(d, getPtxTypeName(lhs, /*isFactor=*/true));
  auto typeB = PtxType::find(d, getPtxTypeName(rhs, /*isFactor=*/true));
  if (!requireWholeProducts(d, sums))
    return;
  int64_t n = sums.getDimSize(1), k = lhs.getDimSize(1);
  if (!typeA || !typeB || typeA->scalar.getWidth() < 8 ||
      typeA->scalar.getWidth() != typeB->scalar.getWidth() || k < 1 ||
      k > 1024 || k * typeA->scalar.getWidth() % 256 ||
      (typeA->scalar.getWidth() != 16 &&
       (op.getTransposeA() || op.getTransposeB())))
    return d.emitUnsupported("with these factors");
  emitPtx(d, "wgmma.fence");
  for (int64_t row = 0; row < sums.getDimSize(0); row += warpgroupRows) {
    auto slice = [&](Value all) {
      return d.reg(all).slice(row * n / warpgroupLanes, n / 2);
    };
    emitWarpgroupProduct(
        d,
        {n,
         k,
         {*typeA, d.reg(op.getDescriptorA()), op.getTransposeA().has_value(),
          /*isNegated=*/false, /*skippedLines=*/row},
         {*typeB, d.reg(op.getDescriptorB()), op.getTransposeB().has_value()},
         ScalarType::of(sums),
         slice(op.getMatrixC()),
         slice(op.getMatrixD())});
  }
  emitPtx(d, "wgmma.commit_group");
  emitPtx(d, "wgmma.wait_group", getPtxLiteral(d, op.getWaitGroup()));
}

static void decodeStoreSums(Decoder &d, nvgpu::WarpgroupMmaStoreOp op) {
  VectorType sums = op.getMatrixD().getType().getFragmented();
  if (!requireWholeProducts(d, sums))
    return;
  d.setCost(4 * d.reg(op.getMatrixD()).count);
  d.emitCollective(
      {Collective::Scope::Warpgroup,
       [shape = sums.getShape(), fragment = d.reg(op.getMatrixD()),
        memref = d.view(op.getDstMemref())](Lanes threads) {
         return forEachIndex(shape, [&](ArrayRef<int64_t> index) {
           Holder holder =
               locateInWarpgroup(index[0] % warpgroupRows, index[1]);
           holder.element += index[0] / warpgroupRows * shape[1] / 2;
           Thread &t = *threads[holder.lane];
           int64_t position = 0;
           return locate(t, t[memref], index, position) &&
                  store(t, t[memref], position, t[fragment][holder.element]);
         });
       }});
}

void addNvgpuOps(OpTable &table) {
  table.add(decodeArriveExpecting, decodeArriveNoComplete, decodeAsyncCopy,
            decodeAsyncGroup, decodeAsyncWait, decodeCreateMap,
            decodeCreateMbarriers, decodeDescribeMatrix, decodeGetMbarrier,
            decodeInitMbarrier, decodeLdMatrix, decodeMapFence,
            decodeMapPrefetch, decodeMbarrierArrive, decodeMmaSync,
            decodeSparseMma, decodeStoreSums, decodeTestWait, decodeTmaLoad,
            decodeTmaStore, decodeTryWait, decodeWarpgroupMma, decodeZeroSums);
}

} // namespace cg::interp
