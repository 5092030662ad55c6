#include "FloatBits.h"

using namespace mlir;
using namespace cg;

FloatFormat::FloatFormat(Type type)
    : type(cast<FloatType>(type)),
      wordWidth(std::max(32, int(type.getIntOrFloatBitWidth()))),
      precision(int(this->type.getFPMantissaWidth())),
      bias(APFloat::semanticsMaxExponent(this->type.getFloatSemantics())) {}

Term FloatFormat::toBits(Term value) const {
  return value
      .convert<arith::BitcastOp>(
          value.getBuilder().getIntegerType(value.getWidth()))
      .resize(wordWidth);
}

Term FloatFormat::fromBits(Term bits) const {
  return bits.resize(int(type.getIntOrFloatBitWidth()))
      .convert<arith::BitcastOp>(type);
}

Term FloatFormat::round(Term significand, Term exponent) const {
  // The leading one adds itself to the exponent's field, as a carry does.
  Term field = (exponent + (bias - 1)).atMost(2 * bias);
  Term dropped = ((-field).atLeast(0) + (getLeadingBit() - precision + 1))
                     .atMost(wordWidth - 1);
  Term underHalf = (dropped.like(1) << (dropped - 1)) - 1;
  Term isOdd = (significand >> dropped) & 1;
  Term rounded = (significand + underHalf + isOdd) >> dropped;
  return ((field.atLeast(0) << (precision - 1)) + rounded)
      .apply<arith::MinUIOp>(getInfinity());
}

Term FloatFormat::roundInteger(Term integer, Term exponent) const {
  int top = integer.getWidth() - 1, lost = top - getLeadingBit();
  Term zeros = (integer | 1).apply<math::CountLeadingZerosOp>();
  Term aligned = integer << zeros;
  Term isInexact = ~(aligned << (top + 1 - lost)).equals(0);
  return round((aligned >> lost).resize(wordWidth) |
                   isInexact.resize(wordWidth),
               exponent + top - zeros.resize(wordWidth));
}

FloatBits::FloatBits(Term value)
    : format(value.getType()), sign(format.toBits(value)),
      size(sign & llvm::maxIntN(value.getWidth())) {
  sign = sign ^ size;
}

std::pair<Term, Term> FloatBits::normalize() const {
  Term field = (size >> (format.precision - 1)).atLeast(1);
  Term digits = size - ((field - 1) << (format.precision - 1));
  // Even a zero gets a significand that is safe to divide by.
  Term shift = (digits | 1).apply<math::CountLeadingZerosOp>() -
               (format.wordWidth - format.precision);
  return {(digits << shift) | format.getUnit(), field - shift - format.bias};
}

Term FloatBits::getOrder() const { return size.unless(isNegative(), ~size); }

Term FloatBits::giveSignTo(Term other) const {
  return format.fromBits(FloatBits(other).size | sign);
}

Term cg::scaleByPowerOfTwo(Term value, Term exponent) {
  FloatFormat format(value.getType());
  int fractionBits = format.precision - 1;
  Term bits = format.toBits(value), field = (bits >> fractionBits) + exponent;
  auto withField = [&](Term other) {
    return (bits & (format.getUnit() - 1)) | (other << fractionBits);
  };
  // A subnormal is a whole number of the least ones.
  Term count =
      format.fromBits(withField(field.atLeast(-format.precision).atMost(0) +
                                (format.bias + fractionBits - 1)));
  Term subnormal =
      count.apply<math::RoundEvenOp>().convert<arith::FPToSIOp>(bits.getType());
  return format.fromBits(
      withField(field)
          .unless(field < 1, subnormal)
          .unless(field > 2 * format.bias, format.getInfinity()));
}
