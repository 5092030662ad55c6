#include "cg/Passes/CUDA/Passes.h"

#include "cg/Passes/Support/Buffers.h"
#include "cg/Passes/Support/Distribution.h"
#include "cg/Passes/Support/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_DISTRIBUTETOTENSORCORESPASS
#include "cg/Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

// mma.sync.m16n8k16 works on 8x8 blocks. Of each, lane `l` holds the two
// adjacent elements from row `l / 4` and column `l % 4 * 2`.
constexpr int64_t warpSize = 32, blockSide = 8, pairWidth = 2;
/// Operands are fetched as 2x2 blocks, which is what one ldmatrix.x4 loads.
constexpr int64_t fragmentSide = 16;

namespace {
/// How the rows or the columns of the result are split among warps.
struct WarpSplit {
  int64_t warps, threadStride, sizePerWarp;

  Layout::Digit getWarpDigit() const {
    return Layout::threads(warps, threadStride);
  }

  /// For the dimension that runs down the rows of the blocks.
  Layout::Digits asBlockRows() const {
    return {getWarpDigit(), Layout::registers(sizePerWarp / blockSide),
            Layout::threads(8, 4)};
  }
};

/// Fetches 16x16 fragments of one operand, as four pairs: those at (0, 0),
/// (8, 0), (0, 8) and (8, 8) in its free dimension and k.
class FragmentLoader {
public:
  FragmentLoader(OpBuilder &builder, const Workgroup &workgroup,
                 const ContractionOperand &operand, WarpSplit split)
      : builder(builder), workgroup(workgroup), operand(operand), split(split) {
  }

  Pieces load(int64_t free, int64_t k) {
    auto read = operand.vector.getDefiningOp<vector::TransferReadOp>();
    if (read && isSharedMemory(read.getBase()) && !read.hasOutOfBoundsDim() &&
        read.getPermutationMap().isIdentity())
      return loadMatrices(read, free, k);

    Layout::Digits depth = {Layout::registers(operand.getDepth() / blockSide),
                            Layout::threads(4, 1)};
    Layout layout(operand.arrange(split.asBlockRows(), depth), operand.endsInK,
                  pairWidth);
    Pieces pairs;
    for (int64_t block = 0; block < 4; ++block)
      pairs.push_back(
          operand.getPiece(layout, operand.arrange(free + block % 2 * blockSide,
                                                   k + block / 2 * blockSide)));
    return pairs;
  }

private:
  /// Lanes 8i to 8i+7 each give the address of one stored row of block i.
  Pieces loadMatrices(vector::TransferReadOp read, int64_t free, int64_t k) {
    AffineExpr id = builder.getAffineSymbolExpr(0);
    AffineExpr warpStart =
        id.floorDiv(split.threadStride) % split.warps * split.sizePerWarp;
    SmallVector<AffineExpr, 2> coordinates =
        operand.arrange(warpStart + id.floorDiv(8) % 2 * blockSide + free,
                        id.floorDiv(16) % 2 * blockSide + k);
    coordinates[0] = coordinates[0] + id % 8;
    Value blocks = nvgpu::LdMatrixOp::create(
        builder, read.getLoc(),
        VectorType::get({4, pairWidth}, read.getVectorType().getElementType()),
        read.getBase(), getBufferIndices(builder, workgroup, read, coordinates),
        /*transpose=*/!operand.endsInK, /*numTiles=*/4);
    Pieces pairs;
    for (int64_t block = 0; block < 4; ++block)
      pairs.push_back(
          vector::ExtractOp::create(builder, read.getLoc(), blocks, block));
    return pairs;
  }

  OpBuilder &builder;
  const Workgroup &workgroup;
  const ContractionOperand &operand;
  WarpSplit split;
};

class MmaSync final : public ContractionUnit {
public:
  FailureOr<Layout> getLayout(const Workgroup &workgroup,
                              vector::ContractionOp op) override {
    Type input = op.getLhsType().getElementType();
    if ((!input.isF16() && !input.isBF16()) ||
        input != op.getRhsType().getElementType() ||
        !getElementTypeOrSelf(op.getAccType()).isF32())
      return op.emitOpError(
          "must multiply f16 or bf16 into f32 for tensor cores");
    auto [rows, columns] = splitResult(workgroup, op);
    SmallVector<int64_t> bounds;
    op.getIterationBounds(bounds);
    if (std::min({rows.sizePerWarp, columns.sizePerWarp, bounds[2]}) <
        fragmentSide)
      return emitError(op.getLoc())
             << "a " << bounds[0] << "x" << bounds[1] << "x" << bounds[2]
             << " tile is too small for " << workgroup.threadCount
             << " threads: each warp needs at least 16x16x16";
    Layout::Digits blockColumns = {
        columns.getWarpDigit(),
        Layout::registers(columns.sizePerWarp / blockSide),
        Layout::threads(4, 1)};
    return Layout({rows.asBlockRows(), blockColumns}, 1, pairWidth);
  }

  void multiply(OpBuilder &builder, const Workgroup &workgroup,
                vector::ContractionOp op, const ContractionOperand &lhs,
                const ContractionOperand &rhs, Pieces &sums) override {
    Location loc = op.getLoc();
    auto [rows, columns] = splitResult(workgroup, op);
    Layout layout = *getLayout(workgroup, op);
    FragmentLoader left(builder, workgroup, lhs, rows);
    FragmentLoader right(builder, workgroup, rhs, columns);
    auto getSum = [&](int64_t m, int64_t n) -> Value & {
      return sums[layout.getPieceIndex({m, n})];
    };
    MatrixShape shape = workgroup.target.matrixUnit->shape;
    DenseMap<std::pair<int64_t, int64_t>, Value> tiles;
    auto forEachTile =
        [&](function_ref<void(int64_t, int64_t, Value &)> visit) {
          for (int64_t m = 0; m < rows.sizePerWarp; m += shape.m)
            for (int64_t n = 0; n < columns.sizePerWarp; n += shape.n)
              visit(m, n, tiles[{m, n}]);
        };

    forEachTile([&](int64_t m, int64_t n, Value &tile) {
      tile = stack(builder, loc, {getSum(m, n), getSum(m + blockSide, n)});
    });
    for (int64_t k = 0; k < lhs.getDepth(); k += shape.k) {
      SmallVector<Value> a, b;
      for (int64_t m = 0; m < rows.sizePerWarp; m += fragmentSide)
        a.push_back(stack(builder, loc, left.load(m, k)));
      for (int64_t n = 0; n < columns.sizePerWarp; n += fragmentSide) {
        Pieces pairs = right.load(n, k);
        b.push_back(stack(builder, loc, {pairs[0], pairs[2]}));
        b.push_back(stack(builder, loc, {pairs[1], pairs[3]}));
      }
      forEachTile([&](int64_t m, int64_t n, Value &tile) {
        tile = nvgpu::MmaSyncOp::create(builder, loc, a[m / shape.m],
                                        b[n / shape.n], tile,
                                        ArrayRef{shape.m, shape.n, shape.k});
      });
    }
    forEachTile([&](int64_t m, int64_t n, Value &tile) {
      getSum(m, n) = vector::ExtractOp::create(builder, loc, tile, 0);
      getSum(m + blockSide, n) =
          vector::ExtractOp::create(builder, loc, tile, 1);
    });
  }

private:
  static std::pair<WarpSplit, WarpSplit> splitResult(const Workgroup &workgroup,
                                                     vector::ContractionOp op) {
    ArrayRef<int64_t> shape = cast<VectorType>(op.getAccType()).getShape();
    auto [down, across] =
        arrangeWorkers(workgroup.threadCount / warpSize, shape[0], shape[1]);
    return {{down, warpSize * across, shape[0] / down},
            {across, warpSize, shape[1] / across}};
  }

  /// `pairs` as the rows of one vector, the form in which mma.sync takes them.
  static Value stack(OpBuilder &builder, Location loc, ArrayRef<Value> pairs) {
    auto type = VectorType::get({int64_t(pairs.size()), pairWidth},
                                getElementTypeOrSelf(pairs.front()));
    Value rows =
        arith::ConstantOp::create(builder, loc, builder.getZeroAttr(type));
    for (auto [row, pair] : llvm::enumerate(pairs))
      rows = vector::InsertOp::create(builder, loc, pair, rows, int64_t(row));
    return rows;
  }
};

struct DistributeToTensorCores final
    : cg::impl::DistributeToTensorCoresPassBase<DistributeToTensorCores> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), [](gpu::LaunchOp launch) {
          StrategyAttr strategy = getStrategy(launch);
          if (!strategy || strategy.getKind() != StrategyKind::TensorCore)
            return success();
          MmaSync unit;
          return distributeKernel(launch, unit);
        })))
      signalPassFailure();
  }
};
} // namespace
