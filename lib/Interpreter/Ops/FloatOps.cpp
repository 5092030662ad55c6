// Float arithmetic, by IEEE 754. Fast-math flags matter only to shadows.

#include "Elementwise.h"
#include "Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;

namespace cg::interp {

static ScalarType getFirstOperandType(Operation *op) {
  return ScalarType::of(op->getOperand(0).getType());
}

/// In a shadow run, emits `compute(floats, estimates...)` on the first operands
/// of `op`, one for each of `Numbers`, and returns true.
template <size_t... Numbers, typename Compute>
static bool emitShadowed(Decoder &d, Operation *op, Compute compute,
                         unsigned result = 0) {
  if (!d.machine.options.shadowing)
    return false;
  emitShadowMap(
      d, d.reg(op->getResult(result)),
      [=, floats = ShadowArithmetic(d.machine, getFirstOperandType(op), op)](
          const auto &...slots) {
        return floats.write(compute(floats, floats.read(slots)...));
      },
      d.reg(op->getOperand(Numbers))...);
  return true;
}

static void emitFloatUnary(Decoder &d, Operation *op, double (*compute)(double),
                           unsigned result = 0) {
  ScalarType type = getFirstOperandType(op);
  emitMap(
      d, d.reg(op->getResult(result)), "",
      [=](uint64_t a) { return type.fromDouble(compute(type.toDouble(a))); },
      d.reg(op->getOperand(0)));
}

static OpTable::Handler
floatUnary(double (*compute)(double),
           FunctionKind kind = FunctionKind::Approximate, unsigned result = 0) {
  return [=](Decoder &d, Operation *op) {
    auto apply = [=](const ShadowArithmetic &floats, Estimate a) {
      return floats.apply(kind, a,
                          [=](const double *x) { return compute(*x); });
    };
    if (!emitShadowed<0>(d, op, apply, result))
      emitFloatUnary(d, op, compute, result);
  };
}

static OpTable::Handler changingSign(double (*compute)(double)) {
  return [=](Decoder &d, Operation *op) {
    if (!emitShadowed<0>(d, op, [=](const ShadowArithmetic &, Estimate a) {
          return Estimate{compute(a.value), a.variance, a.magnitude};
        }))
      emitFloatUnary(d, op, compute);
  };
}

/// `compute` takes the type and the bits of two operands.
template <typename Compute>
static OpTable::Handler floatBitsBinary(Compute compute) {
  return [=](Decoder &d, Operation *op) {
    ScalarType type = getFirstOperandType(op);
    emitMap(
        d, d.reg(op->getResult(0)), "",
        [=](uint64_t a, uint64_t b) { return compute(type, a, b); },
        d.reg(op->getOperand(0)), d.reg(op->getOperand(1)));
  };
}

/// `estimate` is `compute` for a shadow run.
template <typename Compute, typename ComputeShadow>
static OpTable::Handler floatBinary(Compute compute, ComputeShadow estimate) {
  return [=](Decoder &d, Operation *op) {
    if (!emitShadowed<0, 1>(d, op, estimate))
      floatBitsBinary([=](ScalarType type, uint64_t a, uint64_t b) {
        return type.fromDouble(compute(type.toDouble(a), type.toDouble(b)));
      })(d, op);
  };
}

static OpTable::Handler libmBinary(double (*compute)(double, double),
                                   FunctionKind kind) {
  return floatBinary(compute, [=](const ShadowArithmetic &floats, Estimate a,
                                  Estimate b) {
    // The sign of NaN is open, and `copysign` shows it.
    if (std::isnan(b.value) && !std::isnan(compute(1, NAN)) &&
        kind == FunctionKind::Step)
      b.variance = INFINITY;
    return floats.apply(kind, {a, b},
                        [=](const double *x) { return compute(x[0], x[1]); });
  });
}

static OpTable::Handler floatExtreme(CombiningKind kind) {
  return [=](Decoder &d, Operation *op) {
    if (!emitShadowed<0, 1>(d, op, [=](const auto &floats, auto a, auto b) {
          return combineShadows(floats, kind, a, b);
        }))
      floatBitsBinary([=](ScalarType type, uint64_t a, uint64_t b) {
        return combineBits(kind, type, a, b);
      })(d, op);
  };
}

template <typename Compute>
static void emitFloatTernary(Decoder &d, Operation *op, Compute compute) {
  emitMap(d, d.reg(op->getResult(0)), "", compute, d.reg(op->getOperand(0)),
          d.reg(op->getOperand(1)), d.reg(op->getOperand(2)));
}

static void decodeFma(Decoder &d, Operation *op) {
  if (emitShadowed<0, 1, 2>(d, op,
                            [](const auto &floats, auto a, auto b, auto c) {
                              return floats.add(floats.multiply(a, b), c);
                            }))
    return;
  ScalarType type = getFirstOperandType(op);
  emitFloatTernary(d, op, [=](uint64_t a, uint64_t b, uint64_t c) {
    return type.fuseMultiplyAdd(a, b, c);
  });
}

static void decodeClamp(Decoder &d, math::ClampFOp op) {
  if (emitShadowed<0, 1, 2>(
          d, op, [](const auto &floats, auto value, auto low, auto high) {
            return combineShadows(
                floats, CombiningKind::MAXIMUMF, low,
                combineShadows(floats, CombiningKind::MINIMUMF, value, high));
          }))
    return;
  ScalarType type = getFirstOperandType(op);
  emitFloatTernary(d, op, [=](uint64_t value, uint64_t low, uint64_t high) {
    return combineBits(CombiningKind::MAXIMUMF, type, low,
                       combineBits(CombiningKind::MINIMUMF, type, value, high));
  });
}

void emitComparison(Decoder &d, Operation *op, arith::CmpFPredicate predicate) {
  auto holds = [&](double a, double b) {
    return arith::applyCmpPredicate(predicate, APFloat(a), APFloat(b));
  };
  auto decide = [ifLess = holds(0, 1), ifEqual = holds(0, 0),
                 ifGreater = holds(1, 0),
                 ifNan = holds(NAN, 0)](std::partial_ordering order) {
    return order == 0  ? ifEqual
           : order < 0 ? ifLess
           : order > 0 ? ifGreater
                       : ifNan;
  };
  if (!d.machine.options.shadowing)
    return floatBitsBinary([=](ScalarType type, uint64_t a, uint64_t b) {
      return decide(type.toDouble(a) <=> type.toDouble(b));
    })(d, op);
  bool isAboutOrder = holds(0, 1) != holds(0, 0) || holds(1, 0) != holds(0, 0);
  emitShadowMap(
      d, d.reg(op->getResult(0)),
      [=, floats = ShadowArithmetic(d.machine, getFirstOperandType(op), op)](
          const Slot &a, const Slot &b) {
        Estimate x = floats.read(a), y = floats.read(b);
        bool isInDoubt = false;
        Slot result{decide(floats.compare(x, y, isInDoubt))};
        if (isInDoubt && (isAboutOrder || std::isinf(x.variance + y.variance)))
          markDoubtful(result);
        return result;
      },
      d.reg(op->getOperand(0)), d.reg(op->getOperand(1)));
}

static void decodeCmpF(Decoder &d, arith::CmpFOp op) {
  emitComparison(d, op, op.getPredicate());
}

static void decodeFPowI(Decoder &d, Operation *op) {
  auto exponent = ScalarType::of(op->getOperand(1).getType());
  if (!d.machine.options.shadowing)
    return floatBitsBinary([=](ScalarType type, uint64_t a, uint64_t b) {
      return type.fromDouble(std::pow(type.toDouble(a), exponent.toSigned(b)));
    })(d, op);
  emitShadowMap(
      d, d.reg(op->getResult(0)),
      [=, floats = ShadowArithmetic(d.machine, getFirstOperandType(op), op)](
          const Slot &a, const Slot &b) {
        Estimate base = floats.read(a);
        if (b.tag == doubtfulTag)
          base.variance = INFINITY;
        return floats.write(
            floats.apply(FunctionKind::Approximate, base, [&](const double *x) {
              return std::pow(*x, exponent.toSigned(b.bits));
            }));
      },
      d.reg(op->getOperand(0)), d.reg(op->getOperand(1)));
}

static void decodeSincos(Decoder &d, math::SincosOp op) {
  floatUnary(std::sin, FunctionKind::Bounded, 0)(d, op);
  floatUnary(std::cos, FunctionKind::Bounded, 1)(d, op);
}

/// `test` takes a magnitude, and the least that is normal.
static OpTable::Handler classifying(bool (*test)(double, double)) {
  return [=](Decoder &d, Operation *op) {
    ScalarType type = getFirstOperandType(op);
    auto format = cast<FloatType>(getElementTypeOrSelf(op->getOperand(0)));
    double leastNormal =
        APFloat::getSmallestNormalized(format.getFloatSemantics())
            .convertToDouble();
    if (d.machine.options.shadowing)
      return emitShadowMap(
          d, d.reg(op->getResult(0)),
          [=, floats = ShadowArithmetic(d.machine, type, op)](const Slot &a) {
            Estimate x = floats.read(a);
            Slot result{test(std::abs(x.value), leastNormal)};
            if (std::isinf(x.variance))
              markDoubtful(result);
            return result;
          },
          d.reg(op->getOperand(0)));
    emitMap(
        d, d.reg(op->getResult(0)), "",
        [=](uint64_t a) {
          return test(std::abs(type.toDouble(a)), leastNormal);
        },
        d.reg(op->getOperand(0)));
  };
}

static void addFloatMath(OpTable &table) {
  using enum FunctionKind;
  table.addAll<math::AbsFOp>(changingSign(std::fabs));
  table.addAll<math::AcosOp>(floatUnary(std::acos, Bounded));
  table.addAll<math::AcoshOp>(floatUnary(std::acosh, Bounded));
  table.addAll<math::AsinOp>(floatUnary(std::asin));
  table.addAll<math::AsinhOp>(floatUnary(std::asinh, Bounded));
  table.addAll<math::AtanOp>(floatUnary(std::atan));
  table.addAll<math::AtanhOp>(floatUnary(std::atanh, Bounded));
  table.addAll<math::CbrtOp>(floatUnary(std::cbrt));
  table.addAll<math::CeilOp>(floatUnary(std::ceil, Step));
  table.addAll<math::CosOp>(floatUnary(std::cos, Bounded));
  table.addAll<math::CoshOp>(floatUnary(std::cosh));
  table.addAll<math::ErfOp>(floatUnary(std::erf, Bounded));
  table.addAll<math::ErfcOp>(floatUnary(std::erfc));
  table.addAll<math::ExpOp>(floatUnary(std::exp));
  table.addAll<math::Exp2Op>(floatUnary(std::exp2));
  table.addAll<math::ExpM1Op>(floatUnary(std::expm1));
  table.addAll<math::FloorOp>(floatUnary(std::floor, Step));
  table.addAll<math::LogOp>(floatUnary(std::log));
  table.addAll<math::Log10Op>(floatUnary(std::log10));
  table.addAll<math::Log1pOp>(floatUnary(std::log1p));
  table.addAll<math::Log2Op>(floatUnary(std::log2));
  table.addAll<math::RoundOp>(floatUnary(std::round, Step));
  table.addAll<math::RoundEvenOp>(floatUnary(std::nearbyint, Step));
  table.addAll<math::RsqrtOp>(
      floatUnary([](double a) { return 1 / std::sqrt(a); }));
  table.addAll<math::SinOp>(floatUnary(std::sin, Bounded));
  table.addAll<math::SinhOp>(floatUnary(std::sinh, Bounded));
  table.addAll<math::SqrtOp>(floatUnary(std::sqrt, Rounded));
  table.addAll<math::TanOp>(floatUnary(std::tan));
  table.addAll<math::TanhOp>(floatUnary(std::tanh, Bounded));
  table.addAll<math::TruncOp>(floatUnary(std::trunc, Step));
  table.addAll<math::Atan2Op>(libmBinary(std::atan2, Approximate));
  table.addAll<math::CopySignOp>(libmBinary(std::copysign, Step));
  table.addAll<math::PowFOp>(libmBinary(std::pow, Approximate));
  table.addAll<math::IsNaNOp>(
      classifying([](double a, double) { return std::isnan(a); }));
  table.addAll<math::IsInfOp>(
      classifying([](double a, double) { return std::isinf(a); }));
  table.addAll<math::IsFiniteOp>(
      classifying([](double a, double) { return std::isfinite(a); }));
  table.addAll<math::IsNormalOp>(classifying(
      [](double a, double least) { return std::isfinite(a) && a >= least; }));
  table.addAll<math::FPowIOp>(decodeFPowI);
  table.add(decodeClamp, decodeSincos);
}

void addFloatOps(OpTable &table) {
  using enum CombiningKind;
  table.addAll<arith::AddFOp>(
      floatBinary(std::plus<>(), [](const auto &floats, auto a, auto b) {
        return floats.add(a, b);
      }));
  table.addAll<arith::SubFOp>(
      floatBinary(std::minus<>(), [](const auto &floats, auto a, auto b) {
        return floats.add(a, -b);
      }));
  table.addAll<arith::MulFOp>(
      floatBinary(std::multiplies<>(), [](const auto &floats, auto a, auto b) {
        return floats.multiply(a, b);
      }));
  table.addAll<arith::DivFOp>(
      floatBinary(std::divides<>(), [](const auto &floats, auto a, auto b) {
        return floats.divide(a, b);
      }));
  table.addAll<arith::RemFOp>(libmBinary(std::fmod, FunctionKind::Step));
  table.addAll<arith::NegFOp>(changingSign([](double a) { return -a; }));
  table.addAll<arith::MaximumFOp>(floatExtreme(MAXIMUMF));
  table.addAll<arith::MinimumFOp>(floatExtreme(MINIMUMF));
  table.addAll<arith::MaxNumFOp>(floatExtreme(MAXNUMF));
  table.addAll<arith::MinNumFOp>(floatExtreme(MINNUMF));
  table.addAll<math::FmaOp, vector::FMAOp>(decodeFma);
  table.addAll<nvgpu::RcpOp>(floatUnary([](double a) { return 1 / a; }));
  table.add(decodeCmpF);
  addFloatMath(table);
}

} // namespace cg::interp
