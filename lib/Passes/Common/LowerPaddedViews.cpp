#include "Passes.h"

#include "Analysis/Memory.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "mlir/Dialect/Affine/ViewLikeInterfaceUtils.h"

namespace cg {
#define GEN_PASS_DEF_LOWERPADDEDVIEWSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// Rewrites one load from a part of a padded view.
class PaddedLoad {
public:
  PaddedLoad(PaddedViewOp view, const Address &address)
      : view(view), load(address.buffer->getOwner()),
        builder(load->getLoc(), load), indices(OperandRange(address.indices)) {
    for (Value part = address.buffer->get(); part != view;
         part = part.getDefiningOp()->getOperand(0))
      if (auto subview = part.getDefiningOp<memref::SubViewOp>())
        leaveSubview(subview);
    leaveBorder();
  }

  void replace() {
    Type type = load->getResult(0).getType();
    auto row =
        VectorType::get(getAccessWidth(load), getElementTypeOrSelf(type));
    Value absent = arith::ConstantOp::create(builder, builder.getZeroAttr(row));
    Value count = arith::ConstantIndexOp::create(builder, row.getNumElements());
    auto masked = dyn_cast<vector::MaskedLoadOp>(load);
    // A mask that is a count stays one, which is what cp.async takes.
    bool isCount =
        masked && masked.getMask().getDefiningOp<vector::CreateMaskOp>();
    if (isCount)
      count = masked.getMask().getDefiningOp()->getOperand(0);
    count = arith::SelectOp::create(builder, inside, count,
                                    arith::ConstantIndexOp::create(builder, 0));
    Value mask = vector::CreateMaskOp::create(
        builder, row.clone(builder.getI1Type()), count);
    if (masked && !isCount)
      mask = arith::AndIOp::create(builder, mask, masked.getMask());
    if (masked && !matchPattern(masked.getPassThru(), m_PosZeroFloat()))
      absent = arith::SelectOp::create(builder, masked.getMask(), absent,
                                       masked.getPassThru());
    Value loaded = vector::MaskedLoadOp::create(builder, row, view.getSource(),
                                                indices, mask, absent);
    if (type != row)
      loaded = vector::ExtractOp::create(builder, loaded, 0);
    load->getResult(0).replaceAllUsesWith(loaded);
    load->erase();
  }

private:
  void leaveSubview(memref::SubViewOp subview) {
    IRRewriter rewriter(builder);
    SmallVector<Value> outer;
    affine::resolveIndicesIntoOpWithOffsetsAndStrides(
        rewriter, load->getLoc(), subview.getMixedOffsets(),
        subview.getMixedStrides(), findDroppedDims(subview), indices, outer);
    indices = std::move(outer);
  }

  void leaveBorder() {
    inside = arith::ConstantIntOp::create(builder, 1, /*width=*/1);
    for (auto [index, low, size, padded] : llvm::zip_equal(
             indices, view.getLow(), view.getSource().getType().getShape(),
             view.getType().getShape())) {
      if (size == padded)
        continue;
      index = applyAffine(builder, load->getLoc(),
                          builder.getAffineSymbolExpr(0) - low, index);
      // A negative index compares as a large one.
      inside = builder.createOrFold<arith::AndIOp>(
          arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, index,
                                arith::ConstantIndexOp::create(builder, size)),
          inside);
    }
  }

  PaddedViewOp view;
  Operation *load;
  ImplicitLocOpBuilder builder;
  SmallVector<Value> indices;
  Value inside;
};
} // namespace

/// Whether `op` loads one element, or some of one row of `view`.
static bool loadsWithinRow(Operation *op, PaddedViewOp view) {
  if (!isa<vector::LoadOp, vector::MaskedLoadOp>(op))
    return isa<memref::LoadOp>(op);
  return cast<VectorType>(op->getResult(0).getType()).getRank() == 1 &&
         (getAccessWidth(op) == 1 ||
          (view.getType().getShape().back() > 1 &&
           cast<MemRefType>(op->getOperand(0).getType())
               .isLastDimUnitStride()));
}

/// Rewrites the loads from `view` and from its parts, and erases them all.
static LogicalResult lowerView(PaddedViewOp view) {
  SmallVector<Operation *> parts = {view};
  for (size_t next = 0; next < parts.size(); ++next)
    for (OpOperand &use : llvm::make_early_inc_range(parts[next]->getUses())) {
      Operation *user = use.getOwner();
      if (isa<memref::SubViewOp, memref::CastOp>(user))
        parts.push_back(user);
      else if (loadsWithinRow(user, view))
        PaddedLoad(view, *getAddress(use)).replace();
      else
        return user->emitOpError(
            "uses a padded view, which only loads within a "
            "row may; skip cg-pad-on-load to do without one");
    }
  for (Operation *part : llvm::reverse(parts))
    part->erase();
  return success();
}

namespace {
struct LowerPaddedViews final
    : cg::impl::LowerPaddedViewsPassBase<LowerPaddedViews> {
  void runOnOperation() override {
    auto views = listOps<PaddedViewOp>(getOperation());
    for (PaddedViewOp view : llvm::reverse(views))
      if (failed(lowerView(view)))
        return signalPassFailure();
  }
};
} // namespace
