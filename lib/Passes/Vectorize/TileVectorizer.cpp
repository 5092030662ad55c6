#include "TileVectorizer.h"

#include "Passes/Plan/LoopRoles.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace cg;

TileVectorizer::TileVectorizer(PlannedComputation &computation)
    : computation(computation),
      builder(computation.getRootResults().front().getOwner()),
      loc(computation.root.getLoc()) {
  for (linalg::GenericOp op : computation.getOps()) {
    for (auto apply : llvm::make_early_inc_range(
             op.getBody()->getOps<affine::AffineApplyOp>())) {
      OpBuilder inside(apply);
      apply.replaceAllUsesWith(affine::expandAffineMap(inside, apply.getLoc(),
                                                       apply.getAffineMap(),
                                                       apply.getOperands())
                                   ->front());
      apply.erase();
    }
  }
}

Domain TileVectorizer::getParallelDomain() const {
  ArrayRef<int64_t> tile = computation.strategy.getTile();
  Domain domain(computation.getSharedLoops());
  llvm::erase_if(domain, [&](unsigned loop) { return tile[loop] == 1; });
  return domain;
}

VectorType TileVectorizer::getType(const Domain &domain, Type element) const {
  ArrayRef<int64_t> tile = computation.strategy.getTile();
  return VectorType::get(
      llvm::map_to_vector(domain, [&](unsigned loop) { return tile[loop]; }),
      element);
}

Value TileVectorizer::spread(Value value, const Domain &from,
                             const Domain &domain) {
  // A broadcast adds leading dimensions; a transpose then puts them in place.
  Domain leading;
  for (unsigned loop : domain)
    if (!llvm::is_contained(from, loop))
      leading.push_back(loop);
  leading.append(from);
  VectorType type = getType(leading, getElementTypeOrSelf(value));
  if (value.getType() != type)
    value = vector::BroadcastOp::create(builder, loc, type, value);
  if (leading == domain)
    return value;
  return vector::TransposeOp::create(
      builder, loc, value, llvm::map_to_vector(domain, [&](unsigned loop) {
        return int64_t(llvm::find(leading, loop) - leading.begin());
      }));
}

Value TileVectorizer::splat(TypedAttr value, const Domain &domain) {
  return arith::ConstantOp::create(
      builder, loc,
      DenseElementsAttr::get(getType(domain, value.getType()),
                             Attribute(value)));
}

Value TileVectorizer::getCoordinates(unsigned loop, const Domain &domain) {
  if (!llvm::is_contained(domain, loop))
    return splat(builder.getIndexAttr(0), domain);
  Value steps = vector::StepOp::create(builder, loc,
                                       getType({loop}, builder.getIndexType()));
  return spread(steps, {loop}, domain);
}

Value TileVectorizer::isBelow(unsigned loop, OpFoldResult extent,
                              const Domain &domain) {
  if (getConstantIntValue(extent) == computation.strategy.getTile()[loop])
    return nullptr;
  Value coordinates = getCoordinates(loop, domain);
  Value end =
      spread(getValueOrCreateConstantIndexOp(builder, loc, extent), {}, domain);
  return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::slt,
                               coordinates, end);
}

namespace {
/// How a vector over some domain lies in a buffer.
struct Transfer {
  Value buffer;
  SmallVector<Value> indices;
  AffineMap permutation;
  SmallVector<bool> inBounds;
};
} // namespace

/// Plans the transfer of a vector of `shape` over `domain`, where `map` takes
/// loops to positions in `buffer`.
static Transfer planTransfer(OpBuilder &builder, Location loc, Value buffer,
                             AffineMap map, const Domain &domain,
                             ArrayRef<int64_t> shape) {
  unsigned rank = map.getNumResults();
  SmallVector<AffineExpr> results(domain.size(),
                                  builder.getAffineConstantExpr(0));
  SmallVector<int64_t> strides(rank, 1);
  Transfer transfer;
  for (auto [dim, expr] : llvm::enumerate(map.getResults())) {
    auto constant = dyn_cast<AffineConstantExpr>(expr);
    transfer.indices.push_back(arith::ConstantIndexOp::create(
        builder, loc, constant ? constant.getValue() : 0));
    for (auto [position, loop] : llvm::enumerate(domain))
      if (expr.isFunctionOfDim(loop)) {
        results[position] = builder.getAffineDimExpr(dim);
        strides[dim] = getStep(expr, loop);
      }
  }
  if (llvm::any_of(strides, [](int64_t stride) { return stride != 1; })) {
    SmallVector<OpFoldResult> sizes =
        memref::getMixedSizes(builder, loc, buffer);
    for (auto [size, stride] : llvm::zip(sizes, strides))
      size = affine::makeComposedFoldedAffineApply(
          builder, loc, builder.getAffineSymbolExpr(0).ceilDiv(stride), {size});
    buffer = memref::SubViewOp::create(
        builder, loc, buffer,
        SmallVector<OpFoldResult>(rank, builder.getIndexAttr(0)), sizes,
        getAsIndexOpFoldResult(builder.getContext(), strides));
  }
  auto type = cast<MemRefType>(buffer.getType());
  for (auto [result, size] : llvm::zip(results, shape)) {
    auto dim = dyn_cast<AffineDimExpr>(result);
    transfer.inBounds.push_back(!dim ||
                                type.getDimSize(dim.getPosition()) >= size);
  }
  transfer.buffer = buffer;
  transfer.permutation = AffineMap::get(rank, 0, results, builder.getContext());
  return transfer;
}

/// `buffer` without what lies past the last of its windows over `extents`. A
/// ragged tile must find zeros there.
static Value cutSlack(OpBuilder &builder, Location loc, Value buffer,
                      AffineMap map, ArrayRef<int64_t> extents) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.hasStaticShape() ||
      llvm::any_of(extents, [](int64_t extent) { return extent <= 0; }))
    return buffer;
  SmallVector<int64_t> used(type.getShape());
  SmallVector<int64_t> last = map.compose(
      llvm::map_to_vector(extents, [](int64_t extent) { return extent - 1; }));
  for (auto [size, index] : llvm::zip_equal(used, last))
    size = std::min(size, index + 1);
  if (ArrayRef(used) == type.getShape())
    return buffer;
  return memref::SubViewOp::create(builder, loc, buffer,
                                   SmallVector<int64_t>(used.size(), 0), used,
                                   SmallVector<int64_t>(used.size(), 1));
}

Value TileVectorizer::readTensor(Value tensor, AffineMap map,
                                 const Domain &domain) {
  if (!isa<ShapedType>(tensor.getType()))
    return spread(tensor, {}, domain);
  if (Value statistic = statistics.lookupOrNull(tensor))
    return spread(statistic, getParallelDomain(), domain);
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    return spread(fill.getInputs().front(), {}, domain);
  Type element = getElementTypeOrSelf(tensor);
  auto load = tensor.getDefiningOp<bufferization::ToTensorOp>();
  if (!load)
    return splat(builder.getZeroAttr(element), domain);
  VectorType type = getType(domain, element);
  Value buffer = cutSlack(builder, loc, load.getBuffer(), map,
                          computation.root.getStaticLoopRanges());
  Transfer transfer =
      planTransfer(builder, loc, buffer, map, domain, type.getShape());
  Value zero =
      arith::ConstantOp::create(builder, loc, builder.getZeroAttr(element));
  return vector::TransferReadOp::create(
      builder, load.getLoc(), type, transfer.buffer, transfer.indices, zero,
      transfer.permutation, ArrayRef<bool>(transfer.inBounds));
}

Value TileVectorizer::read(OpOperand *operand, const Domain &domain) {
  return readTensor(operand->get(), computation.getRootMap(operand), domain);
}

Value TileVectorizer::readInit(unsigned index, const Domain &domain) {
  return readTensor(
      computation.getRootInits()[index],
      computation.getRootMap(computation.root.getDpsInitOperand(index)),
      domain);
}

Value TileVectorizer::evaluate(linalg::GenericOp op, Value value,
                               const Domain &domain, IRMapping &vectors) {
  auto lookUp = [&](Value scalar) {
    if (Value known = vectors.lookupOrNull(scalar))
      return known;
    // What is not known by now is an argument, or comes from outside.
    Value vector;
    if (scalar.getParentBlock() != op.getBody()) {
      vector = spread(scalar, {}, domain);
    } else {
      OpOperand *operand = op.getMatchingOpOperand(cast<BlockArgument>(scalar));
      vector = vectors.lookupOrNull(operand->get());
      if (!vector)
        vector = read(operand, domain);
    }
    vectors.map(scalar, vector);
    return vector;
  };
  auto vectorize = [&](Operation &scalar) -> ValueRange {
    if (auto constant = dyn_cast<arith::ConstantOp>(scalar))
      return splat(constant.getValue(), domain).getDefiningOp()->getResults();
    if (auto index = dyn_cast<linalg::IndexOp>(scalar))
      return getCoordinates(computation.getRootLoops(op)[index.getDim()],
                            domain)
          .getDefiningOp()
          ->getResults();
    SmallVector<Value> operands =
        llvm::map_to_vector(scalar.getOperands(), lookUp);
    Operation *copy = builder.clone(scalar);
    copy->setOperands(operands);
    for (Value result : copy->getResults())
      result.setType(getType(domain, result.getType()));
    return copy->getResults();
  };

  SetVector<Operation *> needed;
  if (Operation *source = value.getDefiningOp())
    needed.insert(source);
  for (Operation &scalar : llvm::reverse(*op.getBody()))
    if (needed.contains(&scalar))
      for (Value operand : scalar.getOperands())
        needed.insert(operand.getDefiningOp());
  for (Operation &scalar : *op.getBody())
    if (needed.contains(&scalar) && !vectors.contains(scalar.getResult(0)))
      vectors.map(scalar.getResults(), vectorize(scalar));
  return lookUp(value);
}

SmallVector<Value> TileVectorizer::evaluateResults(linalg::GenericOp op,
                                                   const Domain &domain) {
  IRMapping vectors;
  return llvm::map_to_vector(
      op.getBody()->getTerminator()->getOperands(),
      [&](Value scalar) { return evaluate(op, scalar, domain, vectors); });
}

Value TileVectorizer::merge(vector::CombiningKind kind, Value terms,
                            const Domain &domain, Value init) {
  Domain kept = getParallelDomain(), order;
  SmallVector<bool> reduced;
  for (unsigned loop : domain) {
    reduced.push_back(!llvm::is_contained(kept, loop));
    if (!reduced.back())
      order.push_back(loop);
  }
  init = kept.empty() ? vector::ExtractOp::create(builder, loc, init)
                      : spread(init, kept, order);
  return spread(vector::MultiDimReductionOp::create(builder, loc, terms, init,
                                                    reduced, kind),
                order, kept);
}

SmallVector<Value> TileVectorizer::reduce(ValueRange inits, Step step) {
  scf::ForOp onTensors = computation.loop;
  if (!onTensors)
    return step(arith::ConstantIndexOp::create(builder, loc, 0), inits);
  auto loop =
      scf::ForOp::create(builder, onTensors.getLoc(), onTensors.getLowerBound(),
                         onTensors.getUpperBound(), onTensors.getStep(), inits);
  Block *body = onTensors.getBody();
  loop.getBody()->getOperations().splice(loop.getBody()->end(),
                                         body->getOperations(), body->begin(),
                                         computation.root->getIterator());
  onTensors.getInductionVar().replaceAllUsesWith(loop.getInductionVar());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(loop.getBody());
  scf::YieldOp::create(builder, loc,
                       step(loop.getInductionVar(), loop.getRegionIterArgs()));
  return loop.getResults();
}

void TileVectorizer::finish(ValueRange results, const Domain &domain) {
  IRMapping vectors;
  vectors.map(computation.getRootResults(), results);
  if (linalg::GenericOp epilogue = computation.epilogue) {
    builder.setInsertionPoint(epilogue);
    for (auto [result, scalar] :
         llvm::zip(epilogue.getResults(),
                   epilogue.getBody()->getTerminator()->getOperands()))
      vectors.map(result, evaluate(epilogue, scalar, domain, vectors));
  }
  for (auto store : computation.stores) {
    builder.setInsertionPoint(store);
    Value statistic = statistics.lookupOrNull(store.getSource());
    Value vector = statistic ? statistic : vectors.lookup(store.getSource());
    Transfer transfer = planTransfer(
        builder, loc, store.getDest(), computation.getStoreMap(store),
        statistic ? getParallelDomain() : domain,
        cast<VectorType>(vector.getType()).getShape());
    vector::TransferWriteOp::create(
        builder, store.getLoc(), vector, transfer.buffer, transfer.indices,
        transfer.permutation, ArrayRef<bool>(transfer.inBounds));
  }
  computation.erase();
}

void cg::vectorizeElementwise(TileVectorizer &vectorizer) {
  Domain domain = vectorizer.getParallelDomain();
  vectorizer.finish(
      vectorizer.evaluateResults(vectorizer.computation.root, domain), domain);
}
