#include "Passes/Vulkan/Passes.h"

#include "Arithmetic.h"
#include "Dialect/Targets.h"
#include "Functions.h"

namespace cg {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
using Expansion = Terms (*)(const Terms &operands);

struct MathRule {
  Expansion expand = nullptr;
  /// Any of these flags leaves the op to GLSL's instruction.
  arith::FastMathFlags relaxedBy = arith::FastMathFlags::none;
};
} // namespace

template <Term (*Function)(Term)>
static Terms unary(const Terms &x) {
  return {Function(x[0])};
}

template <Term (*Function)(Term, Term)>
static Terms binary(const Terms &x) {
  return {Function(x[0], x[1])};
}

static Terms expandFma(const Terms &x) { return {ieee::fma(x[0], x[1], x[2])}; }

static Terms expandIsFinite(const Terms &x) {
  return {FloatBits(x[0]).isFinite()};
}

static Terms expandSincos(const Terms &x) {
  return {libm::sin(x[0]), libm::cos(x[0])};
}

static MathRule findRule(Operation *op) {
  using enum arith::FastMathFlags;
  static const llvm::StringMap<MathRule> rules = {
      {"arith.divf", {binary<ieee::divide>, afn | arcp}},
      {"arith.maximumf", {binary<ieee::maximum>}},
      {"arith.maxnumf", {binary<ieee::maximumNumber>}},
      {"arith.minimumf", {binary<ieee::minimum>}},
      {"arith.minnumf", {binary<ieee::minimumNumber>}},
      {"arith.remf", {binary<ieee::remainder>}},
      {"math.acos", {unary<libm::acos>}},
      {"math.acosh", {unary<libm::acosh>}},
      {"math.asin", {unary<libm::asin>}},
      {"math.asinh", {unary<libm::asinh>}},
      {"math.atan", {unary<libm::atan>}},
      {"math.atan2", {binary<libm::atan2>}},
      {"math.atanh", {unary<libm::atanh>}},
      {"math.cbrt", {unary<libm::cbrt>}},
      {"math.ceil", {unary<ieee::ceil>}},
      {"math.cos", {unary<libm::cos>, afn}},
      {"math.cosh", {unary<libm::cosh>}},
      {"math.erf", {unary<libm::erf>}},
      {"math.erfc", {unary<libm::erfc>}},
      {"math.exp", {unary<libm::exp>, afn}},
      {"math.exp2", {unary<libm::exp2>}},
      {"math.expm1", {unary<libm::expm1>}},
      {"math.floor", {unary<ieee::floor>}},
      {"math.fma", {expandFma, afn | reassoc}},
      {"math.fpowi", {binary<libm::powi>}},
      {"math.isfinite", {expandIsFinite}},
      {"math.log", {unary<libm::log>, afn}},
      {"math.log10", {unary<libm::log10>}},
      {"math.log1p", {unary<libm::log1p>}},
      {"math.log2", {unary<libm::log2>}},
      {"math.powf", {binary<libm::pow>}},
      {"math.round", {unary<ieee::round>}},
      {"math.roundeven", {unary<ieee::roundEven>}},
      {"math.rsqrt", {unary<libm::rsqrt>, afn}},
      {"math.sin", {unary<libm::sin>, afn}},
      {"math.sincos", {expandSincos}},
      {"math.sinh", {unary<libm::sinh>}},
      {"math.sqrt", {unary<ieee::sqrt>, afn}},
      {"math.tan", {unary<libm::tan>, afn}},
      {"math.tanh", {unary<libm::tanh>}},
      {"math.trunc", {unary<ieee::trunc>}}};
  return rules.lookup(op->getName().getStringRef());
}

static bool isRelaxed(Operation *op, const MathRule &rule) {
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  arith::FastMathFlagsAttr flags =
      flagged ? flagged.getFastMathFlagsAttr() : nullptr;
  // GLSL has its transcendental functions only up to f32.
  bool hasInstruction =
      !op->getOperand(0).getType().isF64() ||
      isa<arith::DivFOp, math::FmaOp, math::RsqrtOp, math::SqrtOp>(op);
  return flags && hasInstruction &&
         bitEnumContainsAny(flags.getValue(), rule.relaxedBy);
}

static WalkResult expandMathOp(Operation *op, const Target &target) {
  MathRule rule = findRule(op);
  if (!rule.expand || isRelaxed(op, rule))
    return WalkResult::advance();
  Type type = op->getOperand(0).getType();
  bool isExpanded = type.isF32() || (type.isF64() && target.hasWideTypes) ||
                    ((type.isF16() || type.isBF16()) &&
                     isa<math::FmaOp, arith::MaximumFOp, arith::MaxNumFOp,
                         arith::MinimumFOp, arith::MinNumFOp>(op));
  if (!isExpanded)
    return emitError(op->getLoc()) << target.arch << " has no " << type
                                   << " for '" << op->getName() << "'";
  expandOp(op, rule.expand);
  return WalkResult::advance();
}

namespace {
struct ExpandMath final : cg::impl::ExpandMathPassBase<ExpandMath> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    auto expand = [&](Operation *op) { return expandMathOp(op, *target); };
    if (!target || getOperation()->walk(expand).wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
