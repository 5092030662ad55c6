#include "Passes/Vulkan/Passes.h"

#include "Dialect/Targets.h"
#include "Passes/Vulkan/Math/FloatBits.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"

namespace cg {
#define GEN_PASS_DEF_EXPANDSUBGROUPREDUCTIONSPASS
#include "Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;
using enum gpu::AllReduceOperation;

/// Reduces an i32 over the same lanes as `op`, which are adjacent.
static Term reduceWord(gpu::SubgroupReduceOp op, Term word,
                       gpu::AllReduceOperation kind) {
  return word.like(gpu::SubgroupReduceOp::create(word.getBuilder(), word, kind,
                                                 /*uniform=*/false,
                                                 op.getClusterSize())
                       .getResult());
}

/// Reduces integers that are ordered as the floats are, with each NaN at the
/// end that wins or at the one that loses.
static Term reduceToExtreme(gpu::SubgroupReduceOp op, Term value) {
  bool isMaximum = llvm::is_contained({MAXIMUMF, MAXNUMF}, op.getOp());
  bool prefersNan = llvm::is_contained({MAXIMUMF, MINIMUMF}, op.getOp());
  FloatBits parts(value);
  Term order = parts.getOrder().unless(
      parts.isNan(), isMaximum == prefersNan ? INT32_MAX : INT32_MIN);
  order = reduceWord(op, order, isMaximum ? MAXSI : MINSI);
  return parts.format.fromBits(
      order.unless(order < 0, ~order | llvm::minIntN(value.getWidth())));
}

/// Each lane takes the value of each active lane of its cluster in turn. That
/// suits any type and kind, and rounds as the type does.
static Term reduceInTurn(gpu::SubgroupReduceOp op, Term value) {
  ImplicitLocOpBuilder &builder = value.getBuilder();
  auto toWord = [&](Value index) {
    return Term(builder, index)
        .convert<arith::IndexCastOp>(builder.getI32Type());
  };
  Term own = toWord(gpu::LaneIdOp::create(builder, nullptr));
  Term lanes = toWord(gpu::SubgroupSizeOp::create(builder, nullptr));
  // The bits in which the lanes of a cluster differ.
  int64_t within =
      (int64_t{op.getClusterSize().value_or(0)} - 1) * op.getClusterStride();
  auto step = [&](const Terms &state) -> Terms {
    Term lane = state[0], isStarted = state[1], total = state[2];
    Term votes = own.like(
        gpu::SubgroupReduceOp::create(builder, own.equals(lane).resize(32), OR,
                                      /*uniform=*/false)
            .getResult());
    Term counts = votes.equals(1) & ((own ^ lane) & ~within).equals(0);
    Term theirs =
        value.like(gpu::SubgroupBroadcastOp::create(
                       builder, value, lane, gpu::BroadcastType::specific_lane)
                       .getResult());
    Value combined = vector::makeArithReduction(
        builder, op.getLoc(), gpu::convertReductionKind(op.getOp()), total,
        theirs);
    return {lane + 1, isStarted | counts,
            total.unless(counts, theirs.unless(isStarted, combined))};
  };
  return repeatWhile(
      {own.like(0), own.like(0).resize(1), value},
      [&](const Terms &state) { return state[0] < lanes; }, step)[2];
}

static Term reduceScalar(gpu::SubgroupReduceOp op, Term value) {
  Type type = value.getType();
  if (op.getClusterStride() != 1 || value.getWidth() > 32)
    return reduceInTurn(op, value);
  if (type.isInteger()) {
    bool isSigned = llvm::is_contained({MINSI, MAXSI}, op.getOp());
    return reduceWord(op, value.resize(32, isSigned), op.getOp())
        .resize(value.getWidth());
  }
  // Vulkan does not say what its own sums and products make of a NaN, a zero's
  // sign or a subnormal.
  return value.getWidth() >= 16 && !llvm::is_contained({ADD, MUL}, op.getOp())
             ? reduceToExtreme(op, value)
             : reduceInTurn(op, value);
}

static void expandReduction(gpu::SubgroupReduceOp op) {
  expandOp(op, [&](const Terms &x) -> Terms {
    if (!isa<VectorType>(op.getType()))
      return {reduceScalar(op, x[0])};
    ImplicitLocOpBuilder &builder = x[0].getBuilder();
    SmallVector<Value> elements =
        vector::ToElementsOp::create(builder, x[0]).getResults();
    for (Value &element : elements)
      element = reduceScalar(op, {builder, element});
    return {{builder,
             vector::FromElementsOp::create(builder, op.getType(), elements)}};
  });
}

namespace {
struct ExpandSubgroupReductions final
    : cg::impl::ExpandSubgroupReductionsPassBase<ExpandSubgroupReductions> {
  void runOnOperation() override {
    WalkResult result = getOperation()->walk([](gpu::SubgroupReduceOp op) {
      const Target *target = getTarget(op);
      if (!target)
        return WalkResult::interrupt();
      int64_t span =
          int64_t{op.getClusterSize().value_or(1)} * op.getClusterStride();
      if (target->subgroupSize && span > target->subgroupSize)
        return WalkResult(emitError(op.getLoc())
                          << "the clusters span " << span << " lanes, and "
                          << target->arch << " has " << target->subgroupSize);
      expandReduction(op);
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
