#include "cg/Passes/Preprocess/Passes.h"

#include "cg/Passes/Support/Kernels.h"
#include "cg/Passes/Support/LoopRoles.h"
#include "cg/Passes/Support/Producers.h"

namespace cg {
#define GEN_PASS_DEF_PADONLOADPASS
#include "cg/Passes/Preprocess/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// The pad that `image` is, or whose channels a split has cut into parts.
static tensor::PadOp findPad(Value image) {
  auto expand = image.getDefiningOp<tensor::ExpandShapeOp>();
  if (!expand)
    return image.getDefiningOp<tensor::PadOp>();
  for (const ReassociationIndices &group :
       llvm::drop_end(expand.getReassociationIndices()))
    if (group.size() != 1)
      return nullptr;
  return expand.getSrc().getDefiningOp<tensor::PadOp>();
}

/// A pad like `pad` for `image` alone, with its channels in the same parts.
static void padOnLoad(OpOperand &image, tensor::PadOp pad) {
  ImplicitLocOpBuilder builder(pad.getLoc(), image.getOwner());
  auto type = cast<RankedTensorType>(image.get().getType());
  Value source = pad.getSource();
  if (auto expand = image.get().getDefiningOp<tensor::ExpandShapeOp>()) {
    SmallVector<int64_t> shape(type.getShape());
    llvm::copy(pad.getSourceType().getShape().drop_back(), shape.begin());
    source = tensor::ExpandShapeOp::create(builder, type.clone(shape), source,
                                           expand.getReassociationIndices());
  }
  SmallVector<OpFoldResult> low = pad.getMixedLowPad(),
                            high = pad.getMixedHighPad();
  low.resize(type.getRank(), builder.getIndexAttr(0));
  high.resize(type.getRank(), builder.getIndexAttr(0));
  Value zero = arith::ConstantOp::create(
      builder, builder.getZeroAttr(type.getElementType()));
  auto own = tensor::PadOp::create(builder, type, source, low, high, zero);
  own->setAttr(CgDialect::onLoadAttrName, builder.getUnitAttr());
  image.set(own);
}

namespace {
struct PadOnLoad final : cg::impl::PadOnLoadPassBase<PadOnLoad> {
  using Base::Base;

  void runOnOperation() override {
    const Target *target = findTargetOf(getOperation());
    if (!target || !target->hasAsyncCopies)
      return;
    for (auto op : getOperation().getOps<linalg::GenericOp>()) {
      std::optional<Contraction> contraction =
          asRoot(op) && hasWindow(op) ? matchContraction(op) : std::nullopt;
      if (!contraction || !contraction->multipliesHalves())
        continue;
      for (OpOperand *image : {contraction->lhs, contraction->rhs}) {
        tensor::PadOp pad = findPad(image->get());
        if (pad && hasZeroBorder(pad) && !isPaddedOnLoad(pad) &&
            isInnermostFor(op, image, contraction->k) &&
            op.getShape(image).back() >= minChannels)
          padOnLoad(*image, pad);
      }
    }
    eraseDeadOps(getOperation());
  }
};
} // namespace
