#include "Passes.h"

#include "Generics.h"
#include "InputContractions.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Plan/Inits.h"
#include "Passes/Plan/LoopRoles.h"
#include "Passes/Plan/Reductions.h"
#include "Passes/Plan/Tiling.h"
#include "Producers.h"

namespace cg {
#define GEN_PASS_DEF_PADLINALGOPSPASS
#include "Passes/Preprocess/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// The loops of a matmul, and what each gains.
class Padding {
public:
  Padding(RewriterBase &rewriter, linalg::LinalgOp op, int64_t multiple)
      : rewriter(rewriter), op(op), extents(getLoopExtents(rewriter, op)),
        gains(extents.size(), rewriter.getIndexAttr(0)) {
    Contraction contraction = *matchContraction(op);
    AffineExpr extent = rewriter.getAffineSymbolExpr(0);
    for (unsigned loop : {contraction.m, contraction.n, contraction.k})
      gains[loop] = affine::makeComposedFoldedAffineApply(
          rewriter, op.getLoc(), extent.ceilDiv(multiple) * multiple - extent,
          {extents[loop]});
  }

  void apply() {
    if (llvm::all_of(gains, isZeroInteger))
      return;
    // A padded broadcast would take a buffer and a kernel.
    (void)detachBias(rewriter, op);
    SmallVector<Value> operands;
    for (OpOperand &operand : op->getOpOperands())
      operands.push_back(pad(operand));
    Operation *padded =
        clone(rewriter, op, operands.back().getType(), operands);

    OpOperand &init = op->getOpOperands().back();
    SmallVector<OpFoldResult> sizes =
        tensor::getMixedSizes(rewriter, op.getLoc(), init.get());
    rewriter.replaceOp(op, rewriter.createOrFold<tensor::ExtractSliceOp>(
                               op.getLoc(),
                               cast<RankedTensorType>(init.get().getType()),
                               padded->getResult(0), sizes));
  }

private:
  Value pad(OpOperand &operand) {
    Location loc = op.getLoc();
    Value tensor = operand.get();
    AffineMap map = op.getMatchingIndexingMap(&operand);
    SmallVector<OpFoldResult> high =
        applyPermutationMap<OpFoldResult>(map, gains);
    if (llvm::all_of(high, isZeroInteger))
      return tensor;
    Type element = getElementTypeOrSelf(tensor);
    // What the result gains is dropped, so it can start from anything.
    if (op.isDpsInit(&operand) &&
        skipReshapes(tensor).getDefiningOp<linalg::FillOp>()) {
      AffineExpr size, gain;
      bindSymbols(op.getContext(), size, gain);
      SmallVector<OpFoldResult> sizes =
          applyPermutationMap<OpFoldResult>(map, extents);
      for (auto [total, more] : llvm::zip(sizes, high))
        total = affine::makeComposedFoldedAffineApply(
            rewriter, loc, size + gain, {total, more});
      return fillLike(rewriter, skipReshapes(tensor),
                      tensor::EmptyOp::create(rewriter, loc, sizes, element));
    }
    // Products of -0 and +0 change no sum, as those of +0 would one of -0.
    bool isNegative =
        operand.getOperandNumber() == 0 &&
        mayHoldNegativeZero(skipReshapes(op.getDpsInits().front()));
    Value zero = arith::ConstantOp::create(
        rewriter, loc,
        isNegative ? getNeutralValue(vector::CombiningKind::ADD, element)
                   : rewriter.getZeroAttr(element));
    return tensor::PadOp::create(
        rewriter, loc, Type(), tensor,
        SmallVector<OpFoldResult>(high.size(), rewriter.getIndexAttr(0)), high,
        zero);
  }

  RewriterBase &rewriter;
  linalg::LinalgOp op;
  SmallVector<OpFoldResult> extents, gains;
};

struct PadLinalgOps final : cg::impl::PadLinalgOpsPassBase<PadLinalgOps> {
  using Base::Base;

  void runOnOperation() override {
    constexpr int64_t maxPadSize = 1 << 16;
    if (padSize < 1 || padSize > maxPadSize) {
      emitError(getOperation()->getLoc())
          << "pad-size " << padSize.getValue() << " is not between 1 and "
          << maxPadSize;
      return signalPassFailure();
    }
    IRRewriter rewriter(&getContext());
    for (linalg::LinalgOp op :
         collectContractions(getOperation(), getArgument(), {"tosa.matmul"},
                             {"migraphx.dot", "rock.gemm"})) {
      if (!op.hasOnlyProjectedPermutations())
        continue;
      rewriter.setInsertionPoint(op);
      Padding(rewriter, op, padSize).apply();
    }
  }
};
} // namespace
