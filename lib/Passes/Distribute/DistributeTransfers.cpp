// A thread's part of a transfer: plain accesses, masked at ragged edges.

#include "Distribution.h"
#include "Passes/Kernel/Kernels.h"

using namespace mlir;
using namespace cg;

SmallVector<Value> cg::getBufferIndices(OpBuilder &builder,
                                        const Workgroup &workgroup,
                                        VectorTransferOpInterface op,
                                        ArrayRef<AffineExpr> coordinates) {
  SmallVector<Value> indices = op.getIndices();
  for (auto [result, coordinate] :
       llvm::zip_equal(op.getPermutationMap().getResults(), coordinates)) {
    auto dim = dyn_cast<AffineDimExpr>(result);
    if (!dim)
      continue;
    Value &index = indices[dim.getPosition()];
    index = applyAffine(builder, op.getLoc(),
                        coordinate + builder.getAffineSymbolExpr(1),
                        {workgroup.threadId, index});
  }
  return indices;
}

namespace {
/// One access to adjacent elements of a buffer.
struct PieceAccess {
  SmallVector<Value> indices;
  /// Null if all elements are accessed.
  Value mask;
};
} // namespace

/// Plans the access to `width` elements at `offset`, made only if `enabled`.
static PieceAccess planAccess(OpBuilder &builder, const Workgroup &workgroup,
                              VectorTransferOpInterface op,
                              const Layout &layout, ArrayRef<int64_t> offset,
                              int64_t width, Value enabled) {
  Location loc = op.getLoc();
  PieceAccess access;
  access.indices = getBufferIndices(builder, workgroup, op,
                                    workgroup.getCoordinates(layout, offset));
  Value count;
  for (auto [position, result] :
       llvm::enumerate(op.getPermutationMap().getResults())) {
    auto dim = dyn_cast<AffineDimExpr>(result);
    if (!dim || op.isDimInBounds(position))
      continue;
    Value index = access.indices[dim.getPosition()];
    Value end = builder.createOrFold<memref::DimOp>(loc, op.getBase(),
                                                    dim.getPosition());
    if (width > 1 && layout.getPieceDim() == position) {
      count = arith::SubIOp::create(builder, loc, end, index);
      continue;
    }
    Value inside = arith::CmpIOp::create(builder, loc,
                                         arith::CmpIPredicate::slt, index, end);
    enabled =
        enabled ? arith::AndIOp::create(builder, loc, enabled, inside) : inside;
  }
  if (enabled) {
    if (!count)
      count = arith::ConstantIndexOp::create(builder, loc, width);
    count = arith::SelectOp::create(
        builder, loc, enabled, count,
        arith::ConstantIndexOp::create(builder, loc, 0));
  }
  if (count)
    access.mask = vector::CreateMaskOp::create(
        builder, loc, VectorType::get(width, builder.getI1Type()), count);
  return access;
}

/// Whether the elements of a piece are adjacent in the buffer too.
static bool isContiguous(VectorTransferOpInterface op, const Layout &layout) {
  auto type = cast<MemRefType>(op.getBase().getType());
  auto dim = dyn_cast<AffineDimExpr>(
      op.getPermutationMap().getResult(*layout.getPieceDim()));
  return dim && dim.getPosition() + 1 == type.getRank() &&
         type.isLastDimUnitStride();
}

static Offset advance(const Layout &layout, ArrayRef<int64_t> offset,
                      int64_t distance) {
  Offset moved(offset);
  if (std::optional<unsigned> dim = layout.getPieceDim())
    moved[*dim] += distance;
  return moved;
}

Value cg::readPiece(OpBuilder &builder, const Workgroup &workgroup,
                    vector::TransferReadOp op, const Layout &layout,
                    ArrayRef<int64_t> offset) {
  Location loc = op.getLoc();
  Type element = op.getVectorType().getElementType();
  auto load = [&](ArrayRef<int64_t> at, int64_t width) -> Value {
    auto type = VectorType::get(width, element);
    PieceAccess access =
        planAccess(builder, workgroup, op, layout, at, width, nullptr);
    if (access.mask)
      return vector::MaskedLoadOp::create(
          builder, loc, type, op.getBase(), access.indices, access.mask,
          builder.createOrFold<vector::BroadcastOp>(loc, type,
                                                    op.getPadding()));
    if (width > 1)
      return vector::LoadOp::create(builder, loc, type, op.getBase(),
                                    access.indices);
    return vector::BroadcastOp::create(
        builder, loc, type,
        memref::LoadOp::create(builder, loc, op.getBase(), access.indices));
  };

  int64_t width = layout.getWidth();
  if (width == 1 || isContiguous(op, layout))
    return load(offset, width);
  auto type = VectorType::get(width, element);
  if (op.isBroadcastDim(*layout.getPieceDim()))
    return vector::BroadcastOp::create(builder, loc, type, load(offset, 1));
  SmallVector<Value> elements;
  for (int64_t i = 0; i < width; ++i)
    elements.push_back(builder.createOrFold<vector::ExtractOp>(
        loc, load(advance(layout, offset, i), 1), 0));
  return vector::FromElementsOp::create(builder, loc, type, elements);
}

void cg::writePieces(OpBuilder &builder, const Workgroup &workgroup,
                     vector::TransferWriteOp op, const Layout &layout,
                     ArrayRef<Value> pieces) {
  Location loc = op.getLoc();
  Value isWriter = workgroup.hasOnlyBits(builder, loc, layout.getThreadBits());
  // The other holders may still be reading what the writer replaces.
  if (isWriter)
    gpu::BarrierOp::create(builder, loc);

  auto store = [&](Value piece, ArrayRef<int64_t> at, int64_t width) {
    // A rank-0 buffer has no index to mask.
    bool branches = isWriter && op.getIndices().empty();
    PieceAccess access = planAccess(builder, workgroup, op, layout, at, width,
                                    branches ? nullptr : isWriter);
    OpBuilder inside =
        branches
            ? scf::IfOp::create(builder, loc, isWriter).getThenBodyBuilder()
            : builder;
    if (access.mask)
      vector::MaskedStoreOp::create(inside, loc, op.getBase(), access.indices,
                                    access.mask, piece);
    else if (width > 1)
      vector::StoreOp::create(inside, loc, piece, op.getBase(), access.indices);
    else
      memref::StoreOp::create(
          inside, loc, inside.createOrFold<vector::ExtractOp>(loc, piece, 0),
          op.getBase(), access.indices);
  };

  int64_t width = layout.getWidth();
  for (auto [piece, offset] : llvm::zip_equal(pieces, layout.getOffsets())) {
    if (width == 1 || isContiguous(op, layout)) {
      store(piece, offset, width);
      continue;
    }
    for (int64_t i = 0; i < width; ++i)
      store(vector::ExtractStridedSliceOp::create(builder, loc, piece, {i}, {1},
                                                  {1}),
            advance(layout, offset, i), 1);
  }
}
