// A shape cast moves nothing between threads, but may cut their pieces anew.

#include "Distribution.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace cg;

/// For each piece, the row-major positions of its elements, counted from the
/// thread's first.
static SmallVector<Offset> listPositions(const Layout &layout,
                                         VectorType type) {
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  int64_t step = layout.getPieceDim() ? strides[*layout.getPieceDim()] : 0;
  SmallVector<Offset> pieces;
  for (const Offset &offset : layout.getOffsets()) {
    Offset &positions = pieces.emplace_back();
    for (int64_t i = 0; i < layout.getWidth(); ++i)
      positions.push_back(linearize(offset, strides) + i * step);
  }
  return pieces;
}

Pieces cg::reshapePieces(OpBuilder &builder, vector::ShapeCastOp op,
                         const Layout &from, ArrayRef<Value> source,
                         const Layout &to) {
  DenseMap<int64_t, std::pair<Value, int64_t>> holders;
  for (auto [piece, positions] :
       llvm::zip_equal(source, listPositions(from, op.getSourceVectorType())))
    for (auto [index, position] : llvm::enumerate(positions))
      holders[position] = {piece, index};

  auto type = VectorType::get(to.getWidth(), op.getType().getElementType());
  Pieces pieces;
  for (const Offset &positions : listPositions(to, op.getType())) {
    if (from.getWidth() == to.getWidth()) {
      pieces.push_back(holders[positions.front()].first);
      continue;
    }
    SmallVector<Value> elements;
    for (int64_t position : positions)
      elements.push_back(builder.createOrFold<vector::ExtractOp>(
          op.getLoc(), holders[position].first, holders[position].second));
    pieces.push_back(
        vector::FromElementsOp::create(builder, op.getLoc(), type, elements));
  }
  return pieces;
}
