#include "Passes.h"

#include "Passes/Distribute/Distribution.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_DISTRIBUTETOCOOPERATIVEMATRICESPASS
#include "Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// Lanes hold the sums in pieces of this many, outside the matrix ops.
constexpr int64_t pieceWidth = 4;

/// How one square matrix lies in the lanes of a subgroup, by our choice.
struct LaneGrid {
  explicit LaneGrid(const Target &target)
      : side(target.matrixUnit->shape.m), lanes(target.subgroupSize),
        across(side / pieceWidth), down(lanes / across) {}

  int64_t side, lanes, across, down;
};

/// Stands for the change between a lane's pieces and a matrix, until it is
/// known which of those changes are needed.
using Change = UnrealizedConversionCastOp;

class CooperativeMatrices final : public ContractionUnit {
public:
  FailureOr<Layout> getLayout(const Workgroup &workgroup,
                              vector::ContractionOp op) override {
    if (!op.getLhsType().getElementType().isF16() ||
        !op.getRhsType().getElementType().isF16())
      return op.emitOpError("must multiply f16 for cooperative matrices");
    if (!getSharedRead(op.getLhs()) || !getSharedRead(op.getRhs()))
      return op.emitOpError(
          "needs its operands in shared memory for cooperative matrices");
    LaneGrid grid(workgroup.target);
    auto [rows, columns] = splitAmongSubgroups(workgroup, op);
    if (failed(checkSubgroupTile(workgroup, op, grid.side)))
      return failure();
    return Layout(
        {{rows.getDigit(), Layout::registers(rows.size / grid.down),
          Layout::threads(grid.down, grid.across)},
         {columns.getDigit(), Layout::registers(columns.size / grid.side),
          Layout::threads(grid.across, 1)}},
        1, pieceWidth);
  }

  void multiply(OpBuilder &builder, const Workgroup &workgroup,
                vector::ContractionOp op, const ContractionOperand &lhs,
                const ContractionOperand &rhs, Pieces &sums) override {
    Location loc = op.getLoc();
    LaneGrid grid(workgroup.target);
    auto [rows, columns] = splitAmongSubgroups(workgroup, op);
    Layout layout = *getLayout(workgroup, op);
    auto type = gpu::MMAMatrixType::get(
        {grid.side, grid.side}, getElementTypeOrSelf(op.getAccType()), "COp");
    // For each matrix of sums in row-major order, the numbers of its pieces.
    SmallVector<SmallVector<unsigned>> parts;
    SmallVector<Value> matrices;
    for (int64_t m = 0; m < rows.size; m += grid.side)
      for (int64_t n = 0; n < columns.size; n += grid.side) {
        Pieces pieces;
        parts.emplace_back();
        for (int64_t row = m; row < m + grid.side; row += grid.down)
          pieces.push_back(
              sums[parts.back().emplace_back(layout.getPieceIndex({row, n}))]);
        matrices.push_back(
            Change::create(builder, loc, type, pieces).getResult(0));
      }
    for (int64_t k = 0; k < lhs.getDepth(); k += grid.side) {
      SmallVector<Value> left = load(builder, workgroup, lhs, rows, k, true);
      SmallVector<Value> right =
          load(builder, workgroup, rhs, columns, k, false);
      for (auto [index, sum] : llvm::enumerate(matrices))
        sum = gpu::SubgroupMmaComputeOp::create(
            builder, loc, left[index / right.size()],
            right[index % right.size()], sum, nullptr, nullptr);
    }
    for (auto [matrix, numbers] : llvm::zip_equal(matrices, parts)) {
      auto change = Change::create(
          builder, loc,
          SmallVector<Type>(numbers.size(), sums.front().getType()), matrix);
      for (auto [number, piece] : llvm::zip_equal(numbers, change.getResults()))
        sums[number] = piece;
    }
    threadId = workgroup.threadId;
  }

  Value threadId;

private:
  /// A subgroup's matrices of `operand` at depth `k`.
  static SmallVector<Value> load(OpBuilder &builder, const Workgroup &workgroup,
                                 const ContractionOperand &operand,
                                 SubgroupSplit split, int64_t k, bool isLeft) {
    vector::TransferReadOp read = getSharedRead(operand.vector);
    int64_t side = LaneGrid(workgroup.target).side;
    auto type = gpu::MMAMatrixType::get({side, side}, builder.getF16Type(),
                                        isLeft ? "AOp" : "BOp");
    int64_t rowLength = cast<MemRefType>(read.getBase().getType())
                            .getStridesAndOffset()
                            .first[0];
    SmallVector<Value> matrices;
    for (int64_t free = 0; free < split.size; free += side) {
      SmallVector<AffineExpr, 2> coordinates =
          operand.arrange(split.getStart(builder.getAffineSymbolExpr(0)) + free,
                          builder.getAffineConstantExpr(k));
      matrices.push_back(gpu::SubgroupMmaLoadMatrixOp::create(
          builder, read.getLoc(), type, read.getBase(),
          getBufferIndices(builder, workgroup, read, coordinates),
          builder.getIndexAttr(rowLength),
          operand.endsInK == isLeft ? nullptr : builder.getUnitAttr()));
    }
    return matrices;
  }
};

/// Makes the changes that remain, through one matrix of shared memory for each
/// subgroup.
class Staging {
public:
  Staging(gpu::LaunchOp launch, const Target &target, Value threadId)
      : launch(launch), grid(target), threadId(threadId) {}

  void expand(Change change) {
    ImplicitLocOpBuilder builder(change.getLoc(), change);
    auto type = dyn_cast<gpu::MMAMatrixType>(change.getType(0));
    change.replaceAllUsesWith(
        type ? Pieces{toMatrix(builder, type, change.getInputs())}
             : toPieces(builder, change));
    change.erase();
  }

private:
  /// The scalar that all elements of `piece` are, in every lane; else null.
  static Value findUniformValue(ImplicitLocOpBuilder &builder, Value piece) {
    if (SplatElementsAttr splat; matchPattern(piece, m_Constant(&splat)))
      return arith::ConstantOp::create(builder,
                                       splat.getSplatValue<TypedAttr>());
    if (auto extension = piece.getDefiningOp<arith::ExtFOp>()) {
      Value narrow = findUniformValue(builder, extension.getIn());
      return narrow ? builder.createOrFold<arith::ExtFOp>(
                          getElementTypeOrSelf(piece), narrow)
                    : nullptr;
    }
    auto broadcast = piece.getDefiningOp<vector::BroadcastOp>();
    bool isConstant = broadcast &&
                      !isa<VectorType>(broadcast.getSourceType()) &&
                      matchPattern(broadcast.getSource(), m_Constant());
    return isConstant ? broadcast.getSource() : nullptr;
  }

  Value toMatrix(ImplicitLocOpBuilder &builder, gpu::MMAMatrixType type,
                 ValueRange pieces) {
    SmallVector<Attribute> constants;
    Value scalar;
    for (Value piece : pieces) {
      scalar = findUniformValue(builder, piece);
      if (scalar)
        constants.push_back(cast<Attribute>(getAsOpFoldResult(scalar)));
    }
    if (constants.size() == pieces.size() && llvm::all_equal(constants))
      return gpu::SubgroupMmaConstantMatrixOp::create(builder, type, scalar);
    Value buffer = getBuffer(type.getElementType());
    gpu::BarrierOp::create(builder);
    for (auto [number, piece] : llvm::enumerate(pieces))
      vector::StoreOp::create(builder, piece, buffer,
                              locatePiece(builder, number));
    gpu::BarrierOp::create(builder);
    return gpu::SubgroupMmaLoadMatrixOp::create(
        builder, type, buffer, locateMatrix(builder),
        builder.getIndexAttr(grid.side), nullptr);
  }

  Pieces toPieces(ImplicitLocOpBuilder &builder, Change change) {
    auto type = cast<VectorType>(change.getType(0));
    Value buffer = getBuffer(type.getElementType());
    gpu::BarrierOp::create(builder);
    gpu::SubgroupMmaStoreMatrixOp::create(
        builder, change.getInputs().front(), buffer, locateMatrix(builder),
        builder.getIndexAttr(grid.side), nullptr);
    gpu::BarrierOp::create(builder);
    Pieces pieces;
    for (size_t number = 0; number < change.getNumResults(); ++number)
      pieces.push_back(vector::LoadOp::create(builder, type, buffer,
                                              locatePiece(builder, number)));
    return pieces;
  }

  Value getBuffer(Type element) {
    if (!buffer)
      buffer = createSharedBuffer(launch, launch.getLoc(),
                                  getStrategy(launch).getThreads() /
                                      grid.lanes * grid.side * grid.side,
                                  element);
    return buffer;
  }

  Value locate(ImplicitLocOpBuilder &builder, AffineExpr within) {
    AffineExpr subgroup = builder.getAffineSymbolExpr(0).floorDiv(grid.lanes);
    return applyAffine(builder, builder.getLoc(),
                       subgroup * (grid.side * grid.side) + within, threadId);
  }

  Value locateMatrix(ImplicitLocOpBuilder &builder) {
    return locate(builder, builder.getAffineConstantExpr(0));
  }

  Value locatePiece(ImplicitLocOpBuilder &builder, int64_t number) {
    return locate(builder, (builder.getAffineSymbolExpr(0) % grid.lanes +
                            number * grid.lanes) *
                               pieceWidth);
  }

  gpu::LaunchOp launch;
  LaneGrid grid;
  Value threadId, buffer;
};
} // namespace

/// Has `loop` carry matrices, if it carries pieces only to make matrices of.
static void carryMatrices(scf::ForOp loop) {
  SmallVector<Change> entries, exits;
  auto yield = cast<scf::YieldOp>(loop.getBody()->getTerminator());
  size_t covered = 0;
  for (Change entry : loop.getBody()->getOps<Change>()) {
    if (!isa<gpu::MMAMatrixType>(entry.getType(0)))
      continue;
    SmallVector<Value> yielded;
    for (Value piece : entry.getInputs()) {
      auto argument = dyn_cast<BlockArgument>(piece);
      if (!argument || argument.getOwner() != loop.getBody() ||
          !piece.hasOneUse())
        return;
      yielded.push_back(loop.getTiedLoopYieldedValue(argument)->get());
    }
    auto exit = yielded.front().getDefiningOp<Change>();
    if (!exit || !llvm::equal(exit.getResults(), yielded))
      return;
    entries.push_back(entry);
    exits.push_back(exit);
    covered += yielded.size();
  }
  if (entries.empty() || covered != loop.getNumResults())
    return;

  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  IRMapping inits;
  inits.map(loop.getRegionIterArgs(), loop.getInitArgs());
  SmallVector<Value> matrices =
      llvm::map_to_vector(entries, [&](Change entry) -> Value {
        return builder.clone(*entry, inits)->getResult(0);
      });
  auto carrier =
      scf::ForOp::create(builder, loop.getLowerBound(), loop.getUpperBound(),
                         loop.getStep(), matrices);
  carrier.getBody()->getOperations().splice(carrier.getBody()->end(),
                                            loop.getBody()->getOperations());
  loop.getInductionVar().replaceAllUsesWith(carrier.getInductionVar());
  yield->setOperands(llvm::map_to_vector(
      exits, [](Change exit) { return exit.getInputs().front(); }));
  for (auto [entry, exit, argument, result] : llvm::zip_equal(
           entries, exits, carrier.getRegionIterArgs(), carrier.getResults())) {
    auto after = Change::create(builder, exit.getResultTypes(), result);
    for (auto [old, piece] :
         llvm::zip_equal(entry.getInputs(), after.getResults()))
      loop.getTiedLoopResult(cast<BlockArgument>(old))
          .replaceAllUsesWith(piece);
    entry.getResult(0).replaceAllUsesWith(argument);
    entry.erase();
  }
  loop.erase();
}

static LogicalResult distributeToMatrices(gpu::LaunchOp launch) {
  CooperativeMatrices unit;
  if (failed(distributeToMatrixUnit(launch, unit, Api::Vulkan)))
    return failure();
  if (!unit.threadId)
    return success();
  for (scf::ForOp loop : collectKernelOps<scf::ForOp>(launch))
    carryMatrices(loop);
  eraseDeadOps(launch);
  Staging staging(launch, *getTarget(launch), unit.threadId);
  for (Change change : collectKernelOps<Change>(launch))
    staging.expand(change);
  eraseDeadOps(launch);
  return success();
}

namespace {
struct DistributeToCooperativeMatrices final
    : cg::impl::DistributeToCooperativeMatricesPassBase<
          DistributeToCooperativeMatrices> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), distributeToMatrices)))
      signalPassFailure();
  }
};
} // namespace
