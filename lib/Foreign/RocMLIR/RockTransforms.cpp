// Reading and writing through a `#rock.transform_map`. Most only reorder and
// regroup dimensions, and become transposes and reshapes, which later steps can
// see through. The others go element by element.

#include "Rocmlir.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace cg;

namespace {
/// One side of a transform: with its axes in `order`, it has the same elements
/// in the same row-major order as the other side.
struct Arrangement {
  SmallVector<int64_t> order;
  Dims shape;

  int64_t linearize(Dims indices) const {
    return mlir::linearize(applyPermutation(indices, order),
                           computeStrides(applyPermutation(shape, order)));
  }
};

struct Regrouping {
  Arrangement view, source;
};
} // namespace

/// The map has the last word, so the steps count only if they agree with it, at
/// both ends of every axis.
static bool agreesWithMap(const Regrouping &regrouping, AffineMap map) {
  Dims shape = regrouping.view.shape;
  SmallVector<int64_t> probe(shape.size());
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    for (int64_t index : {int64_t(1), extent / 2, extent - 1}) {
      probe[axis] = std::min(index, extent - 1);
      if (regrouping.view.linearize(probe) !=
          regrouping.source.linearize(map.compose(probe)))
        return false;
    }
  }
  return true;
}

static std::optional<Regrouping> getRegrouping(const TransformMap &transform) {
  Regrouping result{{{}, transform.viewShape}, {{}, transform.sourceShape}};
  // In the source's order, which leaves at most one side to transpose in common
  // cases.
  SmallVector<TransformStep, 2> steps;
  for (const TransformStep &step : transform.steps) {
    if (step.kind != "PassThrough" ||
        step.viewDims.size() != step.sourceDims.size()) {
      steps.push_back(step);
      continue;
    }
    for (auto [view, source] : llvm::zip(step.viewDims, step.sourceDims))
      steps.push_back({step.kind, {}, {}, {}, {view}, {source}});
  }
  llvm::sort(steps, [](const auto &a, const auto &b) {
    return std::tie(a.sourceDims, a.viewDims) <
           std::tie(b.sourceDims, b.viewDims);
  });
  auto take = [](Arrangement &side, Dims dims) {
    int64_t elements = 1;
    for (int64_t axis : dims) {
      side.order.push_back(axis);
      elements *= uint64_t(axis) < side.shape.size() ? side.shape[axis] : 0;
    }
    return elements;
  };
  for (const TransformStep &step : steps)
    if (step.kind == "Embed" || take(result.view, step.viewDims) !=
                                    take(result.source, step.sourceDims))
      return std::nullopt;
  for (const Arrangement &side : {result.view, result.source})
    if (side.order.size() != side.shape.size() ||
        !isPermutationVector(side.order))
      return std::nullopt;
  return agreesWithMap(result, transform.map) ? std::optional(result)
                                              : std::nullopt;
}

static Value rearrange(TensorBuilder &builder, Value tensor,
                       const Arrangement &from, const Arrangement &to) {
  tensor = builder.createTranspose(tensor, from.order);
  tensor = builder.createReshape(tensor, applyPermutation(to.shape, to.order));
  return builder.createTranspose(tensor, invertPermutationVector(to.order));
}

/// Whether `map` takes whole axes as they are, or the only index of a unit one.
static bool isBroadcast(const TransformMap &transform) {
  return llvm::all_of_zip(
      transform.map.getResults(), transform.sourceShape,
      [&](AffineExpr index, int64_t extent) {
        auto dim = dyn_cast<AffineDimExpr>(index);
        return dim ? transform.viewShape[dim.getPosition()] == extent
                   : index == 0 && extent == 1;
      });
}

Value cg::readThrough(TensorBuilder &builder, const TransformMap &transform,
                      Value source) {
  if (std::optional<Regrouping> regrouping = getRegrouping(transform))
    return rearrange(builder, source, regrouping->source, regrouping->view);
  if (!isBroadcast(transform))
    return builder.createCheckedGather(source, transform.viewShape,
                                       transform.map);
  auto indices = llvm::filter_to_vector(transform.map.getResults(),
                                        llvm::IsaPred<AffineDimExpr>);
  AffineMap map = builder.getMap(transform.viewShape.size(), indices);
  return builder.createGather(
      builder.createReshape(
          source, applyPermutationMap(map, Dims(transform.viewShape))),
      transform.viewShape, map);
}

/// Writes the part of `view` that lies in `source`, if the map only shifts each
/// axis, as padding and slicing do. Otherwise returns null.
static Value writeShifted(TensorBuilder &builder, const TransformMap &transform,
                          Value view, Value source) {
  if (transform.viewShape.size() != transform.sourceShape.size())
    return nullptr;
  SmallVector<OpFoldResult> from, to, sizes;
  for (auto [axis, index] : llvm::enumerate(transform.map.getResults())) {
    auto shift = dyn_cast<AffineConstantExpr>(simplifyAffineExpr(
        index - builder.getAffineDimExpr(axis), transform.viewShape.size(), 0));
    if (!shift || !llvm::isInt<32>(shift.getValue()))
      return nullptr;
    int64_t skipped = std::max<int64_t>(-shift.getValue(), 0);
    int64_t start = std::max<int64_t>(shift.getValue(), 0);
    int64_t size = std::min(transform.viewShape[axis] - skipped,
                            transform.sourceShape[axis] - start);
    if (size <= 0)
      return source;
    from.push_back(builder.getIndexAttr(skipped));
    to.push_back(builder.getIndexAttr(start));
    sizes.push_back(builder.getIndexAttr(size));
  }
  SmallVector<OpFoldResult> ones(sizes.size(), builder.getIndexAttr(1));
  Value part = tensor::ExtractSliceOp::create(builder, view, from, sizes, ones);
  return tensor::InsertSliceOp::create(builder, part, source, to, sizes, ones);
}

Value cg::writeThrough(TensorBuilder &builder, const TransformMap &transform,
                       Value view, function_ref<Value()> getSource) {
  if (std::optional<Regrouping> regrouping = getRegrouping(transform))
    return rearrange(builder, view, regrouping->view, regrouping->source);

  Value source = getSource();
  if (Value written = writeShifted(builder, transform, view, source))
    return written;
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  SmallVector<Value> zeros(transform.viewShape.size(), constant(0)),
      ones(zeros.size(), constant(1));
  auto scatter = [&](OpBuilder &nested, Location loc, ValueRange indices,
                     ValueRange carried) {
    TensorBuilder inner(loc, nested);
    auto [mapped, inside] =
        inner.applyChecked(transform.map, indices, transform.sourceShape);
    auto guard = scf::IfOp::create(inner, source.getType(), inside,
                                   /*withElseRegion=*/true);
    inner.setInsertionPointToStart(guard.thenBlock());
    Value element = tensor::ExtractOp::create(inner, view, indices);
    scf::YieldOp::create(inner, ValueRange(tensor::InsertOp::create(
                                    inner, element, carried[0], mapped)));
    inner.setInsertionPointToStart(guard.elseBlock());
    scf::YieldOp::create(inner, carried);
    return scf::ValueVector(guard.getResults());
  };
  return scf::buildLoopNest(builder, builder.getLoc(), zeros,
                            llvm::map_to_vector(transform.viewShape, constant),
                            ones, source, scatter)
      .results.front();
}
