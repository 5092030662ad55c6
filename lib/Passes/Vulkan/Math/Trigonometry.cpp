// The circular functions and their inverses.

#include "Approximation.h"
#include "Arithmetic.h"
#include "Functions.h"

#include <numbers>

using namespace mlir;
using namespace cg;
using namespace cg::libm;

constexpr LongConstant quarterPi{0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55};

/// The bits of 2 / pi after its point, as far as the largest f64 needs them.
static constexpr uint64_t twoOverPi[] = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c,
    0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab};

/// Word `number` of 2 / pi, where the first after its point is 0.
static uint64_t getWordOfTwoOverPi(int number, int width) {
  if (number < 0)
    return 0;
  int start = number * width;
  return twoOverPi[start / 64] << start % 64 >> (64 - width);
}

/// Three words of 2 / pi from bit `start` on. That is at least minus a word.
static Terms readTwoOverPi(Term start, int mostStart) {
  int width = start.getWidth();
  Term first = start.apply<arith::ShRSIOp>(llvm::Log2_32(width));
  Terms words(4, start.like(0));
  for (int number = -1; number <= mostStart / width; ++number) {
    Term isFirst = first.equals(number);
    for (int i = 0; i < 4; ++i)
      words[i] =
          words[i].unless(isFirst, getWordOfTwoOverPi(number + i, width));
  }
  Term shift = start & (width - 1);
  for (int i = 0; i < 3; ++i)
    words[i] =
        (words[i] << shift) | (words[i + 1] >> 1 >> (shift ^ (width - 1)));
  words.pop_back();
  return words;
}

namespace {
/// The size of an angle, as a count of quarter turns and the rest.
struct ReducedAngle {
  Term getSine() const { return getSineAfter(0); }
  Term getCosine() const { return getSineAfter(1); }
  Term getSineAfter(int moreQuarters) const;

  Term quarters, rest;
};
} // namespace

/// Payne and Hanek's reduction: of the product with 2 / pi, only the two bits
/// before the point and those after it are computed.
static ReducedAngle reduceAngle(Term x) {
  FloatBits a(x);
  int width = a.format.wordWidth, precision = a.format.precision;
  auto [significand, exponent] = a.normalize();
  Terms factor = readTwoOverPi(exponent.atLeast(-1) - (precision + 1),
                               a.format.bias - (precision + 1));
  auto getHighHalf = [&](Term word) {
    return x.like(
        arith::MulUIExtendedOp::create(x.getBuilder(), significand, word)
            .getHigh());
  };
  Term carried = getHighHalf(factor[2]);
  Term low = significand * factor[1] + carried;
  Term high = significand * factor[0] + getHighHalf(factor[1]) +
              low.isBelow(carried).resize(width);
  Term quarters = (high + (int64_t{1} << (width - 3))) >> (width - 2);
  high = high - (quarters << (width - 2));

  // The head is short enough to convert exactly.
  int cut = width - 2 - precision;
  Term head = high & -(int64_t{1} << cut);
  Term tail = ((high - head) << (width - 1 - cut)) | (low >> (cut + 1));
  auto toReal = [&](Term part, int power) {
    return FloatPair(part.convert<arith::SIToFPOp>(x.getType()) *
                     std::ldexp(1.0, power));
  };
  Term rough = tail & -(int64_t{1} << (width - 1 - precision));
  int tailPower = cut + 4 - 2 * width;
  FloatPair eighths = toReal(head, 3 - width) + toReal(rough, tailPower) +
                      toReal(tail - rough, tailPower);
  Term isSmall = a.getAbsolute() < std::numbers::pi / 4;
  return {quarters.unless(isSmall, 0),
          (eighths * FloatPair(quarterPi, x))
              .head.unless(isSmall, a.getAbsolute())
              .unless(~a.isFinite(), NAN)};
}

Term ReducedAngle::getSineAfter(int moreQuarters) const {
  Term square = rest * rest, turn = quarters + moreQuarters;
  auto sumFrom = [&](int power) {
    return square * sumSeries(square, 0.62, [&](int k) {
             return (k % 2 ? 1 : -1) / factorial(2 * k + power);
           });
  };
  Term result =
      (sumFrom(2) + 1).unless((turn & 1).equals(0), rest + rest * sumFrom(3));
  return (-result).unless((turn & 2).equals(0), result);
}

Term libm::sin(Term x) { return finishOdd(x, reduceAngle(x).getSine()); }
Term libm::cos(Term x) { return reduceAngle(x).getCosine(); }

Term libm::tan(Term x) {
  ReducedAngle angle = reduceAngle(x);
  Term sine = angle.getSine();
  return finishOdd(x, ieee::divide(sine, angle.getCosine()));
}

Term libm::atan2(Term y, Term x) {
  FloatBits height(y), width(x);
  Term isSteep = height.size > width.size;
  Term less = height.getAbsolute().unless(isSteep, width.getAbsolute());
  Term more = width.getAbsolute().unless(isSteep, height.getAbsolute());
  Term slope = ieee::divide(less, more)
                   .unless(height.size.equals(width.size), 1)
                   .unless(height.isZero(), 0);

  // The angle is a count of eighths of a turn, plus or minus that of `t`.
  Term isHigh = slope > std::numbers::sqrt2 - 1;
  Term t = slope.unless(isHigh, divideClosely(slope - 1, slope + 1));
  Term rest = t + t * (t * t) * sumSeries(t * t, 0.172, [](int k) {
                    return (k % 2 ? 1.0 : -1.0) / (2 * k + 3);
                  });
  Term eighths = x.like(0).unless(isHigh, 1);
  for (auto [isMirrored, sum] :
       {std::pair(isSteep, 2), {width.isNegative(), 4}}) {
    eighths = eighths.unless(isMirrored, x.like(sum) - eighths);
    rest = rest.unless(isMirrored, -rest);
  }
  FloatPair unit(quarterPi, x, /*spareBits=*/2);
  Term angle = eighths * unit.head + (rest + eighths * unit.tail);
  angle = angle.unless(eighths.equals(0), finishOdd(slope, angle));
  return height.giveSignTo(angle).unless(height.isNan() | width.isNan(), NAN);
}

/// The other leg of a right triangle whose hypotenuse is 1.
static Term getOtherLeg(Term x) {
  return ieee::sqrt((x.like(1) - x) * (x + 1));
}

Term libm::asin(Term x) { return atan2(x, getOtherLeg(x)); }
Term libm::acos(Term x) { return atan2(getOtherLeg(x), x); }
Term libm::atan(Term x) { return atan2(x, x.like(1)); }
