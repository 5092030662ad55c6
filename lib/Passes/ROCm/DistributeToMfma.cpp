#include "Passes.h"

#include "Passes/Distribute/Distribution.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "Passes/Plan/LoopRoles.h"

#include <numeric>

namespace cg {
#define GEN_PASS_DEF_DISTRIBUTETOMFMAPASS
#include "Passes/ROCm/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

// An MFMA instruction multiplies two blocks of 16 lines: rows of one factor,
// and columns of the other. Lane `l` holds part of line `l % 16` of each,
// namely quarter `l / 16` of its depth. Of the 16x16 sums, it holds those of
// line `l % 16` of the second factor with four adjacent lines of the first,
// from line `l / 16 * 4`. We give the right operand first, so that these lie
// along a row.
//
// Which rows, columns and values of k stand for which in the instruction is
// ours to choose, and is chosen so that each lane reads wide, adjacent pieces.
constexpr int64_t blockLines = 16, quarters = 4, sumsPerLane = 4;

static int64_t getWidestPiece(Type type) {
  return maxAccessBytes / getByteSize(getElementTypeOrSelf(type));
}

static Value makeVector(OpBuilder &builder, Location loc,
                        ArrayRef<Value> elements) {
  return builder.createOrFold<vector::FromElementsOp>(
      loc, VectorType::get(elements.size(), elements.front().getType()),
      elements);
}

namespace {
/// The blocks into which a wave splits its rows, or its columns. If the lines
/// of an operand are adjacent in memory, several blocks are interleaved.
struct Blocks {
  Blocks(SubgroupSplit split, VectorType operand, bool endsInK)
      : split(split), count(split.size / blockLines),
        interleaved(endsInK ? 1 : std::gcd(count, getWidestPiece(operand))) {}

  /// The digits of a coordinate whose line is given by the digit `line`.
  Layout::Digits getDigits(Layout::Digit line) const {
    return {split.getDigit(), Layout::registers(count / interleaved), line,
            Layout::registers(interleaved)};
  }

  /// How far a line of `block` is from line 0 of block 0.
  int64_t getOffset(int64_t block, int64_t line = 0) const {
    return (block / interleaved * blockLines + line) * interleaved +
           block % interleaved;
  }

  SubgroupSplit split;
  int64_t count, interleaved;
};

/// Gathers a lane's part of the blocks of one operand.
class BlockLoader {
public:
  BlockLoader(OpBuilder &builder, const ContractionOperand &operand,
              const Blocks &blocks)
      : builder(builder), operand(operand), blocks(blocks),
        run(std::min(operand.getDepth() / quarters,
                     getWidestPiece(operand.vector.getType()))) {
    Layout::Digits free = blocks.getDigits(Layout::threads(blockLines, 1));
    Layout::Digits depth = {
        Layout::registers(operand.getDepth() / quarters / run),
        Layout::threads(quarters, blockLines), Layout::registers(run)};
    // The last digit of the last dimension makes the pieces.
    SmallVector<Layout::Digits, 2> dims = operand.arrange(free, depth);
    int64_t width = dims.back().pop_back_val().size;
    layout = Layout(dims, 1, width);
  }

  /// For each block, the lane's values of k from its `first`th on.
  SmallVector<Value> load(int64_t first, int64_t count) {
    SmallVector<Value> parts;
    for (int64_t block = 0; block < blocks.count; ++block) {
      SmallVector<Value> elements;
      for (int64_t i = first; i < first + count; ++i)
        elements.push_back(getElement(blocks.getOffset(block),
                                      i / run * run * quarters + i % run));
      parts.push_back(
          count == 1 ? elements.front()
                     : makeVector(builder, operand.vector.getLoc(), elements));
    }
    return parts;
  }

private:
  Value getElement(int64_t free, int64_t k) {
    SmallVector<int64_t, 2> offset = operand.arrange(free, k);
    int64_t position = offset.back() % layout.getWidth();
    offset.back() -= position;
    Value &piece = pieces[layout.getPieceIndex(offset)];
    if (!piece)
      piece = operand.getPiece(layout, offset);
    return builder.createOrFold<vector::ExtractOp>(operand.vector.getLoc(),
                                                   piece, position);
  }

  OpBuilder &builder;
  const ContractionOperand &operand;
  const Blocks &blocks;
  /// How many adjacent values of k a lane holds.
  int64_t run;
  Layout layout;
  DenseMap<unsigned, Value> pieces;
};

class Mfma final : public ContractionUnit {
public:
  FailureOr<Layout> getLayout(const Workgroup &workgroup,
                              vector::ContractionOp op) override {
    Type input = op.getLhsType().getElementType();
    Type sum = getElementTypeOrSelf(op.getAccType());
    int64_t depth = getMatrixDepth(*workgroup.target.matrixUnit, input);
    if (!depth || input != op.getRhsType().getElementType() ||
        !(input.isInteger() ? sum.isInteger(32) : sum.isF32()))
      return op.emitOpError(
          "must multiply f16, bf16 or f32 into f32, or i8 into i32, for MFMA");
    if (failed(checkSubgroupTile(workgroup, op, blockLines)))
      return failure();
    SmallVector<int64_t> bounds;
    op.getIterationBounds(bounds);
    if (bounds[2] < depth)
      return emitError(op.getLoc())
             << "a tile of depth " << bounds[2] << " is too shallow: MFMA on "
             << input << " takes " << depth << " on " << workgroup.target.arch;
    auto [rows, columns] = getBlocks(workgroup, op);
    return Layout({rows.getDigits(Layout::threads(blockLines, 1)),
                   columns.getDigits(Layout::threads(quarters, blockLines))},
                  1, sumsPerLane);
  }

  void multiply(OpBuilder &builder, const Workgroup &workgroup,
                vector::ContractionOp op, const ContractionOperand &lhs,
                const ContractionOperand &rhs, Pieces &sums) override {
    Location loc = op.getLoc();
    auto [rows, columns] = getBlocks(workgroup, op);
    Layout layout = *getLayout(workgroup, op);
    // The piece of `sums`, and the position in it, of each sum of each tile.
    SmallVector<std::pair<unsigned, int64_t>> places;
    for (int64_t m = 0; m < rows.count; ++m)
      for (int64_t n = 0; n < columns.count; ++n)
        for (int64_t line = 0; line < sumsPerLane; ++line) {
          int64_t column = columns.getOffset(n, line);
          places.emplace_back(layout.getPieceIndex({rows.getOffset(m), column}),
                              column % sumsPerLane);
        }
    SmallVector<Value> elements;
    for (auto [piece, position] : places)
      elements.push_back(
          builder.createOrFold<vector::ExtractOp>(loc, sums[piece], position));
    Pieces tiles = regroup(builder, loc, elements);

    BlockLoader left(builder, lhs, rows), right(builder, rhs, columns);
    int64_t depth = getMatrixDepth(*workgroup.target.matrixUnit,
                                   op.getLhsType().getElementType());
    int64_t share = depth / quarters;
    for (int64_t k = 0; k < lhs.getDepth() / quarters; k += share) {
      SmallVector<Value> a = left.load(k, share), b = right.load(k, share);
      for (auto [index, tile] : llvm::enumerate(tiles))
        tile = amdgpu::MFMAOp::create(
            builder, loc, tile.getType(), blockLines, blockLines, depth,
            /*blocks=*/1, b[index % b.size()], a[index / b.size()], tile);
    }

    for (auto [index, place] : llvm::enumerate(places))
      elements[place.first * sumsPerLane + place.second] =
          vector::ExtractOp::create(builder, loc, tiles[index / sumsPerLane],
                                    index % sumsPerLane);
    sums = regroup(builder, loc, elements);
  }

private:
  static std::pair<Blocks, Blocks> getBlocks(const Workgroup &workgroup,
                                             vector::ContractionOp op) {
    auto [rows, columns] = splitAmongSubgroups(workgroup, op);
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    return {{rows, op.getLhsType(), endsInK(maps[0])},
            {columns, op.getRhsType(), endsInK(maps[1])}};
  }

  static Pieces regroup(OpBuilder &builder, Location loc,
                        ArrayRef<Value> elements) {
    Pieces vectors;
    for (size_t first = 0; first < elements.size(); first += sumsPerLane)
      vectors.push_back(
          makeVector(builder, loc, elements.slice(first, sumsPerLane)));
    return vectors;
  }
};

struct DistributeToMfma final
    : cg::impl::DistributeToMfmaPassBase<DistributeToMfma> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), [](gpu::LaunchOp launch) {
          Mfma unit;
          return distributeToMatrixUnit(launch, unit, Api::Rocm);
        })))
      signalPassFailure();
  }
};
} // namespace
