#include "Tiling.h"

#include "Passes/Kernel/Buffers.h"
#include "mlir/Interfaces/TilingInterface.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace cg;

/// The tensor that `tensor` is computed into, or null.
static Value getDestination(Value tensor) {
  if (auto op = tensor.getDefiningOp<DestinationStyleOpInterface>())
    return op.getTiedOpOperand(cast<OpResult>(tensor))->get();
  if (auto argument = dyn_cast<BlockArgument>(tensor))
    if (auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp()))
      return loop.getTiedLoopInit(argument)->get();
  return nullptr;
}

OpFoldResult cg::getTensorExtent(OpBuilder &builder, Location loc, Value tensor,
                                 unsigned dim) {
  while (Value destination = getDestination(tensor))
    tensor = destination;
  if (auto load = tensor.getDefiningOp<bufferization::ToTensorOp>())
    return getAsOpFoldResult(
        builder.createOrFold<memref::DimOp>(loc, load.getBuffer(), dim));
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    return empty.getMixedSizes()[dim];
  return tensor::getMixedSize(builder, loc, tensor, dim);
}

SmallVector<OpFoldResult> cg::getLoopExtents(OpBuilder &builder,
                                             linalg::LinalgOp op) {
  SmallVector<OpFoldResult> extents(op.getNumLoops());
  for (auto [extent, known] : llvm::zip(extents, op.getStaticLoopRanges()))
    if (ShapedType::isStatic(known))
      extent = builder.getIndexAttr(known);
  // Upstream's search passes over any operand that has a window or a constant.
  for (OpOperand &operand : op->getOpOperands())
    for (auto [dim, expr] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(expr);
          loop && !extents[loop.getPosition()])
        extents[loop.getPosition()] =
            getTensorExtent(builder, op.getLoc(), operand.get(), dim);
  CG_ASSERT(!llvm::is_contained(extents, OpFoldResult()) &&
            "each loop has an extent");
  return extents;
}

std::optional<int64_t> cg::getUpperBound(OpFoldResult size) {
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    return constant;
  return ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::UB, size, /*stopCondition=*/nullptr,
      /*closedUB=*/true);
}

/// A tile of 1 is never ragged, so it cannot stand for an extent that may be 0.
static bool fitsOneTile(OpFoldResult extent, int64_t size) {
  if (size == 1)
    return isOneInteger(extent);
  std::optional<int64_t> bound = getUpperBound(extent);
  return bound && *bound <= size;
}

Tile::Tile(OpBuilder &builder, ArrayRef<OpFoldResult> extents)
    : offsets(extents.size(), builder.getIndexAttr(0)), sizes(extents) {}

void Tile::narrow(OpBuilder &builder, Location loc, unsigned loop,
                  OpFoldResult index, int64_t size) {
  CG_ASSERT(loop < sizes.size() && size >= 0);
  OpFoldResult extent = sizes[loop];
  if (size == 0 || fitsOneTile(extent, size))
    return;
  AffineExpr piece, whole;
  bindSymbols(builder.getContext(), piece, whole);
  offsets[loop] = affine::makeComposedFoldedAffineApply(builder, loc,
                                                        piece * size, {index});
  std::optional<int64_t> constant = getConstantIntValue(extent);
  if (size == 1 || (constant && *constant % size == 0)) {
    sizes[loop] = builder.getIndexAttr(size);
    return;
  }
  AffineMap rest = AffineMap::get(
      0, 2, {whole - piece * size, builder.getAffineConstantExpr(size)},
      builder.getContext());
  sizes[loop] =
      affine::makeComposedFoldedAffineMin(builder, loc, rest, {index, extent});
}

SmallVector<OpFoldResult>
Tile::countPieces(OpBuilder &builder, Location loc, ArrayRef<unsigned> loops,
                  ArrayRef<int64_t> pieceSizes) const {
  CG_ASSERT(pieceSizes.size() == sizes.size());
  return llvm::map_to_vector(loops, [&](unsigned loop) -> OpFoldResult {
    int64_t size = pieceSizes[loop];
    if (size == 0 || fitsOneTile(sizes[loop], size))
      return builder.getIndexAttr(1);
    return affine::makeComposedFoldedAffineApply(
        builder, loc, builder.getAffineSymbolExpr(0).ceilDiv(size),
        {sizes[loop]});
  });
}

OpFoldResult cg::multiplyIndices(OpBuilder &builder, Location loc,
                                 ArrayRef<OpFoldResult> factors) {
  AffineExpr product = builder.getAffineConstantExpr(1);
  for (unsigned i = 0; i < factors.size(); ++i)
    product = product * builder.getAffineSymbolExpr(i);
  return affine::makeComposedFoldedAffineApply(builder, loc, product, factors);
}

SmallVector<OpFoldResult> cg::splitIndex(OpBuilder &builder, Location loc,
                                         Value index,
                                         ArrayRef<OpFoldResult> counts) {
  SmallVector<OpFoldResult> basis = llvm::filter_to_vector(
      counts, [](OpFoldResult count) { return !isOneInteger(count); });
  SmallVector<Value> digits = {index};
  if (basis.size() > 1)
    digits =
        affine::AffineDelinearizeIndexOp::create(builder, loc, index, basis)
            .getResults();
  Value *next = digits.begin();
  return llvm::map_to_vector(counts, [&](OpFoldResult count) -> OpFoldResult {
    if (isOneInteger(count))
      return builder.getIndexAttr(0);
    return *next++;
  });
}

/// Computes `slice` without its whole source; null if that cannot be done.
static Value sliceAtSource(OpBuilder &builder, tensor::ExtractSliceOp slice) {
  Operation *source = slice.getSource().getDefiningOp();
  if (auto load = dyn_cast_or_null<bufferization::ToTensorOp>(source))
    return loadTensor(builder, load.getLoc(),
                      memref::SubViewOp::create(
                          builder, load.getLoc(), load.getBuffer(),
                          slice.getMixedOffsets(), slice.getMixedSizes(),
                          slice.getMixedStrides()));
  if (!isa_and_nonnull<tensor::EmptyOp, linalg::FillOp>(source))
    return nullptr;
  Value empty =
      tensor::EmptyOp::create(builder, source->getLoc(), slice.getMixedSizes(),
                              slice.getType().getElementType());
  return fillLike(builder, slice.getSource(), empty);
}

linalg::GenericOp cg::sliceOp(OpBuilder &builder, linalg::GenericOp op,
                              const Tile &tile) {
  CG_ASSERT(tile.sizes.size() == op.getNumLoops());
  FailureOr<TilingResult> tiled =
      cast<TilingInterface>(*op).getTiledImplementation(builder, tile.offsets,
                                                        tile.sizes);
  CG_ASSERT(succeeded(tiled) && "a linalg op can always be tiled");
  return cast<linalg::GenericOp>(tiled->tiledOps.front());
}

linalg::GenericOp cg::tileOp(OpBuilder &builder, linalg::GenericOp op,
                             const Tile &tile) {
  linalg::GenericOp tiled = sliceOp(builder, op, tile);
  OpBuilder before(tiled);
  for (OpOperand &operand : tiled->getOpOperands())
    if (auto slice = operand.get().getDefiningOp<tensor::ExtractSliceOp>())
      if (Value part = sliceAtSource(before, slice))
        operand.set(part);
  return tiled;
}

/// The part of `buffer` that `tile` writes through `map`.
static Value getDestinationTile(OpBuilder &builder, Location loc, Value buffer,
                                AffineMap map, const Tile &tile) {
  if (map.getNumResults() == 0)
    return buffer;
  OpFoldResult zero = builder.getIndexAttr(0), one = builder.getIndexAttr(1);
  SmallVector<OpFoldResult> offsets, sizes;
  for (AffineExpr expr : map.getResults()) {
    auto dim = dyn_cast<AffineDimExpr>(expr);
    offsets.push_back(dim ? tile.offsets[dim.getPosition()] : zero);
    sizes.push_back(dim ? tile.sizes[dim.getPosition()] : one);
  }
  return memref::SubViewOp::create(
      builder, loc, buffer, offsets, sizes,
      SmallVector<OpFoldResult>(sizes.size(), one));
}

void cg::tileComputation(OpBuilder &builder, Computation &computation,
                         const Tile &tile) {
  // The destinations come first, so that bufferization can compute into them.
  SmallVector<Value> destinations;
  for (auto store : computation.stores)
    destinations.push_back(
        getDestinationTile(builder, store.getLoc(), store.getDest(),
                           computation.getStoreMap(store), tile));

  IRMapping tiles;
  for (linalg::GenericOp op : computation.getOps()) {
    Tile paired(builder, {});
    for (unsigned loop : computation.getRootLoops(op)) {
      paired.offsets.push_back(tile.offsets[loop]);
      paired.sizes.push_back(tile.sizes[loop]);
    }
    linalg::GenericOp tiled = tileOp(builder, op, paired);
    for (OpOperand &operand : op->getOpOperands()) {
      Value computed = tiles.lookupOrNull(operand.get());
      if (!computed)
        continue;
      Value slice = tiled->getOperand(operand.getOperandNumber());
      tiled->setOperand(operand.getOperandNumber(), computed);
      if (slice != operand.get())
        slice.getDefiningOp()->erase();
    }
    tiles.map(op.getResults(), tiled.getResults());
  }
  for (auto [store, destination] : llvm::zip(computation.stores, destinations))
    storeTensor(builder, store.getLoc(), tiles.lookup(store.getSource()),
                destination)
        .setRestrict(store.getRestrict());
  computation.erase();
}
