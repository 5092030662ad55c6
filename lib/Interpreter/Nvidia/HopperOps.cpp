// The cg_hopper dialect. Its ops need no fences.

#include "Barriers.h"
#include "Dialect/Hopper.h"
#include "FrontEnds.h"
#include "Interpreter/Ops/Ops.h"
#include "TensorMaps.h"
#include "Warpgroups.h"

using namespace mlir;

namespace cg::interp {

constexpr int64_t blockSide = 64, blockRowBytes = 128;
constexpr int64_t blockAlignment = 8 * blockRowBytes;

template <typename Op>
static PtxOperand emitBarrierAddress(Decoder &d, Op op) {
  return emitAddress(d, op.getBarriers(), op.getBarrier());
}

static PtxOperand emitBlockAddress(Decoder &d, Value blocks, Value start,
                                   int64_t rows) {
  PtxOperand address = emitAddress(d, blocks, start, rows * blockSide);
  d.emit([pointer = address.front().reg](Thread &t) {
    return t.scalar(pointer).bits % blockAlignment == 0 ||
           t.fail(FailureKind::Misaligned,
                  "a block must start at a multiple of 1024 bytes");
  });
  return address;
}

/// The result has the type of the source, and stands for a pointer to the map.
static void decodeTensorMap(Decoder &d, hopper::TensorMapOp op) {
  TensorMapOptions options{op.getBox(), op.getSteps(), /*swizzle=*/3};
  options.needsAcquire = true;
  d.emit([=, source = d.view(op.getSource()),
          result = d.view(op.getResult())](Thread &t) {
    View &map = t[result];
    if (!createTensorMap(t, t[source], options, map))
      return false;
    map.element = t[source].element;
    map.sizes = t[source].sizes;
    map.strides.assign(map.getRank(), 0);
    return true;
  });
}

static void decodeInitBarrier(Decoder &d, hopper::InitBarrierOp op) {
  emitPtx(d, "mbarrier.init",
          {emitBarrierAddress(d, op), getPtxLiteral(d, op.getCount())});
}

static void decodeArrive(Decoder &d, hopper::ArriveOp op) {
  emitPtx(d, "mbarrier.arrive.expect_tx",
          {{}, emitBarrierAddress(d, op), getPtxLiteral(d, op.getBytes())});
}

static void decodeBarrierWait(Decoder &d, hopper::WaitOp op) {
  emitPhaseWait(d, emitBarrierAddress(d, op), getPtxOperand(d, op.getPhase()));
}

static void decodeLoadBlock(Decoder &d, hopper::LoadBlockOp op) {
  TensorCopy copy{emitBlockAddress(d, op.getBlocks(), op.getStart(), blockSide),
                  emitAddress(d, op.getMap()),
                  getPtxOperand(d, op.getIndices()), emitBarrierAddress(d, op)};
  std::reverse(copy.coordinates.begin(), copy.coordinates.end());
  emitPtx(d, "fence.proxy.tensormap::generic.acquire",
          {copy.map, getPtxLiteral(d, 128)});
  copy.emit(d);
}

static void decodeMultiply(Decoder &d, hopper::MultiplyOp op) {
  constexpr MatrixDescriptor layout{0, blockSide * blockRowBytes,
                                    blockAlignment, blockRowBytes};
  int64_t n = 2 * op.getType().getNumElements();
  auto describe = [&](Value blocks, Value start, int64_t lines,
                      bool isTransposed) {
    WarpgroupFactor factor{*PtxType::find(d, getPtxTypeName(blocks.getType())),
                           d.constant(layout.encode()), isTransposed};
    factor.start = emitBlockAddress(d, blocks, start, lines).front().reg;
    return factor;
  };
  WarpgroupProduct product{
      n,
      blockSide,
      describe(op.getLhs(), op.getLhsStart(), blockSide, op.getTransposeLhs()),
      describe(op.getRhs(), op.getRhsStart(), n, op.getTransposeRhs()),
      ScalarType::of(op.getType()),
      d.reg(op.getSums()),
      d.reg(op)};
  product.needsProxyFence = false;
  emitPtx(d, "wgmma.fence");
  emitWarpgroupProduct(d, product);
  emitPtx(d, "wgmma.commit_group");
  emitPtx(d, "wgmma.wait_group", getPtxLiteral(d, 0));
}

void addHopperOps(OpTable &table) {
  table.add(decodeArrive, decodeBarrierWait, decodeInitBarrier, decodeLoadBlock,
            decodeMultiply, decodeTensorMap);
}

} // namespace cg::interp
