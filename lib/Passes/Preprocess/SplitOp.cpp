#include "SplitOp.h"

#include "Generics.h"
#include "Passes/Plan/LoopRoles.h"
#include "Passes/Plan/Reductions.h"
#include "Passes/Plan/Tiling.h"

using namespace mlir;
using namespace cg;
using utils::IteratorType;

namespace {
/// The new ops have the number of the part as their first loop, and as the
/// first dimension of the partial results.
class Splitter {
public:
  Splitter(linalg::GenericOp op, unsigned loop, int64_t length)
      : op(op), builder(op.getLoc(), op), loop(loop), length(length),
        extents(op.getStaticLoopRanges()), parts(extents[loop] / length),
        kinds(matchCombiners(op)) {
    Type element = getElementTypeOrSelf(op.getResult(0));
    widens = matchContraction(op) && (element.isF16() || element.isBF16());
  }

  void run() {
    SmallVector<Value> results = merge(reduceParts().getResults());
    if (widens)
      results = {addToNarrowInit(results.front())};
    if (parts * length < extents[loop]) {
      Tile rest(builder, getAsIndexOpFoldResult(op.getContext(), extents));
      rest.offsets[loop] = builder.getIndexAttr(parts * length);
      rest.sizes[loop] = builder.getIndexAttr(extents[loop] - parts * length);
      linalg::GenericOp tail = sliceOp(builder, op, rest);
      tail.getOutputsMutable().assign(results);
      results = tail.getResults();
    }
    op->replaceAllUsesWith(results);
    op.erase();
  }

private:
  /// `input` with each dimension along the loop as two, and its map.
  std::pair<Value, AffineMap> splitInput(OpOperand *input) {
    AffineMap map = op.getMatchingIndexingMap(input);
    Value tensor = input->get();
    if (!map.isFunctionOfDim(loop))
      return {tensor, map.shiftDims(1)};
    SmallVector<int64_t> used, shape;
    SmallVector<ReassociationIndices> groups;
    SmallVector<AffineExpr> exprs;
    for (auto [expr, size] : llvm::zip(map.getResults(), op.getShape(input))) {
      bool splits = expr.isFunctionOfDim(loop);
      used.push_back(splits ? parts * length : size);
      groups.push_back({int64_t(shape.size())});
      if (splits) {
        shape.push_back(parts);
        exprs.push_back(builder.getAffineDimExpr(0));
        groups.back().push_back(int64_t(shape.size()));
      }
      shape.push_back(splits ? length : size);
      exprs.push_back(expr.shiftDims(map.getNumDims(), 1));
    }
    tensor = builder.createOrFold<tensor::ExtractSliceOp>(
        tensor, SmallVector<OpFoldResult>(used.size(), builder.getIndexAttr(0)),
        getAsIndexOpFoldResult(op.getContext(), used),
        SmallVector<OpFoldResult>(used.size(), builder.getIndexAttr(1)));
    tensor = tensor::ExpandShapeOp::create(
        builder, cast<RankedTensorType>(tensor.getType()).clone(shape), tensor,
        groups);
    return {tensor,
            AffineMap::get(map.getNumDims() + 1, 0, exprs, op.getContext())};
  }

  Value createConstant(ArrayRef<int64_t> shape, TypedAttr value) {
    return createFilled(builder, op.getLoc(),
                        RankedTensorType::get(shape, value.getType()), {},
                        arith::ConstantOp::create(builder, value));
  }

  /// A part of a selection starts from the initial key, as the whole does. So
  /// does one of a minimum or maximum of i64, whose neutral value a target
  /// without 64-bit integers would refuse.
  Value createPartialInit(unsigned index) {
    Value init = op.getOutputs()[index];
    SmallVector<int64_t> shape = {parts};
    llvm::append_range(shape, cast<ShapedType>(init.getType()).getShape());
    Type element = widens ? builder.getF32Type() : getElementTypeOrSelf(init);
    using enum vector::CombiningKind;
    if (kinds && !(element.isInteger(64) &&
                   llvm::is_contained({MINSI, MAXSI}, (*kinds)[index])))
      return createConstant(shape, getNeutralValue((*kinds)[index], element));
    Value empty = tensor::EmptyOp::create(builder, shape, element);
    if (auto fill = init.getDefiningOp<linalg::FillOp>())
      return linalg::FillOp::create(builder, fill.getInputs(), empty)
          .getResult(0);
    return createElementMove(
               builder, op.getLoc(), init,
               builder.getMultiDimIdentityMap(shape.size()).dropResult(0),
               empty)
        .getResult(0);
  }

  linalg::GenericOp reduceParts() {
    SmallVector<Value> inputs, inits;
    SmallVector<AffineMap> maps;
    for (OpOperand *input : op.getDpsInputOperands())
      std::tie(inputs.emplace_back(), maps.emplace_back()) = splitInput(input);
    for (OpResult result : op.getResults()) {
      inits.push_back(createPartialInit(result.getResultNumber()));
      maps.push_back(
          op.getIndexingMapMatchingResult(result).shiftDims(1).insertResult(
              builder.getAffineDimExpr(0), 0));
    }
    SmallVector<IteratorType> iterators = {IteratorType::parallel};
    iterators.append(op.getIteratorTypesArray());
    return linalg::GenericOp::create(
        builder, ValueRange(inits).getTypes(), inputs, inits, maps, iterators,
        [&](OpBuilder &inside, Location, ValueRange arguments) {
          widens ? multiplyInF32(inside, arguments)
                 : copyBody(inside, arguments);
        });
  }

  void copyBody(OpBuilder &inside, ValueRange arguments) {
    IRMapping mapping;
    mapping.map(op.getBody()->getArguments(), arguments);
    for (Operation &nested : *op.getBody()) {
      auto index = dyn_cast<linalg::IndexOp>(nested);
      if (!index) {
        inside.clone(nested, mapping);
        continue;
      }
      Location loc = index.getLoc();
      Value step = linalg::IndexOp::create(inside, loc, index.getDim() + 1);
      if (index.getDim() == loop)
        step = affine::AffineApplyOp::create(
            inside, loc,
            inside.getAffineDimExpr(0) * length + inside.getAffineDimExpr(1),
            ValueRange{linalg::IndexOp::create(inside, loc, 0), step});
      mapping.map(index.getResult(), step);
    }
  }

  /// Tensor cores round narrow sums once, and so must the parts together.
  void multiplyInF32(OpBuilder &inside, ValueRange arguments) {
    Location loc = op.getLoc();
    Contraction contraction = *matchContraction(op);
    IRMapping mapping;
    mapping.map(op.getBody()->getArguments(), arguments);
    auto widen = [&](Value factor) -> Value {
      if (!mapping.contains(factor))
        inside.clone(*factor.getDefiningOp(), mapping);
      return arith::ExtFOp::create(inside, loc, inside.getF32Type(),
                                   mapping.lookup(factor));
    };
    Value lhs = widen(contraction.lhsFactor);
    Value product =
        arith::MulFOp::create(inside, loc, lhs, widen(contraction.rhsFactor));
    Value sum = arith::AddFOp::create(inside, loc, arguments.back(), product);
    linalg::YieldOp::create(inside, loc, sum);
  }

  /// Reduces `partials` over the parts.
  SmallVector<Value> merge(ValueRange partials) {
    SmallVector<Value> inits = op.getOutputs();
    if (widens)
      inits = {createConstant(op.getShape(op.getDpsInitOperand(0)),
                              builder.getF32FloatAttr(-0.0F))};
    // The parallel loops, and then the parts.
    SmallVector<unsigned> parallel = getParallelLoops(op);
    SmallVector<AffineExpr> renamed(extents.size(),
                                    builder.getAffineConstantExpr(0));
    for (auto [position, old] : llvm::enumerate(parallel))
      renamed[old] = builder.getAffineDimExpr(position);
    SmallVector<AffineMap> maps, written;
    for (OpResult result : op.getResults()) {
      written.push_back(
          op.getIndexingMapMatchingResult(result).replaceDimsAndSymbols(
              renamed, {}, parallel.size() + 1, 0));
      maps.push_back(written.back().insertResult(
          builder.getAffineDimExpr(parallel.size()), 0));
    }
    maps.append(written);
    SmallVector<IteratorType> iterators(parallel.size(),
                                        IteratorType::parallel);
    iterators.push_back(IteratorType::reduction);
    return linalg::GenericOp::create(
               builder, ValueRange(inits).getTypes(), partials, inits, maps,
               iterators,
               [&](OpBuilder &inside, Location loc, ValueRange arguments) {
                 linalg::YieldOp::create(
                     inside, loc,
                     combine(inside, arguments.take_front(partials.size()),
                             arguments.take_back(partials.size())));
               })
        .getResults();
  }

  SmallVector<Value> combine(OpBuilder &inside, ValueRange next,
                             ValueRange soFar) {
    Location loc = op.getLoc();
    SmallVector<Value> results;
    if (kinds) {
      for (auto [kind, term, sum] : llvm::zip_equal(*kinds, next, soFar))
        results.push_back(
            vector::makeArithReduction(inside, loc, kind, sum, term));
      return results;
    }
    Selection selection = *matchSelection(op);
    Operation *compare = inside.clone(*selection.condition.getDefiningOp());
    for (OpOperand &operand : compare->getOpOperands())
      operand.set(operand.get() == op.getRegionOutputArgs()[selection.key]
                      ? soFar[selection.key]
                      : next[selection.key]);
    for (auto [taken, kept] : llvm::zip_equal(next, soFar))
      results.push_back(arith::SelectOp::create(
          inside, loc, compare->getResult(0), taken, kept));
    return results;
  }

  Value addToNarrowInit(Value sums) {
    Value init = op.getOutputs().front();
    auto type = cast<RankedTensorType>(init.getType());
    Value empty = tensor::EmptyOp::create(builder, type, ValueRange());
    return linalg::GenericOp::create(
               builder, type, ValueRange{sums, init}, empty,
               SmallVector<AffineMap>(
                   3, builder.getMultiDimIdentityMap(type.getRank())),
               SmallVector<IteratorType>(type.getRank(),
                                         IteratorType::parallel),
               [&](OpBuilder &inside, Location loc, ValueRange arguments) {
                 Value sum = arith::AddFOp::create(
                     inside, loc, arguments[0],
                     arith::ExtFOp::create(inside, loc, inside.getF32Type(),
                                           arguments[1]));
                 sum = arith::TruncFOp::create(inside, loc,
                                               type.getElementType(), sum);
                 linalg::YieldOp::create(inside, loc, sum);
               })
        .getResult(0);
  }

  linalg::GenericOp op;
  ImplicitLocOpBuilder builder;
  unsigned loop;
  int64_t length;
  SmallVector<int64_t> extents;
  int64_t parts;
  /// None for a selection.
  std::optional<SmallVector<vector::CombiningKind>> kinds;
  bool widens;
};
} // namespace

void cg::splitOp(linalg::GenericOp op, unsigned loop, int64_t length) {
  Splitter(op, loop, length).run();
}
