// The ops of migraphx that move data or sum over it.

#include "Rocmlir.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace cg;

namespace {
/// Each method returns null if the attributes and types do not fit together.
struct ShapedOp {
  TensorBuilder &b;
  Operation *op;
  ValueRange operands;
  Dims shape;
  Type element;

  Value literal() const;
  Value reshape() const;
  Value transpose() const;
  Value broadcast() const;
  Value multibroadcast() const;
  Value slice() const;
  Value dot() const;
  Value convolution() const;
  Value reduce() const;
  Value softmax() const;

  Dims getInputShape() const { return getShape(operands[0]); }
  SmallVector<int64_t> getList(StringRef name) const {
    return getIntegerList(op->getAttr(name)).value_or(SmallVector<int64_t>());
  }
  bool isUnsigned(size_t operand) const {
    return getLogicalType(op->getOperand(operand).getType())
        .getElementType()
        .isUnsignedInteger();
  }
  AffineExpr loop(size_t number) const { return b.getAffineDimExpr(number); }
  /// Makes negative axes count from the end. Fails if one is out of range.
  bool normalize(MutableArrayRef<int64_t> axes) const;
  /// Puts the axes of the input at `positions` of the result.
  Value spread(Dims positions) const;
  /// Combines the elements of `input` along `axes`, which the result lacks.
  Value fold(Value input, Dims axes, Value neutral,
             TensorBuilder::Body body) const;
  AffineMap dropAxes(Dims axes) const;
  Value getLowest(Type type) const;
};
} // namespace

bool ShapedOp::normalize(MutableArrayRef<int64_t> axes) const {
  int64_t rank = getInputShape().size();
  return llvm::all_of(axes, [&](int64_t &axis) {
    axis += axis < 0 ? rank : 0;
    return axis >= 0 && axis < rank;
  });
}

Value ShapedOp::literal() const {
  auto value = op->getAttrOfType<ElementsAttr>("value");
  if (auto dense = dyn_cast<DenseElementsAttr>(value)) {
    if (getSignless(dense.getElementType()) != element)
      return {};
    dense = dense.bitcast(element);
    value = dense.isSplat()
                ? dense.resizeSplat(RankedTensorType::get(shape, element))
                : dense;
  }
  if (value.getShapedType().getElementType() != element ||
      value.getNumElements() != llvm::product_of(shape))
    return {};
  return b.createReshape(arith::ConstantOp::create(b, value), shape);
}

Value ShapedOp::reshape() const {
  if (llvm::product_of(getInputShape()) != llvm::product_of(shape))
    return {};
  return b.createReshape(operands[0], shape);
}

Value ShapedOp::transpose() const {
  SmallVector<int64_t> permutation = getList("permutation");
  if (permutation.size() != getInputShape().size() || !normalize(permutation) ||
      !isPermutationVector(permutation))
    return {};
  return b.createTranspose(operands[0], permutation);
}

Value ShapedOp::spread(Dims positions) const {
  SmallVector<AffineExpr> indices;
  SmallVector<int64_t> kept;
  for (auto [extent, position] : llvm::zip(getInputShape(), positions)) {
    if (extent == 1)
      continue;
    if (uint64_t(position) >= shape.size() || shape[position] != extent)
      return {};
    indices.push_back(loop(position));
    kept.push_back(extent);
  }
  if (llvm::product_of(kept) == llvm::product_of(shape))
    return reshape();
  return b.createGather(b.createReshape(operands[0], kept), shape,
                        b.getMap(shape.size(), indices));
}

Value ShapedOp::broadcast() const {
  int64_t axis = getIntegerAttr(op, "axis").value_or(0);
  return spread(
      llvm::to_vector(llvm::seq<int64_t>(axis, axis + getInputShape().size())));
}

/// Axes align at the end, unless the result's strides say otherwise.
Value ShapedOp::multibroadcast() const {
  int64_t rank = shape.size();
  auto positions =
      llvm::to_vector(llvm::seq<int64_t>(rank - getInputShape().size(), rank));
  auto type = dyn_cast<MigraphxType>(op->getResult(0).getType());
  if (!type || positions.size() == shape.size())
    return spread(positions);
  SmallVector<int64_t> moving;
  for (auto [axis, stride] : llvm::enumerate(type.getStrides()))
    if (stride != 0 && shape[axis] != 1)
      moving.push_back(axis);
  if (llvm::count(getInputShape(), 1) + moving.size() == positions.size()) {
    const int64_t *next = moving.begin();
    for (auto [extent, position] : llvm::zip(getInputShape(), positions))
      position = extent == 1 ? position : *next++;
  }
  return spread(positions);
}

Value ShapedOp::slice() const {
  SmallVector<int64_t> axes = getList("axes"), starts = getList("starts"),
                       ends = getList("ends");
  SmallVector<int64_t> offsets(getInputShape().size()), sizes(getInputShape());
  if (!normalize(axes) || axes.size() != starts.size() ||
      axes.size() != ends.size())
    return {};
  for (auto [axis, start, end] : llvm::zip(axes, starts, ends)) {
    auto place = [extent = sizes[axis]](int64_t index) {
      return std::clamp<int64_t>(index < 0 ? index + extent : index, 0, extent);
    };
    offsets[axis] = place(start);
    sizes[axis] = place(end) - place(start);
  }
  if (Dims(sizes) != shape)
    return {};
  SmallVector<OpFoldResult> ones(sizes.size(), b.getIndexAttr(1));
  return tensor::ExtractSliceOp::create(
      b, operands[0], getAsIndexOpFoldResult(b.getContext(), offsets),
      getAsIndexOpFoldResult(b.getContext(), sizes), ones);
}

/// An operand may lack batch dimensions, or have them as 1.
Value ShapedOp::dot() const {
  size_t rank = shape.size();
  std::array<Value, 2> inputs;
  SmallVector<AffineMap> maps;
  for (auto [side, operand] : llvm::enumerate(operands)) {
    Dims own = getShape(operand);
    if (own.size() < 2 || own.size() > rank)
      return {};
    SmallVector<AffineExpr> indices;
    SmallVector<int64_t> kept;
    for (auto [axis, extent] : llvm::enumerate(own.drop_back(2))) {
      size_t position = axis + rank - own.size();
      if (extent == 1 && shape[position] != 1)
        continue;
      indices.push_back(loop(position));
      kept.push_back(extent);
    }
    indices.append({side ? loop(rank) : loop(rank - 2),
                    side ? loop(rank - 1) : loop(rank)});
    llvm::append_range(kept, own.take_back(2));
    inputs[side] = b.createReshape(operand, kept);
    maps.push_back(b.getMap(rank + 1, indices));
  }
  maps.push_back(b.getMultiDimIdentityMap(rank + 1).dropResult(rank));
  return b.createContraction(inputs[0], inputs[1], shape, element, maps,
                             {isUnsigned(0), isUnsigned(1)});
}

/// The loops are N, the group if there are several, K, the output's positions,
/// C, and the filter's positions.
Value ShapedOp::convolution() const {
  SmallVector<int64_t> padding = getList("padding"),
                       strides = getList("stride"),
                       dilations = getList("dilation");
  int64_t groups = getIntegerAttr(op, "group").value_or(1);
  Value input = operands[0], filter = operands[1];
  size_t spatial = strides.size();
  if (padding.size() == spatial)
    llvm::append_range(padding, SmallVector<int64_t>(padding));
  if (!llvm::all_equal({spatial + 2, shape.size(), getShape(input).size(),
                        getShape(filter).size()}) ||
      padding.size() != 2 * spatial || dilations.size() != spatial ||
      groups < 1 || shape[1] % groups || getShape(filter)[0] != shape[1] ||
      getShape(filter)[1] * groups != getShape(input)[1])
    return {};
  for (size_t i = 0; i < spatial; ++i) {
    int64_t room = getShape(input)[i + 2] + padding[i] + padding[spatial + i] -
                   dilations[i] * (getShape(filter)[i + 2] - 1) - 1;
    if (strides[i] < 1 || room < 0 || room / strides[i] + 1 != shape[i + 2])
      return {};
  }

  if (llvm::any_of(padding, [](int64_t size) { return size != 0; })) {
    auto getSide = [&](Dims sizes) {
      SmallVector<OpFoldResult> side(2, b.getIndexAttr(0));
      llvm::append_range(side, getAsIndexOpFoldResult(b.getContext(), sizes));
      return side;
    };
    input = tensor::PadOp::create(
        b, Type(), input, getSide(Dims(padding).take_front(spatial)),
        getSide(Dims(padding).take_back(spatial)),
        b.createScalar(getElementTypeOrSelf(input), 0));
  }
  auto splitGroups = [&](Dims whole, size_t axis) {
    SmallVector<int64_t> split(whole);
    split[axis] /= groups;
    if (groups > 1)
      split.insert(split.begin() + axis, groups);
    return split;
  };
  size_t k = 1 + (groups > 1), c = k + 1 + spatial;
  SmallVector<AffineExpr> inputIndices = {loop(0)}, filterIndices;
  if (groups > 1) {
    inputIndices.push_back(loop(1));
    filterIndices.push_back(loop(1));
  }
  inputIndices.push_back(loop(c));
  filterIndices.append({loop(k), loop(c)});
  for (size_t i = 0; i < spatial; ++i) {
    inputIndices.push_back(loop(k + 1 + i) * strides[i] +
                           loop(c + 1 + i) * dilations[i]);
    filterIndices.push_back(loop(c + 1 + i));
  }
  size_t loops = c + 1 + spatial;
  Value result = b.createContraction(
      b.createReshape(input, splitGroups(getShape(input), 1)),
      b.createReshape(filter, splitGroups(getShape(filter), 0)),
      splitGroups(shape, 1), element,
      {b.getMap(loops, inputIndices), b.getMap(loops, filterIndices),
       b.getMultiDimIdentityMap(loops).getMajorSubMap(c)},
      {isUnsigned(0), isUnsigned(1)});
  return b.createReshape(result, shape);
}

AffineMap ShapedOp::dropAxes(Dims axes) const {
  return AffineMap::getFilteredIdentityMap(
      b.getContext(), getInputShape().size(), [&](AffineDimExpr axis) {
        return !llvm::is_contained(axes, axis.getPosition());
      });
}

Value ShapedOp::fold(Value input, Dims axes, Value neutral,
                     TensorBuilder::Body body) const {
  AffineMap kept = dropAxes(axes);
  return b.createGeneric(
      input,
      b.createFilled(applyPermutationMap(kept, getInputShape()), neutral),
      {b.getMultiDimIdentityMap(kept.getNumDims()), kept}, body);
}

Value ShapedOp::getLowest(Type type) const {
  using enum arith::AtomicRMWKind;
  return arith::getIdentityValue(isa<FloatType>(type) ? maximumf
                                 : isUnsigned(0)      ? maxu
                                                      : maxs,
                                 type, b, b.getLoc());
}

Value ShapedOp::reduce() const {
  SmallVector<int64_t> axes = getList("axes");
  if (!normalize(axes))
    return {};
  StringRef name = op->getName().getStringRef();
  bool isMax = name.ends_with("max");
  Type wide = b.getAccumulator(element);
  Value folded = fold(
      operands[0], axes, isMax ? getLowest(wide) : b.createScalar(wide, 0),
      [&](ValueRange x) {
        Value value = b.convert(x[0], wide, isUnsigned(0));
        return isMax ? b.max(x[1], value, isUnsigned(0)) : b.add(x[1], value);
      });
  int64_t remaining = llvm::product_of(getShape(folded));
  if (remaining != llvm::product_of(shape))
    return {};
  if (wide != element || name.ends_with("mean")) {
    folded = b.createElementwise(
        folded, getShape(folded), element, [&](ValueRange x) {
          if (!name.ends_with("mean"))
            return b.convert(x[0], element);
          Value count = b.createScalar(
              wide, double(llvm::product_of(getInputShape())) / remaining);
          if (isa<FloatType>(wide))
            return b.convert(arith::DivFOp::create(b, x[0], count), element);
          return b.convert(isUnsigned(0)
                               ? Value(arith::DivUIOp::create(b, x[0], count))
                               : arith::DivSIOp::create(b, x[0], count),
                           element);
        });
  }
  return b.createReshape(folded, shape);
}

Value ShapedOp::softmax() const {
  int64_t axis = getIntegerAttr(op, "axis").value_or(1);
  if (!normalize(axis) || !isa<FloatType>(element) || getInputShape() != shape)
    return {};
  Type wide = b.getAccumulator(element);
  Value input = operands[0];
  AffineMap whole = b.getMultiDimIdentityMap(shape.size()),
            row = dropAxes(axis);
  Value peaks = fold(input, axis, getLowest(wide), [&](ValueRange x) {
    return b.max(x[1], b.convert(x[0], wide));
  });
  auto exponential = [&](ValueRange x) -> Value {
    return math::ExpOp::create(
        b, arith::SubFOp::create(b, b.convert(x[0], wide), x[1]));
  };
  Value sums = b.createGeneric(
      {input, peaks}, b.createFilled(getShape(peaks), b.createScalar(wide, 0)),
      {whole, row, row},
      [&](ValueRange x) { return b.add(x[2], exponential(x)); });
  return b.createGeneric({input, peaks, sums}, b.createEmpty(shape, element),
                         {whole, row, row, whole}, [&](ValueRange x) {
                           return b.convert(
                               arith::DivFOp::create(b, exponential(x), x[2]),
                               element);
                         });
}

FailureOr<Value> cg::convertMigraphxOp(TensorBuilder &builder, Operation *op,
                                       ValueRange operands) {
  static const llvm::StringMap<std::pair<size_t, Value (ShapedOp::*)() const>>
      methods = {{"broadcast", {1, &ShapedOp::broadcast}},
                 {"convolution", {2, &ShapedOp::convolution}},
                 {"dot", {2, &ShapedOp::dot}},
                 {"literal", {0, &ShapedOp::literal}},
                 {"multibroadcast", {1, &ShapedOp::multibroadcast}},
                 {"quant_convolution", {2, &ShapedOp::convolution}},
                 {"quant_dot", {2, &ShapedOp::dot}},
                 {"reduce_max", {1, &ShapedOp::reduce}},
                 {"reduce_mean", {1, &ShapedOp::reduce}},
                 {"reduce_sum", {1, &ShapedOp::reduce}},
                 {"reshape", {1, &ShapedOp::reshape}},
                 {"slice", {1, &ShapedOp::slice}},
                 {"softmax", {1, &ShapedOp::softmax}},
                 {"transpose", {1, &ShapedOp::transpose}}};
  RankedTensorType type = getLogicalType(op->getResult(0).getType());
  auto holdsNumbers = [](Type shaped) {
    return shaped && getElementTypeOrSelf(shaped).isIntOrFloat();
  };
  if (!holdsNumbers(type) || !llvm::all_of(operands.getTypes(), holdsNumbers))
    return emitError(op->getLoc())
           << "'" << op->getName() << "' needs tensors of integers or floats";
  auto method = methods.find(op->getName().stripDialect());
  if (method == methods.end())
    return convertMigraphxElementwise(builder, op, operands);

  type = type.clone(getSignless(type.getElementType()));
  auto [count, convert] = method->second;
  ShapedOp shaped{builder, op, operands, type.getShape(),
                  type.getElementType()};
  Value result = operands.size() == count ? (shaped.*convert)() : Value();
  if (!result || result.getType() != type)
    return emitError(op->getLoc()) << "the operands and attributes of '"
                                   << op->getName() << "' do not give " << type;
  return result;
}
