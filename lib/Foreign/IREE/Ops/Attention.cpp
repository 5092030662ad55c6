// `attention` is softmax(scale * Q K' + mask) V. `online_attention` goes on
// from a running maximum and sum, and leaves out the division by the sum.

#include "Expansion.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <numbers>

using namespace mlir;
using namespace cg;

namespace {
/// A tensor, and the loops that its dimensions stand for.
struct Mapped {
  Value tensor;
  AffineMap map;
};

class Attention {
public:
  explicit Attention(Expansion &e) : e(e) {}
  LogicalResult expand();

private:
  bool readOperands();
  AffineMap getScoreMap() const;
  Value constant(double value, Type type);
  Mapped createEmpty(AffineMap map, Type type);
  Mapped createFilled(AffineMap map, Value value);
  Mapped compute(ArrayRef<Mapped> inputs, Mapped output,
                 function_ref<Value(ValueRange)> body);
  Mapped addProduct(Mapped a, Mapped b, Mapped total);
  Mapped computeScores();
  Value modifyScore(Value score, ValueRange index);
  Value inUnits(Value natural);
  Value getWeight(Value score, Value maximum);

  Expansion &e;
  Mapped query, key, value, mask = {};
  Value scale;
  /// The result, and for the online form the maximum and the sum.
  SmallVector<Mapped> outputs;
  Values loopSizes;
  Type sumType;
  /// Whether scores count in powers of 2. As in IREE, the body then gets them
  /// so, and the maximum is one of those.
  bool isBinary = false;
};
} // namespace

bool Attention::readOperands() {
  ValueRange operands = e.op->getOperands();
  SmallVector<AffineMap> maps = e.getIndexingMaps();
  size_t outputCount =
      e.op->getName().getStringRef().contains("online") ? 3 : 1;
  size_t inputCount = operands.size() - outputCount;
  if ((inputCount != 4 && inputCount != 5) || maps.size() != operands.size() ||
      !isa<FloatType>(operands[3].getType()))
    return false;
  scale = operands[3];
  loopSizes.resize(maps[0].getNumDims());
  SmallVector<Mapped> all;
  for (auto [operand, map] : llvm::zip(operands, maps)) {
    bool isMask = inputCount == 5 && all.size() == 4;
    Type element = getElementTypeOrSelf(operand);
    if (all.size() != 3 &&
        (map.getNumDims() != loopSizes.size() ||
         !map.isProjectedPermutation() ||
         !e.haveRank(operand, map.getNumResults()) ||
         !(isa<FloatType>(element) || (isMask && element.isInteger()))))
      return false;
    all.push_back({e.toTensor(operand), map});
    if (all.size() != 4)
      for (auto [i, size] : llvm::enumerate(e.getSizes(operand)))
        if (Value &known = loopSizes[map.getDimPosition(i)];
            !known || getConstantIntValue(size))
          known = size;
  }
  std::tie(query, key, value) = std::tie(all[0], all[1], all[2]);
  mask = inputCount == 5 ? all[4] : Mapped();
  outputs.assign(all.begin() + inputCount, all.end());
  sumType = getElementTypeOrSelf(outputs[0].tensor);
  if (outputCount == 1 && !sumType.isF64())
    sumType = e.getF32Type();
  auto config = e.op->getAttrOfType<DictionaryAttr>("decomposition_config");
  auto usesExp2 = config ? config.getAs<BoolAttr>("use_exp2") : BoolAttr();
  isBinary = !usesExp2 || usesExp2.getValue();
  if (!e.op->getNumRegions())
    return true;
  TypeRange score = e.op->getRegion(0).getArgumentTypes();
  return score.size() == 1 && isa<FloatType>(score[0]) && e.hasBody(score, 1);
}

/// The batches, then the queries, then the keys.
AffineMap Attention::getScoreMap() const {
  SmallVector<AffineExpr> dims;
  for (std::array wanted : {std::array{true, true, true},
                            {true, false, true},
                            {false, true, true},
                            {false, true, false}})
    for (unsigned dim = 0; dim < loopSizes.size(); ++dim)
      if (wanted == std::array{query.map.isFunctionOfDim(dim),
                               key.map.isFunctionOfDim(dim),
                               outputs[0].map.isFunctionOfDim(dim)})
        dims.push_back(e.getAffineDimExpr(dim));
  return AffineMap::get(loopSizes.size(), 0, dims, e.getContext());
}

Value Attention::constant(double value, Type type) {
  return arith::ConstantOp::create(e, e.getFloatAttr(type, value));
}

Mapped Attention::createEmpty(AffineMap map, Type type) {
  return {e.createEmpty(applyPermutationMap<Value>(map, loopSizes), type), map};
}

Mapped Attention::createFilled(AffineMap map, Value value) {
  Value empty = createEmpty(map, value.getType()).tensor;
  return {linalg::FillOp::create(e, value, empty).getResult(0), map};
}

/// `body` gets the elements as `sumType`.
Mapped Attention::compute(ArrayRef<Mapped> inputs, Mapped output,
                          function_ref<Value(ValueRange)> body) {
  Values tensors;
  SmallVector<AffineMap> maps;
  for (Mapped input : inputs) {
    tensors.push_back(input.tensor);
    maps.push_back(input.map);
  }
  maps.push_back(output.map);
  auto convertAround = [&](ValueRange, ValueRange elements) {
    Values wide;
    for (Value element : elements)
      wide.push_back(e.convert(element, sumType));
    Value result = e.convert(body(wide), elements.back().getType());
    if (wide.back() != elements.back() && wide.back().use_empty())
      wide.back().getDefiningOp()->erase();
    return Values{result};
  };
  return {e.generic(tensors, output.tensor, maps, convertAround)[0],
          output.map};
}

Mapped Attention::addProduct(Mapped a, Mapped b, Mapped total) {
  return compute({a, b}, total, [&](ValueRange x) {
    return arith::AddFOp::create(e, x[2], arith::MulFOp::create(e, x[0], x[1]));
  });
}

/// Applies the op's body, in which `iree_linalg_ext.index` counts the scores.
Value Attention::modifyScore(Value score, ValueRange index) {
  if (!e.op->getNumRegions())
    return score;
  Type type = e.op->getRegion(0).getArgument(0).getType();
  score = e.convert(e.callBody(e.convert(score, type))[0], sumType);
  e.getInsertionBlock()->walk([&](Operation *inner) {
    std::optional<int64_t> dim = getIntegerAttr(inner, "dim");
    if (inner->getName().getStringRef() == "iree_linalg_ext.index" &&
        inner->getNumResults() == 1 && dim >= 0 && dim < std::ssize(index)) {
      inner->replaceAllUsesWith(index.slice(*dim, 1));
      inner->erase();
    }
  });
  return score;
}

Value Attention::inUnits(Value natural) {
  if (!isBinary)
    return natural;
  return arith::MulFOp::create(
      e, natural, constant(std::numbers::log2e, natural.getType()));
}

/// As in IREE, the scale is applied to the queries in their own type, unless
/// that is too narrow.
Mapped Attention::computeScores() {
  Type narrow = getElementTypeOrSelf(query.tensor);
  bool scalesQueries = narrow.getIntOrFloatBitWidth() > 8;
  Value factor = e.convert(inUnits(scale), sumType);
  Mapped scaled = query;
  if (scalesQueries)
    scaled = compute(query, createEmpty(query.map, narrow), [&](ValueRange x) {
      return arith::MulFOp::create(e, x[0], factor);
    });
  AffineMap map = getScoreMap();
  Mapped scores =
      addProduct(scaled, key, createFilled(map, constant(0, sumType)));

  Values inputs = {scores.tensor};
  SmallVector<AffineMap> maps = {map, map};
  if (mask.tensor) {
    inputs.push_back(mask.tensor);
    maps.insert(maps.begin() + 1, mask.map);
  }
  AffineMap toScores = compressUnusedDims(map);
  auto modify = [&](ValueRange index, ValueRange x) {
    Value score = scalesQueries ? x[0] : arith::MulFOp::create(e, x[0], factor);
    score =
        modifyScore(score, applyPermutationMap<Value>(toScores, Values(index)));
    if (mask.tensor && x[1].getType().isInteger())
      score = e.select(e.convert(x[1], e.getI1Type()), score,
                       constant(-INFINITY, sumType));
    else if (mask.tensor)
      score =
          arith::AddFOp::create(e, score, inUnits(e.convert(x[1], sumType)));
    return Values{score};
  };
  return {e.generic(inputs, createEmpty(map, sumType).tensor, maps, modify)[0],
          map};
}

Value Attention::getWeight(Value score, Value maximum) {
  Value difference = arith::SubFOp::create(e, score, maximum);
  if (isBinary)
    return math::Exp2Op::create(e, difference);
  return math::ExpOp::create(e, difference);
}

LogicalResult Attention::expand() {
  if (!readOperands())
    return e.refuse();
  Mapped scores = computeScores();
  bool isOnline = outputs.size() == 3;
  AffineMap rows = scores.map;
  for (unsigned i = rows.getNumResults(); i-- > 0;)
    if (!outputs[0].map.isFunctionOfDim(rows.getDimPosition(i)))
      rows = rows.dropResult(i);
  Value zero = constant(0, sumType);
  Value lowest = arith::getIdentityValue(arith::AtomicRMWKind::maximumf,
                                         sumType, e, e.getLoc(),
                                         /*useOnlyFiniteValue=*/true);

  Mapped maximum =
      compute(scores, isOnline ? outputs[1] : createFilled(rows, lowest),
              [&](ValueRange x) { return arith::MaximumFOp::create(e, x); });
  // What was summed under the old maximum counts for less under the new one.
  auto start = [&](size_t output, AffineMap map) {
    if (!isOnline)
      return createFilled(map, zero);
    return compute({outputs[1], maximum}, outputs[output], [&](ValueRange x) {
      return arith::MulFOp::create(e, x[2], getWeight(x[0], x[1]));
    });
  };
  Mapped weights = compute({scores, maximum}, createEmpty(scores.map, sumType),
                           [&](ValueRange x) { return getWeight(x[0], x[1]); });
  Mapped sum = compute(weights, start(2, rows), [&](ValueRange x) {
    return arith::AddFOp::create(e, x[1], x[0]);
  });
  // The weights are rounded to the type of the values, as in IREE.
  if (Type narrow = getElementTypeOrSelf(value.tensor); narrow != sumType)
    weights = compute(weights, createEmpty(scores.map, narrow),
                      [](ValueRange x) { return x[0]; });
  Mapped total = addProduct(weights, value, start(0, outputs[0].map));

  Values results = {total.tensor, maximum.tensor, sum.tensor};
  if (!isOnline)
    results = {compute({total, sum}, outputs[0], [&](ValueRange x) {
                 return arith::DivFOp::create(e, x[0], x[1]);
               }).tensor};
  for (auto [result, output] :
       llvm::zip(results, e.op->getOperands().take_back(results.size())))
    result = e.storeLike(result, output);
  return e.finish(results);
}

void cg::addAttentionExpansions(Expansions &table) {
  for (StringRef name :
       {"iree_linalg_ext.attention", "iree_linalg_ext.online_attention"})
    table[name] = [](Expansion &e) { return Attention(e).expand(); };
}
