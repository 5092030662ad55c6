#include "Passes.h"

#include "Passes/Kernel/Kernels.h"
#include "Passes/Plan/LoopRoles.h"
#include "Producers.h"

namespace cg {
#define GEN_PASS_DEF_PADONLOADPASS
#include "Passes/Preprocess/Passes.h.inc"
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
    for (auto op : getOperation().getOps<linalg::GenericOp>()) {
      std::optional<Contraction> contraction =
          asRoot(op) && hasWindow(op) ? matchContraction(op) : std::nullopt;
      if (!contraction)
        continue;
      for (OpOperand *image : {contraction->lhs, contraction->rhs}) {
        tensor::PadOp pad = findPad(image->get());
        if (!pad || isPaddedOnLoad(pad))
          continue;
        if (std::optional<StringRef> obstacle =
                findObstacle(*contraction, image, pad))
          remarkDeclined(op, getArgument(), "not padded on load: " + *obstacle,
                         "cg.padded_view");
        else
          padOnLoad(*image, pad);
      }
    }
    eraseDeadOps(getOperation());
  }

  std::optional<StringRef> findObstacle(const Contraction &contraction,
                                        OpOperand *image, tensor::PadOp pad) {
    auto op = cast<linalg::GenericOp>(image->getOwner());
    const Target *target = findTargetOf(op);
    if (!target || !target->hasAsyncCopies)
      return "the target's copies supply no zeros";
    if (!contraction.multipliesHalves())
      return "the image is not of f16 or bf16";
    if (!isInnermostFor(op, image, contraction.k))
      return "the channels do not come last";
    if (!hasZeroBorder(pad))
      return "the pad is not a static border of zeros that spares the channels";
    if (op.getShape(image).back() < minChannels)
      return "the image has fewer than min-channels channels";
    return std::nullopt;
  }
};
} // namespace
