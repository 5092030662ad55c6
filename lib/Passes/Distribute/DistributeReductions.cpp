// Reducing across threads: first within each, then by shuffles within a
// subgroup, then through shared memory between subgroups. Where the size of a
// subgroup is unknown, each thread counts as one.

#include "Distribution.h"
#include "Passes/Kernel/Buffers.h"
#include "Subgroups.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace cg;

SmallVector<int64_t> cg::getKeptDims(vector::MultiDimReductionOp op) {
  return llvm::filter_to_vector(
      llvm::seq(op.getSourceVectorType().getRank()),
      [&](int64_t dim) { return !op.isReducedDim(dim); });
}

namespace {
class ThreadReduction {
public:
  ThreadReduction(OpBuilder &builder, const Workgroup &workgroup,
                  vector::MultiDimReductionOp op, const Layout &layout)
      : builder(builder), workgroup(workgroup), op(op), loc(op.getLoc()),
        layout(layout), kept(getKeptDims(op)), result(layout.select(kept)),
        reducedBits(layout.getThreadBits() & ~result.getThreadBits()) {}

  Pieces run(ArrayRef<Value> source) {
    reduceRegisters(source);
    CG_ASSERT(!llvm::is_contained(values, Value()) && "each result has a term");
    int64_t subgroupSize = std::max<int64_t>(workgroup.target.subgroupSize, 1);
    for (int64_t bit = 1; bit < subgroupSize; bit *= 2)
      if (reducedBits & bit)
        for (Value &value : values)
          value = combine(value,
                          shuffleXor(builder, loc, value, bit, subgroupSize));
    for (int64_t bits = reducedBits & -subgroupSize; bits;)
      bits = reduceSubgroups(bits);

    int64_t width = result.getWidth();
    Pieces pieces;
    for (size_t first = 0; first < values.size(); first += width)
      pieces.push_back(vector::FromElementsOp::create(
          builder, loc, VectorType::get(width, values.front().getType()),
          ArrayRef(values).slice(first, width)));
    return pieces;
  }

private:
  /// `first` may be null, for nothing yet.
  Value combine(Value first, Value second) {
    return first ? vector::makeArithReduction(builder, loc, op.getKind(), first,
                                              second)
                 : second;
  }

  void reduceRegisters(ArrayRef<Value> source) {
    int64_t width = result.getWidth();
    values.resize(result.getOffsets().size() * width);
    for (auto [piece, offset] : llvm::zip_equal(source, layout.getOffsets())) {
      unsigned target = result.getPieceIndex(
          llvm::map_to_vector(kept, [&](int64_t dim) { return offset[dim]; }));
      for (int64_t i = 0; i < layout.getWidth(); ++i) {
        Value &value = values[target * width + i % width];
        value =
            combine(value, vector::ExtractOp::create(builder, loc, piece, i));
      }
    }
  }

  /// The position of each of `values` in the row-major result.
  SmallVector<AffineExpr> getPositions(ArrayRef<int64_t> shape) {
    SmallVector<AffineExpr> positions;
    for (Offset offset : result.getOffsets())
      for (int64_t i = 0; i < result.getWidth(); ++i) {
        positions.push_back(linearize(builder.getContext(),
                                      workgroup.getCoordinates(result, offset),
                                      computeStrides(shape)));
        if (std::optional<unsigned> dim = result.getPieceDim())
          ++offset[*dim];
      }
    return positions;
  }

  /// Combines the values of threads that differ in the highest few of
  /// `subgroupBits`, and returns the other bits.
  int64_t reduceSubgroups(int64_t subgroupBits) {
    constexpr int maxBitsInRound = 4;
    int64_t later = 0;
    while (llvm::popcount<uint64_t>(subgroupBits & ~later) > maxBitsInRound)
      later |= subgroupBits & ~later & -(subgroupBits & ~later);
    AffineExpr threadId = builder.getAffineSymbolExpr(0);
    AffineExpr row = builder.getAffineConstantExpr(0), firstRow = row;
    int64_t rows = 1, rowStep = int64_t(1) << llvm::popcount<uint64_t>(later);
    for (int64_t bit = 1; bit <= subgroupBits; bit *= 2)
      if (subgroupBits & bit) {
        row = row + threadId.floorDiv(bit) % 2 * rows;
        rows *= 2;
        if (later & bit)
          firstRow = row;
      }
    SmallVector<int64_t> shape = llvm::map_to_vector(kept, [&](int64_t dim) {
      return op.getSourceVectorType().getDimSize(dim);
    });
    int64_t rowSize = llvm::product_of(shape);
    SmallVector<AffineExpr> positions = getPositions(shape);
    Value buffer = createSharedBuffer(workgroup.launch, loc, rows * rowSize,
                                      values.front().getType());

    // In a loop, the previous iteration may still be reading the buffer.
    if (op->getParentOp() != workgroup.launch)
      gpu::BarrierOp::create(builder, loc);
    Value isWriter = workgroup.hasOnlyBits(
        builder, loc, subgroupBits | result.getThreadBits());
    OpBuilder writer =
        isWriter
            ? scf::IfOp::create(builder, loc, isWriter).getThenBodyBuilder()
            : builder;
    for (auto [value, position] : llvm::zip_equal(values, positions))
      memref::StoreOp::create(
          writer, loc, value, buffer,
          workgroup.evaluate(writer, loc, row * rowSize + position));
    gpu::BarrierOp::create(builder, loc);

    for (auto [value, position] : llvm::zip_equal(values, positions)) {
      value = nullptr;
      for (int64_t other = 0; other < rows; other += rowStep)
        value = combine(
            value,
            memref::LoadOp::create(
                builder, loc, buffer,
                workgroup.evaluate(builder, loc,
                                   position + (firstRow + other) * rowSize)));
    }
    return later;
  }

  OpBuilder &builder;
  const Workgroup &workgroup;
  vector::MultiDimReductionOp op;
  Location loc;
  const Layout &layout;
  SmallVector<int64_t> kept;
  Layout result;
  int64_t reducedBits;
  /// The elements of this thread's result pieces.
  SmallVector<Value> values;
};
} // namespace

Pieces cg::reducePieces(OpBuilder &builder, const Workgroup &workgroup,
                        vector::MultiDimReductionOp op, const Layout &layout,
                        ArrayRef<Value> source) {
  return ThreadReduction(builder, workgroup, op, layout).run(source);
}
