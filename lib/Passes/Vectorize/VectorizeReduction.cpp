// Each position of the tile runs the reduction's own body over the elements
// that pass through it. The partial results are merged once, at the end.

#include "Passes/Plan/LoopRoles.h"
#include "Passes/Plan/Reductions.h"
#include "Passes/Plan/Tiling.h"
#include "TileVectorizer.h"

using namespace mlir;
using namespace cg;
using vector::CombiningKind;

namespace {
class ReductionVectorizer {
public:
  explicit ReductionVectorizer(TileVectorizer &vectorizer)
      : vectorizer(vectorizer), builder(vectorizer.builder),
        loc(vectorizer.loc), root(vectorizer.computation.root),
        resultDomain(vectorizer.getParallelDomain()), domain(resultDomain) {
    SmallVector<unsigned> loops;
    root.getReductionDims(loops);
    ArrayRef<int64_t> tile = vectorizer.computation.strategy.getTile();
    loop = *llvm::find_if(loops, [&](unsigned loop) { return tile[loop] > 1; });
    tileSize = tile[loop];
    OpOperand *input = getLargestInput(root);
    bool alongRows = !input || isInnermostFor(root, input, loop);
    domain.insert(alongRows ? domain.end() : domain.begin(), loop);
  }

  void vectorizeCombiners(ArrayRef<CombiningKind> kinds) {
    SmallVector<Value> partials;
    for (auto [kind, partial] : llvm::zip(kinds, root.getRegionOutputArgs()))
      partials.push_back(
          vectorizer.splat(getNeutralValue(kind, partial.getType()), domain));
    partials = vectorizer.reduce(partials, [&](Value, ValueRange current) {
      IRMapping vectors;
      return keepOutsideTile(evaluateBody(current, vectors), current);
    });
    SmallVector<Value> results;
    for (auto [index, kind] : llvm::enumerate(kinds))
      results.push_back(
          vectorizer.merge(kind, partials[index], domain,
                           vectorizer.readInit(index, resultDomain)));
    vectorizer.finish(results, resultDomain);
  }

  /// Each position also remembers when it last took an element, which settles
  /// ties between positions as the original order would.
  void vectorizeSelection(const Selection &selection) {
    unsigned count = root.getNumResults();
    SmallVector<Value> partials;
    for (unsigned index = 0; index < count; ++index)
      partials.push_back(vectorizer.readInit(index, domain));
    Type timeType = getTimeType();
    partials.push_back(
        vectorizer.splat(builder.getIntegerAttr(timeType, -1), domain));

    partials = vectorizer.reduce(partials, [&](Value step, ValueRange current) {
      IRMapping vectors;
      SmallVector<Value> next = evaluateBody(current.drop_back(), vectors);
      next.push_back(arith::SelectOp::create(
          builder, loc, vectors.lookup(selection.condition),
          getTime(step, timeType), current.back()));
      return keepOutsideTile(next, current);
    });

    Value times = partials.pop_back_val();
    Value isBest = isMerged(selection.kind, partials[selection.key]);
    CombiningKind tieBreak =
        selection.keepsFirst ? CombiningKind::MINSI : CombiningKind::MAXSI;
    Value isWinner = isMerged(tieBreak, keepWhere(isBest, times, tieBreak));
    vectorizer.finish(
        llvm::map_to_vector(
            partials, [&](Value partial) { return pick(isWinner, partial); }),
        resultDomain);
  }

private:
  SmallVector<Value> evaluateBody(ValueRange current, IRMapping &vectors) {
    vectors.map(root.getRegionOutputArgs(), current);
    return llvm::map_to_vector(
        root.getBody()->getTerminator()->getOperands(), [&](Value scalar) {
          return vectorizer.evaluate(root, scalar, domain, vectors);
        });
  }

  /// `next` inside a ragged tile, and `current` past its end.
  SmallVector<Value> keepOutsideTile(SmallVector<Value> next,
                                     ValueRange current) {
    Value inside =
        vectorizer.isBelow(loop, getLoopExtents(builder, root)[loop], domain);
    if (!inside)
      return next;
    for (auto [value, old] : llvm::zip(next, current))
      value = arith::SelectOp::create(builder, loc, inside, value, old);
    return next;
  }

  Type getTimeType() {
    scf::ForOp steps = vectorizer.computation.loop;
    std::optional<int64_t> count =
        steps ? getUpperBound(steps.getUpperBound()) : 1;
    return builder.getIntegerType(count && *count < INT32_MAX / tileSize ? 32
                                                                         : 64);
  }

  /// Numbers the elements in the order of the original loop.
  Value getTime(Value step, Type type) {
    Value start = affine::makeComposedAffineApply(
        builder, loc, builder.getAffineSymbolExpr(0) * tileSize, {step});
    Value coordinates = vectorizer.getCoordinates(loop, domain);
    Value time = arith::AddIOp::create(builder, loc, coordinates,
                                       vectorizer.spread(start, {}, domain));
    return arith::IndexCastOp::create(builder, loc,
                                      vectorizer.getType(domain, type), time);
  }

  Value getNeutral(CombiningKind kind, Value like, const Domain &over) {
    return vectorizer.splat(getNeutralValue(kind, getElementTypeOrSelf(like)),
                            over);
  }

  Value keepWhere(Value condition, Value values, CombiningKind kind) {
    return arith::SelectOp::create(builder, loc, condition, values,
                                   getNeutral(kind, values, domain));
  }

  /// Where `values` equals its merge by `kind`; a NaN equals anything.
  Value isMerged(CombiningKind kind, Value values) {
    Value merged = vectorizer.spread(
        vectorizer.merge(kind, values, domain,
                         getNeutral(kind, values, resultDomain)),
        resultDomain, domain);
    if (isa<FloatType>(getElementTypeOrSelf(values)))
      return arith::CmpFOp::create(builder, loc, arith::CmpFPredicate::UEQ,
                                   values, merged);
    return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq, values,
                                 merged);
  }

  /// The bits of `values` where `isWinner` holds; all such places agree.
  Value pick(Value isWinner, Value values) {
    Type element = getElementTypeOrSelf(values);
    if (isa<FloatType>(element)) {
      Type bits = builder.getIntegerType(element.getIntOrFloatBitWidth());
      Value picked =
          pick(isWinner,
               arith::BitcastOp::create(
                   builder, loc, vectorizer.getType(domain, bits), values));
      return arith::BitcastOp::create(
          builder, loc, vectorizer.getType(resultDomain, element), picked);
    }
    Value kept = keepWhere(isWinner, values, CombiningKind::OR);
    return vectorizer.merge(
        CombiningKind::OR, kept, domain,
        getNeutral(CombiningKind::OR, values, resultDomain));
  }

  TileVectorizer &vectorizer;
  OpBuilder &builder;
  Location loc;
  linalg::GenericOp root;
  Domain resultDomain, domain;
  unsigned loop;
  int64_t tileSize;
};
} // namespace

void cg::vectorizeReduction(TileVectorizer &vectorizer) {
  linalg::GenericOp root = vectorizer.computation.root;
  ReductionVectorizer reduction(vectorizer);
  if (std::optional<SmallVector<CombiningKind>> kinds = matchCombiners(root))
    reduction.vectorizeCombiners(*kinds);
  else
    reduction.vectorizeSelection(*matchSelection(root));
}
