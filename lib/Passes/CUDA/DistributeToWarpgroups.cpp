#include "Passes.h"

#include "Passes/Distribute/Distribution.h"
#include "Passes/Kernel/Alignment.h"
#include "Passes/Kernel/Kernels.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace cg {
#define GEN_PASS_DEF_DISTRIBUTETOWARPGROUPSPASS
#include "Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// An operand of a contraction on its way from a buffer through shared memory.
struct StagedOperand {
  vector::TransferReadOp read;
  vector::TransferWriteOp write;
  /// The argument that `read` reads a part of, through `views`.
  Value buffer;
  /// Where `buffer` starts in what `views` look at: a padded view of it.
  SmallVector<int64_t> border;
  SmallVector<memref::SubViewOp> views;
  /// For each dimension of `buffer`: the elements that the tile takes, those
  /// that one block takes, and their distance.
  SmallVector<int64_t> extents, box, steps;
  bool endsInK = false;
  /// In shared memory, one after another along m or n.
  Value blocks;

  int64_t countBlocks() {
    return read.getVectorType().getNumElements() / hopper::blockElements;
  }
};

/// Finds out whether the copy engine can fetch an operand, and says why not.
class OperandMatcher {
public:
  OperandMatcher(scf::ForOp loop, AlignmentAnalysis &alignment)
      : loop(loop), alignment(alignment) {}

  std::optional<StringRef> match(Value vector, AffineMap map,
                                 StagedOperand &operand) {
    auto reread = vector.getDefiningOp<vector::TransferReadOp>();
    if (reread && isSharedMemory(reread.getBase()))
      for (Operation *user : reread.getBase().getUsers())
        if (auto write = dyn_cast<vector::TransferWriteOp>(user))
          operand.write = write;
    if (operand.write) {
      Value tile = operand.write.getVector();
      if (auto cast = tile.getDefiningOp<vector::ShapeCastOp>())
        tile = cast.getSource();
      operand.read = tile.getDefiningOp<vector::TransferReadOp>();
    }
    if (!operand.read || operand.read->getParentOp() != loop ||
        operand.read.getMask() || operand.read.hasBroadcastDim() ||
        !llvm::all_of(operand.read.getIndices(), isZeroInteger))
      return "an operand is not copied plainly to shared memory";
    if (!followViews(operand))
      return "an operand is strided";
    auto type = cast<MemRefType>(operand.buffer.getType());
    if (!isa<BlockArgument>(operand.buffer) || !hopper::canMap(type))
      return "an operand is not a static, dense buffer with rows of a multiple "
             "of 16 bytes";
    if (alignment.ofBase(operand.buffer) < maxAccessBytes ||
        !startsAtChunk(operand))
      return "an operand is not aligned to 16 bytes";
    operand.endsInK = endsInK(map);
    if (!findBox(operand))
      return "the tile of an operand is not made of the copy engine's blocks";
    unsigned k = operand.endsInK ? operand.read.getTransferRank() - 1 : 0;
    if (!operand.read.isDimInBounds(k) &&
        !endsWithBuffer(operand,
                        operand.read.getPermutationMap().getDimPosition(k)))
      return "the reduction ends before its buffer does";
    return std::nullopt;
  }

private:
  /// Only the last view may have steps, so that all offsets count elements.
  static bool followViews(StagedOperand &operand) {
    operand.buffer = operand.read.getBase();
    operand.steps.assign(operand.read.getShapedType().getRank(), 1);
    while (auto view = operand.buffer.getDefiningOp<memref::SubViewOp>()) {
      if (view.getType().getRank() != view.getSourceType().getRank() ||
          (!operand.views.empty() && !view.hasUnitStride()))
        return false;
      if (operand.views.empty())
        operand.steps.assign(view.getStaticStrides());
      operand.views.push_back(view);
      operand.buffer = view.getSource();
    }
    operand.border.assign(operand.steps.size(), 0);
    if (auto padded = operand.buffer.getDefiningOp<PaddedViewOp>()) {
      operand.buffer = padded.getSource();
      operand.border.assign(padded.getLow());
    }
    return true;
  }

  static bool startsAtChunk(StagedOperand &operand) {
    Divisibility divisibility;
    return llvm::all_of(operand.views, [&](memref::SubViewOp view) {
      OpFoldResult offset = view.getMixedOffsets().back();
      std::optional<int64_t> constant = getConstantIntValue(offset);
      return (constant ? *constant : divisibility.of(cast<Value>(offset))) %
                 8 ==
             0;
    });
  }

  static bool findBox(StagedOperand &operand) {
    AffineMap map = operand.read.getPermutationMap();
    SmallVector<unsigned> dims;
    operand.extents.assign(map.getNumDims(), 1);
    for (auto [position, size] :
         llvm::enumerate(operand.read.getVectorType().getShape()))
      operand.extents[dims.emplace_back(map.getDimPosition(position))] = size;
    operand.box.assign(map.getNumDims(), hopper::blockSide);
    int64_t rows = hopper::blockSide;
    for (size_t dim = map.getNumDims() - 1; dim-- > 0;)
      rows /= operand.box[dim] = std::min(rows, operand.extents[dim]);
    return llvm::is_sorted(dims) && dims.back() + 1 == map.getNumDims() &&
           (operand.endsInK || dims.size() == 2) &&
           hopper::isBlock(operand.box, operand.steps);
  }

  /// Only past the end of the buffer does the copy engine give zeros.
  bool endsWithBuffer(StagedOperand &operand, unsigned dim) {
    return llvm::all_of(operand.views, [&](memref::SubViewOp view) {
      return loop->isAncestor(view) || view.getType().getDimSize(dim) ==
                                           view.getSourceType().getDimSize(dim);
    });
  }

  scf::ForOp loop;
  AlignmentAnalysis &alignment;
};

/// Each warpgroup takes 64 rows and all columns.
class Warpgroups final : public ContractionUnit {
public:
  explicit Warpgroups(std::array<StagedOperand, 2> &operands)
      : operands(operands) {}

  FailureOr<Layout> getLayout(const Workgroup &workgroup,
                              vector::ContractionOp op) override {
    int64_t columns = cast<VectorType>(op.getAccType()).getDimSize(1);
    return Layout({{Layout::threads(workgroup.threadCount / 32, 32),
                    Layout::registers(2), Layout::threads(8, 4)},
                   {Layout::registers(columns / 8), Layout::threads(4, 1)}},
                  1, 2);
  }

  void multiply(OpBuilder &at, const Workgroup &workgroup,
                vector::ContractionOp op, const ContractionOperand &,
                const ContractionOperand &, Pieces &sums) override {
    ImplicitLocOpBuilder builder(op.getLoc(), at);
    // The instruction alternates between a thread's two rows.
    auto getPiece = [&](size_t number) -> Value & {
      return sums[number % 2 * sums.size() / 2 + number / 2];
    };
    SmallVector<Value> scalars;
    for (size_t number = 0; number < sums.size(); ++number)
      for (int64_t i : {0, 1})
        scalars.push_back(
            vector::ExtractOp::create(builder, getPiece(number), i));
    Value all = vector::FromElementsOp::create(
        builder, VectorType::get(scalars.size(), builder.getF32Type()),
        scalars);
    Value start = workgroup.evaluate(
        builder, op.getLoc(),
        builder.getAffineSymbolExpr(0).floorDiv(hopper::warpgroupSize) *
            hopper::blockElements);
    all = hopper::MultiplyOp::create(
        builder, all.getType(), operands[0].blocks, start, operands[1].blocks,
        arith::ConstantIndexOp::create(builder, 0), all, !operands[0].endsInK,
        !operands[1].endsInK);
    for (int64_t number = 0; number < std::ssize(sums); ++number)
      getPiece(number) = vector::ExtractStridedSliceOp::create(
          builder, all, {2 * number}, {2}, {1});
  }

private:
  std::array<StagedOperand, 2> &operands;
};
} // namespace

static void emitBlockLoads(ImplicitLocOpBuilder &builder, gpu::LaunchOp launch,
                           StagedOperand &operand, Value barriers) {
  OpBuilder host(launch);
  Value map = hopper::TensorMapOp::create(
      host, operand.read.getLoc(), operand.buffer.getType(), operand.buffer,
      operand.box, operand.steps);
  SmallVector<int64_t> blockStrides =
      computeStrides(*computeShapeRatio(operand.extents, operand.box));
  for (int64_t block = 0; block < operand.countBlocks(); ++block) {
    SmallVector<Value> indices;
    for (auto [dim, place] :
         llvm::enumerate(delinearize(block, blockStrides))) {
      AffineExpr sum = builder.getAffineConstantExpr(
          place * operand.box[dim] * operand.steps[dim] - operand.border[dim]);
      SmallVector<Value> offsets;
      for (memref::SubViewOp view : operand.views) {
        sum = sum + builder.getAffineSymbolExpr(offsets.size());
        offsets.push_back(getValueOrCreateConstantIndexOp(
            builder, builder.getLoc(), view.getMixedOffsets()[dim]));
      }
      indices.push_back(applyAffine(builder, builder.getLoc(), sum, offsets));
    }
    Value start =
        arith::ConstantIndexOp::create(builder, block * hopper::blockElements);
    hopper::LoadBlockOp::create(builder, operand.read.getLoc(), map, indices,
                                operand.box, operand.steps, operand.blocks,
                                start, barriers,
                                arith::ConstantIndexOp::create(builder, 0));
  }
}

/// Has the first thread fetch the operands of each iteration, and all wait.
static void fetchByCopyEngine(gpu::LaunchOp launch, scf::ForOp loop,
                              std::array<StagedOperand, 2> &operands) {
  Location loc = loop.getLoc();
  ImplicitLocOpBuilder builder(loc, loop);
  Value barriers = createSharedBuffer(launch, loc, 1, builder.getI64Type());
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Value isFirst = arith::CmpIOp::create(
      builder, arith::CmpIPredicate::eq,
      gpu::ThreadIdOp::create(builder, gpu::Dimension::x), zero);
  auto inFirstThread = [&] {
    return ImplicitLocOpBuilder(
        loc, scf::IfOp::create(builder, isFirst).getThenBodyBuilder());
  };
  ImplicitLocOpBuilder once = inFirstThread();
  hopper::InitBarrierOp::create(once, barriers, zero, 1);

  builder.setInsertionPoint(operands[0].write);
  gpu::BarrierOp::create(builder);
  ImplicitLocOpBuilder fetch = inFirstThread();
  hopper::ArriveOp::create(
      fetch, barriers, zero,
      (operands[0].countBlocks() + operands[1].countBlocks()) *
          hopper::blockBytes);
  for (StagedOperand &operand : operands) {
    VectorType type = operand.read.getVectorType();
    operand.blocks =
        createSharedBuffer(launch, operand.read.getLoc(), type.getNumElements(),
                           type.getElementType());
    operand.blocks.getDefiningOp<memref::AllocOp>().setAlignment(
        hopper::blockAlignment);
    emitBlockLoads(fetch, launch, operand, barriers);
  }
  hopper::WaitOp::create(builder, barriers, zero, loop.getInductionVar());
  for (StagedOperand &operand : operands)
    operand.write.erase();
}

/// wgmma cannot spill its sums. Registers are dealt out to whole warpgroups,
/// one of which may be there to fetch tiles.
static bool fitsRegisters(StrategyAttr strategy, int64_t columns) {
  constexpr int64_t registerFile = 65536, granule = 8, besidesSums = 26;
  int64_t threads = strategy.getThreads() +
                    (strategy.getStages() > 1 ? hopper::warpgroupSize : 0);
  return columns / 2 + besidesSums <=
         registerFile / threads / granule * granule;
}

static std::optional<StringRef>
findObstacle(gpu::LaunchOp launch, vector::ContractionOp op,
             AlignmentAnalysis &alignment,
             std::array<StagedOperand, 2> &operands) {
  SmallVector<int64_t> tile;
  op.getIterationBounds(tile);
  if (tile.size() != 3 ||
      tile[0] / hopper::blockSide * hopper::warpgroupSize !=
          getStrategy(launch).getThreads() ||
      tile[1] < hopper::blockSide || tile[1] > 4 * hopper::blockSide ||
      tile[2] != hopper::blockSide)
    return "the tile must have 64 rows for each 128 threads, 64 to 256 "
           "columns, and a depth of 64";
  if (!fitsRegisters(getStrategy(launch), tile[1]))
    return "so many threads have too few registers for the sums";
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  if (!loop || loop->getParentOp() != launch ||
      !isZeroInteger(loop.getLowerBound()) || !isOneInteger(loop.getStep()))
    return "the product is not in one loop over k";
  if (!getElementTypeOrSelf(op.getAccType()).isF32() ||
      op.getLhsType().getElementTypeBitWidth() != 16)
    return "the product is not of 16-bit floats into f32";
  OperandMatcher matcher(loop, alignment);
  for (auto [vector, map, operand] :
       llvm::zip(op->getOperands(), op.getIndexingMapsArray(), operands))
    if (std::optional<StringRef> obstacle = matcher.match(vector, map, operand))
      return obstacle;
  return std::nullopt;
}

namespace {
struct DistributeToWarpgroups final
    : cg::impl::DistributeToWarpgroupsPassBase<DistributeToWarpgroups> {
  void runOnOperation() override {
    AlignmentAnalysis alignment(getOperation());
    for (auto op : collectKernelOps<vector::ContractionOp>(getOperation()))
      if (failed(
              distribute(op->getParentOfType<gpu::LaunchOp>(), op, alignment)))
        signalPassFailure();
  }

  LogicalResult distribute(gpu::LaunchOp launch, vector::ContractionOp op,
                           AlignmentAnalysis &alignment) {
    StrategyAttr strategy = getStrategy(launch);
    if (!strategy || strategy.getKind() != StrategyKind::TensorCore ||
        !hasOneThread(launch))
      return success();
    const Target *target = getTarget(launch);
    if (!target)
      return failure();
    std::array<StagedOperand, 2> operands;
    if (std::optional<StringRef> obstacle =
            target->hasWarpgroups
                ? findObstacle(launch, op, alignment, operands)
                : "the target has none") {
      remarkDeclined(launch, getArgument(), "not on warpgroups: " + *obstacle,
                     "cg_hopper.*");
      return success();
    }
    fetchByCopyEngine(launch, cast<scf::ForOp>(op->getParentOp()), operands);
    Warpgroups unit(operands);
    return distributeToMatrixUnit(launch, unit, Api::Cuda);
  }
};
} // namespace
