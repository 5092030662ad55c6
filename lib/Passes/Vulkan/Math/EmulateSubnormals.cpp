#include "Passes/Vulkan/Passes.h"

#include "Arithmetic.h"
#include "Dialect/Targets.h"
#include "GuardedRun.h"

namespace cg {
#define GEN_PASS_DEF_EMULATESUBNORMALSPASS
#include "Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Whether `value` is a constant beside which no subnormal counts.
static bool isLargeConstant(Value value) {
  APFloat constant(0.0);
  return matchPattern(value, m_ConstantFloat(&constant)) &&
         (!constant.isFinite() || ilogb(constant) >= -40);
}

/// Whether `value` is zero, or so large that no sum or product of such values
/// is subnormal.
static bool isCoarse(Value value) {
  Operation *source = value.getDefiningOp();
  return isLargeConstant(value) || matchPattern(value, m_AnyZeroFloat()) ||
         isa_and_nonnull<arith::SIToFPOp, arith::UIToFPOp>(source) ||
         (isa_and_nonnull<arith::ExtFOp>(source) &&
          source->getOperand(0).getType().isF16());
}

static bool hasFlag(Operation *op, arith::FastMathFlags flag) {
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  arith::FastMathFlagsAttr flags =
      flagged ? flagged.getFastMathFlagsAttr() : nullptr;
  return flags && bitEnumContainsAny(flags.getValue(), flag);
}

/// Whether the device may get `op` wrong by flushing a subnormal. A negation is
/// left alone: NVIDIA's driver keeps a subnormal there, but may flush it if the
/// sign is changed on bits.
static bool mayFlush(Operation *op, const Target &target) {
  if (!isa<arith::AddFOp, arith::CmpFOp, arith::ExtFOp, arith::MulFOp,
           arith::SubFOp, arith::TruncFOp, math::AbsFOp, math::FmaOp>(op) ||
      hasFlag(op, arith::FastMathFlags::afn) ||
      llvm::all_of(op->getOperands(), isCoarse))
    return false;
  Type type = op->getOperand(0).getType(), result = op->getResult(0).getType();
  if (!type.isF32() && !(type.isF64() && target.hasWideTypes))
    return false;
  // Only between f32 and f64 does a conversion keep anything of a subnormal.
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return (result.isF32() || result.isF64()) && target.hasWideTypes &&
           !(target.denormPreserveWidths & 32);
  if (target.denormPreserveWidths & int(type.getIntOrFloatBitWidth()))
    return false;
  // Any other is expanded to exact code.
  if (isa<math::FmaOp>(op))
    return hasFlag(op, arith::FastMathFlags::reassoc);
  return isa<arith::MulFOp>(op) ||
         llvm::none_of(op->getOperands(), isLargeConstant);
}

/// Two numbers under the least normal one compare as their bits do, if those
/// are read as an integer.
static Terms compare(arith::CmpFOp op, const Terms &x) {
  using enum arith::CmpFPredicate;
  if (x[0] == x[1] || llvm::is_contained({ORD, UNO}, op.getPredicate()))
    return {};
  FloatBits a(x[0]), b(x[1]);
  Term areTiny = (a.size | b.size) < a.format.getUnit();
  auto enlarge = [&](Term value, const FloatBits &parts) {
    return value.unless(
        areTiny,
        parts.giveSignTo(parts.size.convert<arith::SIToFPOp>(value.getType())));
  };
  Value lhs = enlarge(x[0], a), rhs = enlarge(x[1], b);
  ImplicitLocOpBuilder &builder = x[0].getBuilder();
  return {
      {builder, arith::CmpFOp::create(builder, op.getPredicate(), lhs, rhs)}};
}

static Term extend(Term x) {
  FloatBits a(x);
  Type wide = x.getBuilder().getF64Type();
  Term size = a.size.convert<arith::SIToFPOp>(wide) * 0x1p-149;
  FloatFormat format(wide);
  return x.convert<arith::ExtFOp>(wide).unless(
      a.size < a.format.getUnit(),
      format.fromBits(format.toBits(size) | (a.sign.resize(64) << 32)));
}

static Term truncate(Term x) {
  FloatBits a(x);
  FloatFormat format(x.getBuilder().getF32Type());
  Term size = (a.getAbsolute().atMost(0x1p-126) * 0x1p149)
                  .apply<math::RoundEvenOp>()
                  .convert<arith::FPToSIOp>(x.getBuilder().getI32Type());
  return x.convert<arith::TruncFOp>(format.type)
      .unless(a.getAbsolute() < 0x1p-126,
              format.fromBits(size | (a.sign >> 32).resize(32)));
}

static Terms computeOnBits(Operation *op, const Terms &x) {
  if (auto comparison = dyn_cast<arith::CmpFOp>(op))
    return compare(comparison, x);
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return {isa<arith::ExtFOp>(op) ? extend(x[0]) : truncate(x[0])};
  return {FloatBits(x[0]).getAbsolute()};
}

static void emulateIn(Block &block, const Target &target, RunScratch &scratch) {
  SetVector<Operation *> run;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    bool isAffected = mayFlush(&op, target);
    bool joins =
        isAffected &&
        isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, math::FmaOp>(op);
    auto isFromRun = [&](Value value) {
      return run.contains(value.getDefiningOp());
    };
    if (!run.empty() &&
        (joins ? run.size() == maxRunLength ||
                     op.getResultTypes() != run.front()->getResultTypes()
               : op.getNumRegions() != 0 || &op == &block.back() ||
                     llvm::any_of(op.getOperands(), isFromRun)))
      guardRun(run.takeVector(), scratch);
    if (joins)
      run.insert(&op);
    else if (isAffected)
      expandOp(&op, [&](const Terms &x) { return computeOnBits(&op, x); });
  }
}

namespace {
struct EmulateSubnormals final
    : cg::impl::EmulateSubnormalsPassBase<EmulateSubnormals> {
  using Base::Base;

  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    if (allowFlush)
      return markAllAnalysesPreserved();
    SmallVector<Block *> blocks;
    getOperation()->walk([&](Block *block) { blocks.push_back(block); });
    RunScratch scratch;
    for (Block *block : blocks)
      emulateIn(*block, *target, scratch);
  }
};
} // namespace
