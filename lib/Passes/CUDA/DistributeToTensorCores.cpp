#include "Passes.h"

#include "Passes/Distribute/Distribution.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_DISTRIBUTETOTENSORCORESPASS
#include "Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

// mma.sync.m16n8k16 works on 8x8 blocks. Of each, lane `l` holds the two
// adjacent elements from row `l / 4` and column `l % 4 * 2`.
constexpr int64_t blockSide = 8, pairWidth = 2;
/// Operands are fetched as 2x2 blocks, which is what one ldmatrix.x4 loads.
constexpr int64_t fragmentSide = 16;

namespace {
/// For the dimension that runs down the rows of the blocks.
Layout::Digits asBlockRows(SubgroupSplit split) {
  return {split.getDigit(), Layout::registers(split.size / blockSide),
          Layout::threads(8, 4)};
}

/// Fetches 16x16 fragments of one operand, as four pairs: those at (0, 0),
/// (8, 0), (0, 8) and (8, 8) in its free dimension and k.
class FragmentLoader {
public:
  FragmentLoader(OpBuilder &builder, const Workgroup &workgroup,
                 const ContractionOperand &operand, SubgroupSplit split)
      : builder(builder), workgroup(workgroup), operand(operand), split(split) {
  }

  Pieces load(int64_t free, int64_t k) {
    if (vector::TransferReadOp read = getSharedRead(operand.vector))
      return loadMatrices(read, free, k);

    Layout::Digits depth = {Layout::registers(operand.getDepth() / blockSide),
                            Layout::threads(4, 1)};
    Layout layout(operand.arrange(asBlockRows(split), depth), operand.endsInK,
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
    SmallVector<AffineExpr, 2> coordinates = operand.arrange(
        split.getStart(id) + id.floorDiv(8) % 2 * blockSide + free,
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
  SubgroupSplit split;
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
    auto [rows, columns] = splitAmongSubgroups(workgroup, op);
    if (failed(checkSubgroupTile(workgroup, op, fragmentSide)))
      return failure();
    Layout::Digits blockColumns = {columns.getDigit(),
                                   Layout::registers(columns.size / blockSide),
                                   Layout::threads(4, 1)};
    return Layout({asBlockRows(rows), blockColumns}, 1, pairWidth);
  }

  void multiply(OpBuilder &builder, const Workgroup &workgroup,
                vector::ContractionOp op, const ContractionOperand &lhs,
                const ContractionOperand &rhs, Pieces &sums) override {
    Location loc = op.getLoc();
    auto [rows, columns] = splitAmongSubgroups(workgroup, op);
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
          for (int64_t m = 0; m < rows.size; m += shape.m)
            for (int64_t n = 0; n < columns.size; n += shape.n)
              visit(m, n, tiles[{m, n}]);
        };

    forEachTile([&](int64_t m, int64_t n, Value &tile) {
      tile = stack(builder, loc, {getSum(m, n), getSum(m + blockSide, n)});
    });
    for (int64_t k = 0; k < lhs.getDepth(); k += shape.k) {
      SmallVector<Value> a, b;
      for (int64_t m = 0; m < rows.size; m += fragmentSide)
        a.push_back(stack(builder, loc, left.load(m, k)));
      for (int64_t n = 0; n < columns.size; n += fragmentSide) {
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
          MmaSync unit;
          return distributeToMatrixUnit(launch, unit, Api::Cuda);
        })))
      signalPassFailure();
  }
};
} // namespace
