// Float arithmetic, by IEEE 754. Fast-math flags are ignored.

#include "cg/Interpreter/Ops/Elementwise.h"
#include "cg/Interpreter/Ops/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;

namespace cg::interp {

static ScalarType getFirstOperandType(Operation *op) {
  return ScalarType::of(op->getOperand(0).getType());
}

static OpTable::Handler floatUnary(double (*compute)(double),
                                   unsigned result = 0) {
  return [=](Decoder &d, Operation *op) {
    ScalarType type = getFirstOperandType(op);
    emitMap(
        d, d.reg(op->getResult(result)), "",
        [=](uint64_t a) { return type.fromDouble(compute(type.toDouble(a))); },
        d.reg(op->getOperand(0)));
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

template <typename Compute>
static OpTable::Handler floatBinary(Compute compute) {
  return floatBitsBinary([=](ScalarType type, uint64_t a, uint64_t b) {
    return type.fromDouble(compute(type.toDouble(a), type.toDouble(b)));
  });
}

static OpTable::Handler libmBinary(double (*compute)(double, double)) {
  return floatBinary(compute);
}

static OpTable::Handler floatExtreme(CombiningKind kind) {
  return floatBitsBinary([=](ScalarType type, uint64_t a, uint64_t b) {
    return combineBits(kind, type, a, b);
  });
}

template <typename Compute>
static void emitFloatTernary(Decoder &d, Operation *op, Compute compute) {
  emitMap(d, d.reg(op->getResult(0)), "", compute, d.reg(op->getOperand(0)),
          d.reg(op->getOperand(1)), d.reg(op->getOperand(2)));
}

static void decodeFma(Decoder &d, Operation *op) {
  ScalarType type = getFirstOperandType(op);
  emitFloatTernary(d, op, [=](uint64_t a, uint64_t b, uint64_t c) {
    return type.fuseMultiplyAdd(a, b, c);
  });
}

static void decodeClamp(Decoder &d, math::ClampFOp op) {
  ScalarType type = getFirstOperandType(op);
  emitFloatTernary(d, op, [=](uint64_t value, uint64_t low, uint64_t high) {
    return combineBits(CombiningKind::MAXIMUMF, type, low,
                       combineBits(CombiningKind::MINIMUMF, type, value, high));
  });
}

static void decodeCmpF(Decoder &d, arith::CmpFOp op) {
  auto holds = [&](double a, double b) {
    return arith::applyCmpPredicate(op.getPredicate(), APFloat(a), APFloat(b));
  };
  floatBitsBinary(
      [ifLess = holds(0, 1), ifEqual = holds(0, 0), ifGreater = holds(1, 0),
       ifNan = holds(NAN, 0)](ScalarType type, uint64_t a, uint64_t b) {
        double x = type.toDouble(a);
        double y = type.toDouble(b);
        if (std::isunordered(x, y))
          return ifNan;
        return x == y ? ifEqual : (x < y ? ifLess : ifGreater);
      })(d, op);
}

static void decodeFPowI(Decoder &d, math::FPowIOp op) {
  floatBitsBinary([exponent = ScalarType::of(op.getRhs().getType())](
                      ScalarType type, uint64_t a, uint64_t b) {
    return type.fromDouble(std::pow(type.toDouble(a), exponent.toSigned(b)));
  })(d, op);
}

static void decodeSincos(Decoder &d, math::SincosOp op) {
  floatUnary(std::sin, 0)(d, op);
  floatUnary(std::cos, 1)(d, op);
}

/// `test` takes a magnitude, and the least that is normal.
static OpTable::Handler classifying(bool (*test)(double, double)) {
  return [=](Decoder &d, Operation *op) {
    ScalarType type = getFirstOperandType(op);
    auto format = cast<FloatType>(getElementTypeOrSelf(op->getOperand(0)));
    double leastNormal =
        APFloat::getSmallestNormalized(format.getFloatSemantics())
            .convertToDouble();
    emitMap(
        d, d.reg(op->getResult(0)), "",
        [=](uint64_t a) {
          return test(std::abs(type.toDouble(a)), leastNormal);
        },
        d.reg(op->getOperand(0)));
  };
}

static void addFloatMath(OpTable &table) {
  table.addAll<math::AbsFOp>(floatUnary(std::fabs));
  table.addAll<math::AcosOp>(floatUnary(std::acos));
  table.addAll<math::AcoshOp>(floatUnary(std::acosh));
  table.addAll<math::AsinOp>(floatUnary(std::asin));
  table.addAll<math::AsinhOp>(floatUnary(std::asinh));
  table.addAll<math::AtanOp>(floatUnary(std::atan));
  table.addAll<math::AtanhOp>(floatUnary(std::atanh));
  table.addAll<math::CbrtOp>(floatUnary(std::cbrt));
  table.addAll<math::CeilOp>(floatUnary(std::ceil));
  table.addAll<math::CosOp>(floatUnary(std::cos));
  table.addAll<math::CoshOp>(floatUnary(std::cosh));
  table.addAll<math::ErfOp>(floatUnary(std::erf));
  table.addAll<math::ErfcOp>(floatUnary(std::erfc));
  table.addAll<math::ExpOp>(floatUnary(std::exp));
  table.addAll<math::Exp2Op>(floatUnary(std::exp2));
  table.addAll<math::ExpM1Op>(floatUnary(std::expm1));
  table.addAll<math::FloorOp>(floatUnary(std::floor));
  table.addAll<math::LogOp>(floatUnary(std::log));
  table.addAll<math::Log10Op>(floatUnary(std::log10));
  table.addAll<math::Log1pOp>(floatUnary(std::log1p));
  table.addAll<math::Log2Op>(floatUnary(std::log2));
  table.addAll<math::RoundOp>(floatUnary(std::round));
  table.addAll<math::RoundEvenOp>(floatUnary(std::nearbyint));
  table.addAll<math::RsqrtOp>(
      floatUnary([](double a) { return 1 / std::sqrt(a); }));
  table.addAll<math::SinOp>(floatUnary(std::sin));
  table.addAll<math::SinhOp>(floatUnary(std::sinh));
  table.addAll<math::SqrtOp>(floatUnary(std::sqrt));
  table.addAll<math::TanOp>(floatUnary(std::tan));
  table.addAll<math::TanhOp>(floatUnary(std::tanh));
  table.addAll<math::TruncOp>(floatUnary(std::trunc));
  table.addAll<math::Atan2Op>(libmBinary(std::atan2));
  table.addAll<math::CopySignOp>(libmBinary(std::copysign));
  table.addAll<math::PowFOp>(libmBinary(std::pow));
  table.addAll<math::IsNaNOp>(
      classifying([](double a, double) { return std::isnan(a); }));
  table.addAll<math::IsInfOp>(
      classifying([](double a, double) { return std::isinf(a); }));
  table.addAll<math::IsFiniteOp>(
      classifying([](double a, double) { return std::isfinite(a); }));
  table.addAll<math::IsNormalOp>(classifying(
      [](double a, double least) { return std::isfinite(a) && a >= least; }));
  table.add(decodeClamp);
  table.add(decodeFPowI);
  table.add(decodeSincos);
}

void addFloatOps(OpTable &table) {
  using enum CombiningKind;
  table.addAll<arith::AddFOp>(floatBinary(std::plus<>()));
  table.addAll<arith::SubFOp>(floatBinary(std::minus<>()));
  table.addAll<arith::MulFOp>(floatBinary(std::multiplies<>()));
  table.addAll<arith::DivFOp>(floatBinary(std::divides<>()));
  table.addAll<arith::RemFOp>(libmBinary(std::fmod));
  table.addAll<arith::NegFOp>(floatUnary([](double a) { return -a; }));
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
