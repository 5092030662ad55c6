#include "TensorBuilder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace cg;

Type cg::getSignless(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  return integer ? IntegerType::get(type.getContext(), integer.getWidth())
                 : type;
}

Value TensorBuilder::createScalar(Type type, double value) {
  return arith::ConstantOp::create(
      *this, isa<FloatType>(type) ? TypedAttr(getFloatAttr(type, value))
                                  : getIntegerAttr(type, int64_t(value)));
}

Value TensorBuilder::createEmpty(Dims shape, Type element) {
  return tensor::EmptyOp::create(*this, shape, element);
}

Value TensorBuilder::createFilled(Dims shape, Value scalar) {
  return linalg::FillOp::create(*this, scalar,
                                createEmpty(shape, scalar.getType()))
      .getResult(0);
}

Value TensorBuilder::createGeneric(ValueRange inputs, Value init,
                                   ArrayRef<AffineMap> maps, Body body) {
  SmallVector<utils::IteratorType> iterators;
  for (unsigned loop = 0; loop < maps.back().getNumDims(); ++loop)
    iterators.push_back(maps.back().isFunctionOfDim(loop)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);
  auto buildBody = [&](OpBuilder &nested, Location, ValueRange arguments) {
    InsertionGuard guard(*this);
    setInsertionPointToEnd(nested.getInsertionBlock());
    linalg::YieldOp::create(*this, body(arguments));
  };
  return linalg::GenericOp::create(*this, init.getType(), inputs, init, maps,
                                   iterators, buildBody)
      .getResult(0);
}

Value TensorBuilder::createElementwise(ValueRange inputs, Dims shape,
                                       Type element, Body body) {
  SmallVector<AffineMap> maps;
  for (Value input : inputs) {
    SmallVector<AffineExpr> indices;
    size_t loop = shape.size() - getShape(input).size();
    for (int64_t extent : getShape(input)) {
      indices.push_back(extent == 1 && shape[loop] != 1
                            ? getAffineConstantExpr(0)
                            : getAffineDimExpr(loop));
      ++loop;
    }
    maps.push_back(getMap(shape.size(), indices));
  }
  maps.push_back(getMultiDimIdentityMap(shape.size()));
  return createGeneric(inputs, createEmpty(shape, element), maps, body);
}

Value TensorBuilder::createGather(Value source, Dims shape, AffineMap map) {
  if (map.isIdentity() && getShape(source) == shape)
    return source;
  return createGeneric(source, createEmpty(shape, getElementTypeOrSelf(source)),
                       {map, getMultiDimIdentityMap(shape.size())},
                       [](ValueRange elements) { return elements[0]; });
}

std::pair<SmallVector<Value>, Value>
TensorBuilder::applyChecked(AffineMap map, ValueRange indices, Dims shape) {
  SmallVector<Value> mapped;
  Value inside = arith::ConstantIntOp::create(*this, 1, 1);
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    mapped.push_back(
        createOrFold<affine::AffineApplyOp>(map.getSubMap(axis), indices));
    // As an unsigned number, a negative index is too large as well.
    inside = createOrFold<arith::AndIOp>(
        createOrFold<arith::CmpIOp>(
            arith::CmpIPredicate::ult, mapped.back(),
            arith::ConstantIndexOp::create(*this, extent)),
        inside);
  }
  return {mapped, inside};
}

Value TensorBuilder::createCheckedGather(Value source, Dims shape,
                                         AffineMap map) {
  Type element = getElementTypeOrSelf(source);
  return createElementwise({}, shape, element, [&](ValueRange) -> Value {
    SmallVector<Value> indices;
    for (size_t loop = 0; loop < shape.size(); ++loop)
      indices.push_back(linalg::IndexOp::create(*this, loop));
    auto [mapped, inside] = applyChecked(map, indices, getShape(source));
    for (Value &index : mapped)
      index = createOrFold<arith::SelectOp>(
          inside, index, arith::ConstantIndexOp::create(*this, 0));
    Value loaded = tensor::ExtractOp::create(*this, source, mapped);
    return createOrFold<arith::SelectOp>(inside, loaded,
                                         createScalar(element, 0));
  });
}

Value TensorBuilder::createTranspose(Value source, Dims permutation) {
  SmallVector<int64_t> shape = applyPermutation(getShape(source), permutation);
  auto moving = llvm::filter_to_vector(
      permutation, [&](int64_t axis) { return getShape(source)[axis] != 1; });
  if (llvm::is_sorted(moving))
    return createReshape(source, shape);
  return createGather(source, shape,
                      AffineMap::getPermutationMap(
                          invertPermutationVector(permutation), getContext()));
}

Value TensorBuilder::createReshape(Value source, Dims shape) {
  // Reshapes in a row are one.
  while (isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
      source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  auto from = cast<RankedTensorType>(source.getType());
  RankedTensorType to = from.clone(shape);
  if (from == to)
    return source;
  if (auto groups = getReassociationIndicesForReshape(from, to)) {
    if (from.getRank() > to.getRank())
      return tensor::CollapseShapeOp::create(*this, to, source, *groups);
    return tensor::ExpandShapeOp::create(*this, to, source, *groups);
  }
  auto getWhole = [](int64_t rank) {
    return SmallVector<ReassociationIndices>{
        llvm::to_vector<2>(llvm::seq(rank))};
  };
  Value flat =
      tensor::CollapseShapeOp::create(*this, source, getWhole(from.getRank()));
  return tensor::ExpandShapeOp::create(*this, to, flat, getWhole(to.getRank()));
}

Value TensorBuilder::convert(Value value, Type type, bool isUnsigned) {
  Type from = value.getType();
  // No single op converts between two floats of one width.
  if (from != type && isa<FloatType>(from) && isa<FloatType>(type) &&
      from.getIntOrFloatBitWidth() == type.getIntOrFloatBitWidth())
    value = arith::ExtFOp::create(*this, getF32Type(), value);
  return convertScalarToDtype(*this, getLoc(), value, type, isUnsigned);
}

Value TensorBuilder::saturate(Value real, Type type, bool isUnsigned) {
  using enum arith::CmpFPredicate;
  real = convert(real, getAccumulator(real.getType()));
  unsigned width = type.getIntOrFloatBitWidth();
  // Powers of two are exact in a float, which the largest integer may not be.
  double end = std::ldexp(1.0, width - !isUnsigned);
  auto is = [&](arith::CmpFPredicate predicate, double bound) -> Value {
    return arith::CmpFOp::create(*this, predicate, real,
                                 createScalar(real.getType(), bound));
  };
  Value isHigh = is(OGE, end);
  Value isLow = is(OLE, isUnsigned ? 0 : -end);
  Value isInside = arith::AndIOp::create(*this, is(OLT, end),
                                         is(OGT, isUnsigned ? 0 : -end));
  Value whole =
      convert(arith::SelectOp::create(*this, isInside, real,
                                      createScalar(real.getType(), 0)),
              type, isUnsigned);
  APInt largest =
      isUnsigned ? APInt::getMaxValue(width) : APInt::getSignedMaxValue(width);
  for (const auto &[isOutside, bound] :
       {std::pair(isHigh, largest), {isLow, ~largest}})
    whole = arith::SelectOp::create(
        *this, isOutside, arith::ConstantIntOp::create(*this, type, bound),
        whole);
  return whole;
}

Value TensorBuilder::add(Value a, Value b) {
  if (isa<FloatType>(a.getType()))
    return arith::AddFOp::create(*this, a, b);
  return arith::AddIOp::create(*this, a, b);
}

Value TensorBuilder::max(Value a, Value b, bool isUnsigned) {
  using enum arith::AtomicRMWKind;
  return arith::getReductionOp(isa<FloatType>(a.getType()) ? maximumf
                               : isUnsigned                ? maxu
                                                           : maxs,
                               *this, getLoc(), a, b);
}

Value TensorBuilder::min(Value a, Value b, bool isUnsigned) {
  using enum arith::AtomicRMWKind;
  return arith::getReductionOp(isa<FloatType>(a.getType()) ? minimumf
                               : isUnsigned                ? minu
                                                           : mins,
                               *this, getLoc(), a, b);
}

Type TensorBuilder::getAccumulator(Type element) {
  if (element.getIntOrFloatBitWidth() >= 32)
    return element;
  return isa<FloatType>(element) ? Type(getF32Type()) : getI32Type();
}

Value TensorBuilder::createContraction(Value lhs, Value rhs, Dims shape,
                                       Type element, ArrayRef<AffineMap> maps,
                                       std::array<bool, 2> isUnsigned) {
  Type wide = getAccumulator(element);
  Value sums = createGeneric(
      {lhs, rhs}, createFilled(shape, createScalar(wide, 0)), maps,
      [&](ValueRange x) {
        Value a = convert(x[0], wide, isUnsigned[0]),
              b = convert(x[1], wide, isUnsigned[1]);
        return add(x[2], isa<FloatType>(wide)
                             ? Value(arith::MulFOp::create(*this, a, b))
                             : arith::MulIOp::create(*this, a, b));
      });
  if (wide == element)
    return sums;
  return createElementwise(sums, shape, element, [&](ValueRange x) {
    return convert(x[0], element);
  });
}
