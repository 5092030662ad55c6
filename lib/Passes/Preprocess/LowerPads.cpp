#include "Passes.h"

#include "Generics.h"
#include "Producers.h"

namespace cg {
#define GEN_PASS_DEF_LOWERPADSPASS
#include "Passes/Preprocess/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Padding may come between the parts of a dimension that `reshape` splits.
static bool splitsDimension(Operation *reshape) {
  auto expand = dyn_cast<tensor::ExpandShapeOp>(reshape);
  auto isSplit = [&](const ReassociationIndices &group) {
    return llvm::count_if(group, [&](int64_t dim) {
             return expand.getType().getDimSize(dim) != 1;
           }) > 1;
  };
  return expand && llvm::any_of(expand.getReassociationIndices(), isSplit);
}

/// Whether the kernel that computes the source of `pad` can write it into the
/// middle of the result.
static bool canPadInPlace(tensor::PadOp pad) {
  Value source = pad.getSource();
  for (; isReshape(source.getDefiningOp());
       source = source.getDefiningOp()->getOperand(0))
    if (!source.hasOneUse() || splitsDimension(source.getDefiningOp()))
      return false;
  return source.hasOneUse() && source.getDefiningOp<linalg::GenericOp>();
}

static Value getPaddingValue(OpBuilder &builder, tensor::PadOp pad,
                             ValueRange point) {
  Block &body = pad.getRegion().front();
  IRMapping mapping;
  mapping.map(body.getArguments(), point);
  for (Operation &op : body.without_terminator())
    builder.clone(op, mapping);
  return mapping.lookupOrDefault(body.getTerminator()->getOperand(0));
}

static Value fillAndInsert(OpBuilder &builder, tensor::PadOp pad, Value empty) {
  Location loc = pad.getLoc();
  Value padding = pad.getConstantPaddingValue();
  if (padding.getParentRegion() == &pad.getRegion())
    padding = builder.clone(*padding.getDefiningOp())->getResult(0);
  return tensor::InsertSliceOp::create(
      builder, loc, pad.getSource(),
      linalg::FillOp::create(builder, loc, padding, empty).getResult(0),
      pad.getMixedLowPad(),
      tensor::getMixedSizes(builder, loc, pad.getSource()),
      SmallVector<OpFoldResult>(pad.getType().getRank(),
                                builder.getIndexAttr(1)));
}

/// The element of `pad` at `point`.
static Value readPadded(OpBuilder &builder, tensor::PadOp pad,
                        ArrayRef<OpFoldResult> sourceSizes, ValueRange point) {
  Location loc = pad.getLoc();
  auto toValue = [&](OpFoldResult index) {
    return getValueOrCreateConstantIndexOp(builder, loc, index);
  };
  SmallVector<Value> indices;
  Value inside = arith::ConstantIntOp::create(builder, loc, 1, /*width=*/1);
  for (auto [index, low, high, size] : llvm::zip_equal(
           point, pad.getMixedLowPad(), pad.getMixedHighPad(), sourceSizes)) {
    indices.push_back(
        builder.createOrFold<arith::SubIOp>(loc, index, toValue(low)));
    if (isZeroInteger(low) && isZeroInteger(high))
      continue;
    // A negative index compares as a large one.
    inside = builder.createOrFold<arith::AndIOp>(
        loc,
        arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ult,
                              indices.back(), toValue(size)),
        inside);
  }
  auto read = [&](OpBuilder &then, Location) {
    Value element =
        tensor::ExtractOp::create(then, loc, pad.getSource(), indices);
    scf::YieldOp::create(then, loc, element);
  };
  auto fill = [&](OpBuilder &otherwise, Location) {
    scf::YieldOp::create(otherwise, loc,
                         getPaddingValue(otherwise, pad, point));
  };
  return scf::IfOp::create(builder, loc, inside, read, fill).getResult(0);
}

static Value gatherPadded(OpBuilder &builder, tensor::PadOp pad, Value empty) {
  SmallVector<OpFoldResult> sourceSizes =
      tensor::getMixedSizes(builder, pad.getLoc(), pad.getSource());
  return createTabulation(builder, pad.getLoc(), empty,
                          [&](OpBuilder &inside, ValueRange point) {
                            return readPadded(inside, pad, sourceSizes, point);
                          });
}

static void lowerPad(tensor::PadOp pad, int64_t maxGathered) {
  OpBuilder builder(pad);
  Location loc = pad.getLoc();
  bool isLarge = pad.getType().hasStaticShape() &&
                 pad.getType().getNumElements() > maxGathered;
  bool inPlace = pad.getConstantPaddingValue() &&
                 (!isTopLevel(pad) || isLarge || canPadInPlace(pad));
  ReifiedRankedShapedTypeDims shapes;
  if (failed(reifyResultShapes(builder, pad, shapes)))
    return;
  SmallVector<Value> dynamicSizes;
  for (auto [dim, size] : llvm::enumerate(shapes.front()))
    if (pad.getType().isDynamicDim(dim))
      dynamicSizes.push_back(
          getValueOrCreateConstantIndexOp(builder, loc, size));
  Value empty =
      tensor::EmptyOp::create(builder, loc, pad.getType(), dynamicSizes);
  pad.replaceAllUsesWith(inPlace ? fillAndInsert(builder, pad, empty)
                                 : gatherPadded(builder, pad, empty));
  pad.erase();
}

namespace {
struct LowerPads final : cg::impl::LowerPadsPassBase<LowerPads> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](tensor::PadOp pad) {
      if (!isPaddedOnLoad(pad))
        lowerPad(pad, maxGathered);
    });
  }
};
} // namespace
