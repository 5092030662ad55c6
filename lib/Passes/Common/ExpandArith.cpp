#include "Passes.h"

#include "Passes/Distribute/Conversions.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Transforms/DialectConversion.h"

namespace cg {
#define GEN_PASS_DEF_EXPANDARITHPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Only the exponent of a scale counts, but upstream's expansion gets it with
/// an `arith.truncf`, which rounds.
static void dropFraction(OpOperand &scale) {
  Type type = scale.get().getType();
  if (getElementTypeOrSelf(type).getIntOrFloatBitWidth() < 16)
    return;
  Location loc = scale.getOwner()->getLoc();
  ImplicitLocOpBuilder builder(loc, scale.getOwner());
  Type real = withElement(type, builder.getF32Type()),
       word = withElement(type, builder.getI32Type());
  Value bits = arith::BitcastOp::create(
      builder, word, convertFloat(builder, scale.get(), builder.getF32Type()));
  bits = arith::AndIOp::create(
      builder, bits,
      createScalarOrSplatConstant(builder, loc, word, 0x7f800000));
  scale.set(arith::BitcastOp::create(builder, real, bits));
}

namespace {
struct ExpandArith final : cg::impl::ExpandArithPassBase<ExpandArith> {
  void runOnOperation() override {
    getOperation()->walk([](Operation *op) {
      if (isa<arith::ScalingExtFOp, arith::ScalingTruncFOp>(op))
        dropFraction(op->getOpOperand(1));
    });
    ConversionTarget target(getContext());
    target.addLegalDialect<arith::ArithDialect, vector::VectorDialect>();
    target.addIllegalOp<arith::CeilDivSIOp, arith::CeilDivUIOp,
                        arith::FloorDivSIOp, arith::MaxSIOp, arith::MaxUIOp,
                        arith::MinSIOp, arith::MinUIOp, arith::ScalingExtFOp,
                        arith::ScalingTruncFOp>();
    RewritePatternSet patterns(&getContext());
    arith::populateArithExpandOpsPatterns(patterns);
    if (failed(applyPartialConversion(getOperation(), target,
                                      std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace
