#include "GenericCleanups.h"

#include "Passes/Plan/Inits.h"
#include "Passes/Plan/Tiling.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;
using namespace cg;

/// The scalar that each element of `input` is; null if none is known.
static Value getUniformElement(OpBuilder &builder, Value input) {
  if (auto fill = input.getDefiningOp<linalg::FillOp>())
    return convertScalarToDtype(builder, fill.getLoc(), fill.value(),
                                getElementTypeOrSelf(input),
                                /*isUnsignedCast=*/false);
  Attribute constant;
  if (!matchPattern(input, m_Constant(&constant)))
    return nullptr;
  if (auto splat = dyn_cast<SplatElementsAttr>(constant);
      splat && isa<TensorType>(input.getType()))
    constant = splat.getSplatValue<Attribute>();
  if (!isa<IntegerAttr, FloatAttr>(constant))
    return nullptr;
  return arith::ConstantOp::materialize(
      builder, constant, getElementTypeOrSelf(input), input.getLoc());
}

static LogicalResult inlineUniformInputs(linalg::GenericOp op,
                                         PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics())
    return failure();
  bool changed = false;
  for (OpOperand *input : op.getDpsInputOperands()) {
    if (!op.payloadUsesValueFromOperand(input))
      continue;
    if (Value element = getUniformElement(rewriter, input->get())) {
      rewriter.replaceAllUsesWith(op.getMatchingBlockArgument(input), element);
      changed = true;
    }
  }
  return success(changed);
}

/// What a loop carries stays, since the result then takes its buffer.
static LogicalResult emptyIgnoredInits(linalg::GenericOp op,
                                       PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics())
    return failure();
  bool changed = false;
  for (OpOperand &init : op.getDpsInitsMutable()) {
    Value tensor = init.get();
    auto type = cast<RankedTensorType>(tensor.getType());
    bool isCarried =
        isa<BlockArgument>(tensor) &&
        isa<LoopLikeOpInterface>(tensor.getParentBlock()->getParentOp());
    if (isCarried || type.getEncoding() ||
        tensor.getDefiningOp<tensor::EmptyOp>() || !ignoresInit(op, &init))
      continue;
    // A size query would be moved up a chain of ops one at a time.
    SmallVector<Value> sizes;
    for (int64_t dim = 0; dim < type.getRank(); ++dim)
      if (type.isDynamicDim(dim))
        sizes.push_back(getValueOrCreateConstantIndexOp(
            rewriter, op.getLoc(),
            getTensorExtent(rewriter, op.getLoc(), tensor, dim)));
    Value empty = tensor::EmptyOp::create(rewriter, op.getLoc(), type, sizes);
    rewriter.modifyOpInPlace(op, [&] { init.set(empty); });
    changed = true;
  }
  return success(changed);
}

void cg::addOperandCleanups(RewritePatternSet &patterns) {
  patterns.add(emptyIgnoredInits);
  linalg::populateEraseUnusedOperandsAndResultsPatterns(patterns);
}

void cg::addFillInlining(RewritePatternSet &patterns) {
  patterns.add(inlineUniformInputs);
}
