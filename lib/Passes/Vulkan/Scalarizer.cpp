#include "Scalarizer.h"

#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace cg;

std::optional<SmallVector<Elements>> OpScalarizer::run() {
  if (isa<vector::ToElementsOp>(op))
    return llvm::map_to_vector(operands[0],
                               [](Value value) { return Elements{value}; });
  if (isa<vector::DeinterleaveOp>(op)) {
    SmallVector<Elements> halves(2);
    for (auto [position, element] : llvm::enumerate(operands[0]))
      halves[position % 2].push_back(element);
    return halves;
  }
  if (OpTrait::hasElementwiseMappableTraits(op))
    return mapElements();
  std::optional<Elements> result = create();
  if (!result)
    result = rearrange();
  if (!result)
    result = reduce();
  if (!result)
    result = access();
  if (!result)
    return std::nullopt;
  return SmallVector<Elements>(op->getNumResults(), *result);
}

ArrayRef<int64_t> OpScalarizer::shapeOf(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

int64_t OpScalarizer::flatten(Value vector, ArrayRef<int64_t> position) {
  int64_t index = 0;
  for (auto [dim, size] : llvm::enumerate(shapeOf(vector)))
    index = index * size + (dim < position.size() ? position[dim] : 0);
  return index;
}

const Elements &OpScalarizer::of(Value operand) const {
  return operands[llvm::find(op->getOperands(), operand) -
                  op->getOperands().begin()];
}

Value OpScalarizer::at(Value operand, ArrayRef<int64_t> position) const {
  return of(operand)[flatten(operand, position)];
}

Elements OpScalarizer::tabulate(ArrayRef<int64_t> shape, AtPosition compute) {
  SmallVector<int64_t> strides = computeStrides(shape);
  Elements elements;
  for (int64_t i = 0, count = llvm::product_of(shape); i < count; ++i)
    elements.push_back(
        compute(shape.empty() ? Position() : delinearize(i, strides)));
  return elements;
}

Elements OpScalarizer::tabulate(AtPosition compute) const {
  return tabulate(shapeOf(op->getResult(0)), compute);
}

Value OpScalarizer::index(int64_t value) {
  return arith::ConstantIndexOp::create(builder, value);
}

Value OpScalarizer::both(Value first, Value second) {
  return first && second ? arith::AndIOp::create(builder, first, second)
         : first         ? first
                         : second;
}

Value OpScalarizer::isBelow(Value first, Value second) {
  return builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, first,
                                             second);
}

SmallVector<Elements> OpScalarizer::mapElements() {
  SmallVector<Elements> results(op->getNumResults());
  for (int64_t i = 0; i < llvm::product_of(shapeOf(op->getResult(0))); ++i) {
    Elements scalars =
        llvm::map_to_vector<6>(operands, [&](const Elements &all) {
          return all[all.size() == 1 ? 0 : i];
        });
    // A contraction is free to round its products or not.
    Operation *copy =
        isa<vector::FMAOp>(op)
            ? math::FmaOp::create(builder, scalars[0], scalars[1], scalars[2],
                                  arith::FastMathFlags::reassoc)
            : builder.clone(*op);
    copy->setOperands(scalars);
    for (auto [all, result] : llvm::zip_equal(results, copy->getResults())) {
      result.setType(getElementTypeOrSelf(result));
      all.push_back(result);
    }
  }
  return results;
}

std::optional<Elements> OpScalarizer::create() {
  return Switch(op)
      .Case([&](arith::ConstantOp constant) -> std::optional<Elements> {
        auto values = dyn_cast<DenseElementsAttr>(constant.getValue());
        if (!values)
          return std::nullopt;
        DenseMap<Attribute, Value> made;
        return llvm::map_to_vector<6>(
            values.getValues<Attribute>(), [&](Attribute value) {
              Value &element = made[value];
              if (!element)
                element =
                    arith::ConstantOp::create(builder, cast<TypedAttr>(value));
              return element;
            });
      })
      .Case([&](ub::PoisonOp poison) {
        Value element = ub::PoisonOp::create(
            builder, getElementTypeOrSelf(poison.getType()));
        return tabulate([&](const Position &) { return element; });
      })
      .Case([&](vector::StepOp) {
        return tabulate([&](Position position) { return index(position[0]); });
      })
      .Case([&](vector::ConstantMaskOp mask) {
        return tabulate([&](Position position) {
          position.resize(mask.getMaskDimSizes().size());
          return arith::ConstantIntOp::create(
              builder,
              llvm::all_of_zip(position, mask.getMaskDimSizes(), std::less()),
              1);
        });
      })
      .Case([&](vector::CreateMaskOp) {
        return tabulate([&](Position position) {
          position.resize(operands.size());
          Value isSet;
          for (auto [coordinate, end] : llvm::zip_equal(position, operands))
            isSet = both(isSet, isBelow(index(coordinate), end[0]));
          return isSet;
        });
      })
      .Default(std::nullopt);
}

template <typename OpT>
void OpScalarizer::forEachOffset(OpT access, Value whole,
                                 function_ref<void(int64_t, Value)> visit) {
  SmallVector<OpFoldResult> position = access.getMixedPosition();
  if (std::optional<Position> known = getConstantIntValues(position)) {
    if (llvm::all_of_zip(*known, shapeOf(whole).take_front(known->size()),
                         std::less<uint64_t>()))
      visit(flatten(whole, *known), nullptr);
    return;
  }
  tabulate(
      shapeOf(whole).take_front(position.size()),
      [&](const Position &candidate) {
        Value matches;
        for (auto [wanted, coordinate] : llvm::zip_equal(position, candidate)) {
          Value value =
              getValueOrCreateConstantIndexOp(builder, op->getLoc(), wanted);
          matches = both(
              matches, builder.createOrFold<arith::CmpIOp>(
                           arith::CmpIPredicate::eq, value, index(coordinate)));
        }
        visit(flatten(whole, candidate), matches);
        return matches;
      });
}

void OpScalarizer::assign(Value &element, Value value, Value condition) {
  element = condition ? builder.createOrFold<arith::SelectOp>(condition, value,
                                                              element)
                      : value;
}

std::optional<Elements> OpScalarizer::rearrange() {
  auto integers = [](ArrayAttr list, size_t count) {
    Position values = extractFromIntegerArrayAttr<int64_t>(list);
    values.resize(count);
    return values;
  };
  return Switch(op)
      .Case([&](vector::ShapeCastOp) { return operands[0]; })
      .Case([&](vector::FromElementsOp) {
        return llvm::map_to_vector<6>(
            operands, [](const Elements &one) { return one[0]; });
      })
      .Case([&](vector::BroadcastOp broadcast) {
        ArrayRef<int64_t> shape = shapeOf(broadcast.getSource());
        return tabulate([&](const Position &position) {
          Position source(ArrayRef(position).take_back(shape.size()));
          for (auto [coordinate, size] : llvm::zip_equal(source, shape))
            coordinate %= size;
          return at(broadcast.getSource(), source);
        });
      })
      .Case([&](vector::TransposeOp transpose) {
        Position inverse = invertPermutationVector(transpose.getPermutation());
        return tabulate([&](const Position &position) {
          return at(transpose.getVector(), applyPermutation(position, inverse));
        });
      })
      .Case([&](vector::ExtractOp extract) {
        size_t count = llvm::product_of(shapeOf(extract));
        Elements result(ArrayRef(operands[0]).take_front(count));
        forEachOffset(extract, extract.getSource(),
                      [&](int64_t offset, Value condition) {
                        for (auto [i, element] : llvm::enumerate(result))
                          assign(element, operands[0][offset + i], condition);
                      });
        return result;
      })
      .Case([&](vector::InsertOp insert) {
        Elements result = operands[1];
        forEachOffset(insert, insert.getDest(),
                      [&](int64_t offset, Value condition) {
                        for (auto [i, element] : llvm::enumerate(operands[0]))
                          assign(result[offset + i], element, condition);
                      });
        return result;
      })
      .Case([&](vector::ExtractStridedSliceOp slice) {
        Position offsets = integers(slice.getOffsets(), shapeOf(slice).size());
        return tabulate([&](Position position) {
          for (auto [coordinate, offset] : llvm::zip_equal(position, offsets))
            coordinate += offset;
          return at(slice.getSource(), position);
        });
      })
      .Case([&](vector::InsertStridedSliceOp slice) {
        Elements result = operands[1];
        tabulate(shapeOf(slice.getValueToStore()), [&](const Position &source) {
          Position position =
              integers(slice.getOffsets(), shapeOf(slice).size());
          for (auto [coordinate, step] :
               llvm::zip(llvm::reverse(position), llvm::reverse(source)))
            coordinate += step;
          return result[flatten(slice, position)] =
                     at(slice.getValueToStore(), source);
        });
        return result;
      })
      .Case([&](vector::ShuffleOp shuffle) {
        Elements all = operands[0];
        all.append(operands[1]);
        size_t row = llvm::product_of(shapeOf(shuffle).drop_front());
        Elements result;
        for (int64_t choice : shuffle.getMask())
          llvm::append_range(
              result,
              ArrayRef(all).slice(std::max<int64_t>(choice, 0) * row, row));
        return result;
      })
      .Case([&](vector::InterleaveOp) {
        Elements result;
        for (auto [even, odd] : llvm::zip_equal(operands[0], operands[1]))
          result.append({even, odd});
        return result;
      })
      .Default(std::nullopt);
}

Value OpScalarizer::combine(vector::CombiningKind kind, Value value,
                            Value sum) {
  return sum ? vector::makeArithReduction(builder, op->getLoc(), kind, value,
                                          sum)
             : value;
}

Value OpScalarizer::multiply(Value lhs, Value rhs, Type type) {
  lhs = convertScalarToDtype(builder, op->getLoc(), lhs, type, false);
  rhs = convertScalarToDtype(builder, op->getLoc(), rhs, type, false);
  return combine(vector::CombiningKind::MUL, lhs, rhs);
}

std::optional<Elements> OpScalarizer::reduce() {
  return Switch(op)
      .Case([&](vector::ReductionOp reduction) {
        Value sum = reduction.getAcc();
        for (Value element : operands[0])
          sum = combine(reduction.getKind(), element, sum);
        return Elements{sum};
      })
      .Case([&](vector::MultiDimReductionOp reduction) {
        Elements sums = operands[1];
        tabulate(shapeOf(reduction.getSource()), [&](const Position &position) {
          Position kept;
          for (auto [dim, coordinate] : llvm::enumerate(position))
            if (!reduction.isReducedDim(dim))
              kept.push_back(coordinate);
          Value &sum = sums[flatten(reduction, kept)];
          return sum = combine(reduction.getKind(),
                               at(reduction.getSource(), position), sum);
        });
        return sums;
      })
      .Case([&](vector::OuterProductOp outer) {
        Type type = getElementTypeOrSelf(outer.getType());
        return tabulate([&](const Position &position) {
          Value product = multiply(
              operands[0][position[0]],
              at(outer.getRhs(), ArrayRef(position).drop_front()), type);
          return combine(outer.getKind(), product,
                         outer.getAcc() ? at(outer.getAcc(), position)
                                        : nullptr);
        });
      })
      .Case([&](vector::ContractionOp contraction) {
        Position bounds;
        contraction.getIterationBounds(bounds);
        SmallVector<AffineMap> maps = contraction.getIndexingMapsArray();
        Elements sums = operands[2];
        tabulate(bounds, [&](const Position &point) {
          Value &sum = sums[flatten(contraction, maps[2].compose(point))];
          Value product = multiply(
              at(contraction.getLhs(), maps[0].compose(point)),
              at(contraction.getRhs(), maps[1].compose(point)), sum.getType());
          return sum = combine(contraction.getKind(), product, sum);
        });
        return sums;
      })
      .Default(std::nullopt);
}
