#include "ShadowArithmetic.h"

#include "ShadowPairs.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace cg::interp {

using Measure = Shadowing::Measure;

/// The relative error that an op of the shadow run itself is taken to have. It
/// leaves room for the errors of a long sum to add up.
constexpr double shadowUnit = 0x1p-40;
/// Its square is the variance of a zero whose sign is open.
constexpr double leastError = 1e-150;
constexpr double unitOfF32 = 0x1p-24;

static double square(double x) { return x * x; }

static bool isWhole(double x) {
  return std::abs(x) < 0x1p62 && static_cast<int64_t>(x) == x;
}

/// Adding such a constant is how a float is rounded to a whole number.
static bool isRoundingConstant(double magnitude, const FloatFormat &format) {
  return magnitude * format.unit == 0.75 || magnitude * format.unit == 0.5;
}

/// Whether that constant, or its bits, comes to `op` through a few others that
/// may spread it or give it a sign. Data that happens to equal it means
/// nothing.
static bool takesRoundingConstant(Operation *op, ScalarType type,
                                  int depth = 4) {
  auto isConstant = [&](const APInt &bits) {
    return bits.getBitWidth() == type.getWidth() &&
           isRoundingConstant(std::abs(type.toDouble(bits.getZExtValue())),
                              type.getFormat());
  };
  return op && depth > 0 && llvm::any_of(op->getOperands(), [&](Value operand) {
           if (APFloat number(0.0);
               matchPattern(operand, m_ConstantFloat(&number)))
             return isConstant(number.bitcastToAPInt());
           if (APInt bits; matchPattern(operand, m_ConstantInt(&bits)))
             return isConstant(bits);
           return takesRoundingConstant(operand.getDefiningOp(), type,
                                        depth - 1);
         });
}

ShadowArithmetic::ShadowArithmetic(Machine &machine, ScalarType type,
                                   Operation *op)
    : type(type), machine(machine), rules(*machine.options.shadowing),
      format(&type.getFormat()), unit(format->unit),
      tiny(std::max(format->tiny, leastError)), largest(format->largest),
      mayRoundToWhole(type.getWidth() >= 32 &&
                      takesRoundingConstant(op, type)) {
  if (rules.measure == Measure::Slack && rules.approximation > 0) {
    // An approximation may rely on overflow, and may do an op of f32 or f64 on
    // its bits, where even a shadow run rounds.
    unit = std::clamp(unit, shadowUnit, unitOfF32);
    tiny = std::min<double>(tiny, std::numeric_limits<float>::denorm_min());
  } else if (rules.measure == Measure::Slack) {
    unit = shadowUnit;
    tiny = leastError;
    largest = INFINITY;
  }
  auto assume = [&](auto attr) {
    if (!attr)
      return;
    using Flags = decltype(attr.getValue());
    assumesNoNan = bitEnumContainsAll(attr.getValue(), Flags::nnan);
    assumesNoInfinity = bitEnumContainsAll(attr.getValue(), Flags::ninf);
    ignoresZeroSign = bitEnumContainsAll(attr.getValue(), Flags::nsz);
  };
  if (auto flagged = dyn_cast_if_present<arith::ArithFastMathInterface>(op))
    assume(flagged.getFastMathFlagsAttr());
  if (auto flagged = dyn_cast_if_present<LLVM::FastmathFlagsInterface>(op))
    assume(flagged.getFastmathAttr());
}

/// A float that integer ops have made. If it is the float that went into them,
/// rounded or with another sign, they were a conversion, and the shadow goes
/// on. Otherwise it starts again from the bits.
Estimate ShadowArithmetic::readBits(const Slot &slot) const {
  machine.computesOnBits.store(true, std::memory_order_relaxed);
  Estimate bits = Estimate::exactly(type.toDouble(slot.bits));
  if (slot.tag == doubtfulTag)
    return {bits.value, INFINITY, bits.magnitude};
  if (slot.tag == continuedTag)
    return {bits.value, square(format->unit * bits.value), bits.magnitude};
  if (isShadowPair(slot)) {
    // Integer ops have picked one half. It may be either that fits the bits.
    auto readAs = [&](unsigned half) {
      Slot picked = getHalf(slot, half);
      picked.bits = slot.bits;
      return picked.tag ? readBits(picked) : bits;
    };
    Estimate low = readAs(0), high = readAs(1);
    Estimate x = low.value == bits.value ? high : low;
    if (std::isfinite(low.value - high.value))
      x.variance = std::max(
          {low.variance, high.variance, square(low.value - high.value)});
    return x;
  }
  double sourceUnit = FloatFormat::getUnit(slot.tag),
         source = std::abs(slot.value);
  if (std::abs(bits.magnitude - source) <=
          1.01 * (std::max(format->unit, sourceUnit) * source + format->tiny) ||
      (source > format->largest && !(bits.magnitude < format->largest)))
    return convert({std::copysign(source, bits.value), slot.variance, source});
  bits.variance = slot.variance;
  if (!std::isfinite(bits.value))
    return bits;
  if (std::isnormal(source))
    bits.variance =
        square((std::sqrt(slot.variance) / source + sourceUnit) * bits.value);
  return round(bits);
}

/// Charges a finite result with its own rounding.
Estimate ShadowArithmetic::round(Estimate x) const {
  if (x.value == 0 && ignoresZeroSign)
    x.variance += square(leastError);
  // Small integers add up exactly, in any order.
  if (x.variance == 0 && x.magnitude * format->unit <= 1 && isWhole(x.value) &&
      isWhole(x.magnitude))
    return x;
  // A shadow of so few bits has not been rounded, so a tie in it is one.
  if (x.variance == 0 && rules.measure == Measure::Slack &&
      rules.approximation == 0 && static_cast<float>(x.value) == x.value &&
      static_cast<float>(x.magnitude) == x.magnitude)
    return x;
  if (x.magnitude > largest || std::isnan(x.variance))
    x.variance = INFINITY;
  if (rules.measure == Measure::Rounding)
    x.variance += square(unit * x.value);
  x.variance = std::max(x.variance, square(std::max(unit * x.magnitude, tiny)));
  return x;
}

/// The result of an op on or to an infinity or NaN, which is exact or open.
Estimate ShadowArithmetic::passSpecial(double value, Estimate a,
                                       Estimate b) const {
  bool isOpen = std::isinf(a.variance) || std::isinf(b.variance);
  for (double number : {value, a.value, b.value})
    isOpen |= (assumesNoNan && std::isnan(number)) ||
              (assumesNoInfinity && std::isinf(number));
  return {value, isOpen ? INFINITY : 0.0, std::abs(value)};
}

Estimate ShadowArithmetic::add(Estimate a, Estimate b) const {
  Estimate sum{a.value + b.value, a.variance + b.variance,
               a.magnitude + b.magnitude};
  if (!std::isfinite(sum.value))
    return passSpecial(sum.value, a, b);
  if ((a.magnitude == 0 || b.magnitude == 0) && !ignoresZeroSign)
    return sum;
  if (mayRoundToWhole && b.variance == 0 &&
      isRoundingConstant(b.magnitude, *format))
    return apply(FunctionKind::Step, {a, b}, [&](const double *x) {
      return type.toDouble(type.fromDouble(x[0] + x[1]));
    });
  // A sum that even the shadow rounds is not exact, however short it looks.
  if (sum.value - a.value != b.value || sum.value - b.value != a.value)
    sum.variance += square(leastError);
  // The terms of a sum may all be off in one direction, by a constant's fault.
  if (rules.measure == Measure::Slack && rules.approximation > 0)
    sum.variance =
        std::max(sum.variance,
                 square(std::min(std::sqrt(a.variance) + std::sqrt(b.variance),
                                 rules.approximation * sum.magnitude)));
  return round(sum);
}

Estimate ShadowArithmetic::finishProducts(Estimate total, int64_t terms) const {
  if (!std::isfinite(total.value)) {
    total.variance = total.variance < INFINITY ? 0 : INFINITY;
    return passSpecial(total.value, total, total);
  }
  if (rules.measure == Measure::Slack)
    total.variance =
        std::max(total.variance,
                 std::min(total.variance * terms,
                          square(rules.approximation * total.magnitude)));
  // Products of f64 may have been rounded on their way to a short sum.
  if (format->unit < shadowUnit && total.magnitude > 0)
    total.variance += square(leastError);
  total = round(total);
  if (total.variance > 0)
    total.variance = std::max(total.variance, terms * square(tiny));
  if (total.variance > 0 && rules.measure == Measure::Rounding)
    total.variance += terms * square(unit * total.value);
  // Padding with zeros can change the sign of a zero.
  if (total.value == 0)
    total.variance += square(leastError);
  return total;
}

Estimate ShadowArithmetic::multiply(Estimate a, Estimate b) const {
  double product = a.value * b.value;
  if (!std::isfinite(product)) {
    // An infinity times what may be zero, or of either sign.
    for (Estimate *factor : {&a, &b})
      if (factor->variance * square(rules.tieMargin) > square(factor->value) &&
          !std::isnan(a.value + b.value))
        factor->variance = INFINITY;
    return passSpecial(product, a, b);
  }
  return round({product,
                a.variance * (square(b.value) + b.variance) +
                    b.variance * square(a.value),
                std::abs(product)});
}

Estimate ShadowArithmetic::divide(Estimate a, Estimate b) const {
  double quotient = a.value / b.value;
  if (4 * b.variance > square(b.value) ||
      (b.value == 0 && 4 * a.variance > square(a.value)) ||
      (b.value == 0 && ignoresZeroSign))
    b.variance = INFINITY;
  if (!std::isfinite(quotient) || !std::isfinite(b.value))
    return passSpecial(quotient, a, b);
  return round(
      {quotient,
       (a.variance + b.variance * square(quotient)) / b.value / b.value,
       std::abs(quotient)});
}

Estimate ShadowArithmetic::takeExtreme(Estimate a, Estimate b,
                                       bool wantsGreater, bool keepsNan) const {
  if (std::isnan(a.value) || std::isnan(b.value)) {
    Estimate chosen = std::isnan(a.value) == keepsNan ? a : b;
    chosen.variance += passSpecial(chosen.value, a, b).variance;
    return chosen;
  }
  bool isLess = a.value == b.value ? std::signbit(a.value) : a.value < b.value;
  if (isLess == wantsGreater)
    std::swap(a, b);
  double gap = a.value == b.value ? 0 : std::abs(a.value - b.value);
  if (std::isinf(gap))
    a.variance += passSpecial(a.value, a, b).variance;
  else if (b.variance > a.variance && b.variance > square(gap))
    a.variance = std::max(a.variance, square(std::sqrt(b.variance) - gap));
  // `maxnumf` may give either zero.
  if (a.value == 0 && b.value == 0 && (!keepsNan || ignoresZeroSign))
    a.variance = std::max(a.variance, square(leastError));
  a.magnitude = std::abs(a.value);
  return a;
}

/// Tolerances are multiples of errors, and have to cover the jump only once.
double ShadowArithmetic::getJumpError(double jump) const {
  return std::isnan(jump) ? INFINITY
                          : std::abs(jump) * std::min(1.0, 2 / rules.tieMargin);
}

Estimate
ShadowArithmetic::apply(FunctionKind kind, ArrayRef<Estimate> operands,
                        function_ref<double(const double *)> compute) const {
  constexpr double approximateUnits = 16;
  std::array<double, 3> x = {};
  for (auto [number, operand] : llvm::zip(x, operands))
    number = operand.value;
  double value = compute(x.data());
  Estimate result = passSpecial(value, operands.front(), operands.back());
  bool isApproximate =
      kind >= FunctionKind::Approximate &&
      (rules.measure != Measure::Slack || rules.approximation > 0);
  double fineUnit = isApproximate ? std::min(format->unit, unitOfF32) : 0;

  for (auto [number, operand] : llvm::zip(x, operands)) {
    if (!std::isfinite(operand.value) || std::isinf(result.variance))
      continue;
    auto getChange = [&](double by) {
      number = operand.value + std::copysign(1, operand.value) * by;
      double moved = compute(x.data());
      number = operand.value;
      return moved == value || (std::isnan(moved) && std::isnan(value))
                 ? 0
                 : std::abs(moved - value);
    };
    double error = std::sqrt(operand.variance), size = std::abs(operand.value);
    // An approximation need not tell one subnormal of f32 from another.
    if (fineUnit == unitOfF32 && size < std::numeric_limits<float>::min())
      error = std::max(error, size);
    if (kind == FunctionKind::Step && error > 0) {
      double reach = rules.tieMargin * error;
      result.variance += square(getJumpError(getChange(reach))) +
                         square(getJumpError(getChange(-reach)));
    } else if (error > 1e-4 * size) {
      result.variance += square(getChange(error) + getChange(-error)) / 4;
    } else if (error > 0 || fineUnit > 0) {
      double change = getChange(-std::max(error, fineUnit * size));
      result.variance +=
          error == 0 && !std::isfinite(change) ? 0 : square(change);
    }
  }
  if (std::isnan(result.variance))
    result.variance = INFINITY;
  if (kind == FunctionKind::Step || !std::isfinite(value))
    return result;
  if (isApproximate) {
    double scale =
        std::max(result.magnitude, kind == FunctionKind::Bounded ? 1.0 : 0.0);
    double error = std::max(
        {approximateUnits * fineUnit * scale, rules.approximation * scale,
         fineUnit == unitOfF32 ? std::numeric_limits<float>::min() : 0.0});
    result.variance +=
        result.magnitude > format->largest ? INFINITY : square(error);
  }
  return round(result);
}

Estimate ShadowArithmetic::convert(Estimate x) const {
  x.magnitude = std::abs(x.value);
  if (!std::isfinite(x.value)) {
    // A type without infinities may saturate, or give NaN.
    if (std::isinf(x.value) &&
        !std::isinf(type.toDouble(type.fromDouble(x.value))))
      x.variance = INFINITY;
    return passSpecial(x.value, x, x);
  }
  return type.toDouble(type.fromDouble(x.value)) == x.value ? x : round(x);
}

Estimate ShadowArithmetic::convert(const Slot &integer, ScalarType from,
                                   bool isSigned) const {
  Estimate x = convert(Estimate::exactly(
      isSigned ? static_cast<double>(from.toSigned(integer.bits))
               : static_cast<double>(integer.bits)));
  if (x.variance > 0 && rules.approximation > 0)
    x.variance = std::max(x.variance, square(format->unit * x.value));
  if (integer.tag == doubtfulTag)
    x.variance += from.getWidth() == 1 ? 1 : integer.variance;
  return x;
}

std::partial_ordering ShadowArithmetic::compare(Estimate a, Estimate b,
                                                bool &isInDoubt) const {
  double gap = std::abs(a.value - b.value), variance = a.variance + b.variance;
  isInDoubt = std::isinf(passSpecial(0, a, b).variance);
  if (variance == 0 || !std::isfinite(gap) || isInDoubt)
    return a.value <=> b.value;
  bool isTie = gap <= shadowUnit / 16 * std::max(a.magnitude, b.magnitude);
  // As when an element is compared with the maximum that it is.
  bool isOneQuantity =
      isTie && std::abs(a.variance - b.variance) <= 1e-3 * variance;
  isInDoubt = !isOneQuantity && variance > 4 * square(leastError) &&
              square(gap) <= square(rules.tieMargin) * variance;
  return isTie ? std::partial_ordering::equivalent : a.value <=> b.value;
}

Estimate ShadowArithmetic::doubt(Estimate chosen, Estimate other) const {
  if (chosen.value != other.value)
    chosen.variance += square(getJumpError(chosen.value - other.value));
  chosen.variance =
      std::max({chosen.variance, other.variance, square(leastError)});
  return chosen;
}

} // namespace cg::interp
