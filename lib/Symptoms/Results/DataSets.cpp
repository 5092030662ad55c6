#include "DataSets.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <set>

using namespace cg;
using namespace cg::symptoms;
using llvm::APFloat;
using llvm::ArrayRef;

static double keepFloat(Source &, double ordinary) { return ordinary; }
static int64_t keepInteger(Source &, int64_t ordinary) { return ordinary; }

static double makeWideFloat(Source &source, double ordinary) {
  int greatest =
      APFloat::semanticsMaxExponent(*source.type.element.getSemantics());
  int reach = std::min(source.random() % 2 ? 5 : 40, greatest * 3 / 5);
  return std::copysign(std::exp2((2 * source.uniform() - 1) * reach), ordinary);
}

/// Half have all the bits of their type, and the rest any number of them.
static int64_t makeWideInteger(Source &source, int64_t) {
  unsigned width = source.type.element.getWidth();
  unsigned bits = source.random() % 2 ? width : 1 + source.random() % width;
  return static_cast<int64_t>(source.random()) >> (64 - bits);
}

/// 0 and 1 bring the sum or the product of two inputs to an edge, and halves
/// are the edges of rounding.
static double makeEdgeFloat(Source &source, double ordinary) {
  double edge = source.pick(source.thresholds);
  double lastPlace = std::ldexp(
      1.0,
      1 - APFloat::semanticsPrecision(*source.type.element.getSemantics()));
  double half = std::ldexp(std::round(4 * ordinary) + 0.5,
                           -source.pick<int>({0, 0, 1, 2, 3, 4}));
  return source.pick<double>({edge, edge, edge * (1 + lastPlace),
                              edge * (1 - lastPlace), edge + ordinary,
                              edge * (1 + ordinary), edge * 2 + ordinary, -edge,
                              0, 1, half});
}

static int64_t makeEdgeInteger(Source &source, int64_t ordinary) {
  auto edge = static_cast<int64_t>(std::clamp<long double>(
      source.pick(source.thresholds), INT64_MIN, INT64_MAX));
  if (source.random() % 5 == 0)
    return source.random() % 2;
  return edge +
         source.pick<uint64_t>({0, 0, 1, ~uint64_t{0}, uint64_t(ordinary)});
}

static double makeSpecialFloat(Source &source, double) {
  return source.pick<double>({NAN, INFINITY, -INFINITY, 0.0, -0.0, 0.0, -0.0});
}

static int64_t makeSpecialInteger(Source &source, int64_t) {
  uint64_t least = uint64_t{1} << (source.type.element.getWidth() - 1);
  return source.pick<uint64_t>(
      {least, least - 1, least + 1, ~uint64_t{0}, 0, 1});
}

/// So that about half the rows of a reduction have none.
static bool isRare(Source &source) {
  return source.random() % (2 * source.longestExtent) == 0;
}

/// Makes the last element along each dimension the greatest, and the first the
/// least. Among random ones, a maximum hardly misses one that it leaves out.
static int64_t getRise(const Source &source) {
  constexpr int64_t step = 16;
  int64_t rise = 0, rest = source.position;
  for (int64_t extent : llvm::reverse(source.type.shape)) {
    rise += step * ((rest % extent == extent - 1) - (rest % extent == 0));
    rest /= extent;
  }
  return rise;
}

static double getLeastNormal(ElementType type) {
  return APFloat::getSmallestNormalized(*type.getSemantics()).convertToDouble();
}

/// A long program may get only the first few.
static constexpr DataSet dataSetTable[] = {
    {"ordinary", keepFloat, keepInteger},
    // As the weights of a network are, so that no layer saturates.
    {"small", [](Source &s, double x) { return x / std::sqrt(s.fanIn); },
     [](Source &, int64_t x) { return x / 4; }},
    {"few-special",
     [](Source &s, double x) { return isRare(s) ? makeSpecialFloat(s, x) : x; },
     [](Source &s, int64_t x) {
       return isRare(s) ? makeSpecialInteger(s, x) : x;
     }},
    {"wide", makeWideFloat, makeWideInteger, /*isLarge=*/true},
    {"edges", makeEdgeFloat, makeEdgeInteger, /*isLarge=*/true},
    {"negative", [](Source &, double x) { return 100 * (x - 2); },
     [](Source &, int64_t x) { return x - 100; }, /*isLarge=*/true},
    {"positive", [](Source &, double x) { return std::abs(x); },
     [](Source &, int64_t x) { return x < 0 ? -x : x + 1; }},
    {"ties", [](Source &, double x) { return std::round(1.5 * x) + 0.0; },
     [](Source &, int64_t x) { return x % 2; }},
    {"special",
     [](Source &s, double x) {
       return s.random() % 3 ? makeSpecialFloat(s, x) : x;
     },
     [](Source &s, int64_t x) {
       return s.random() % 3 ? makeSpecialInteger(s, x) : x;
     }},
    {"large", [](Source &, double x) { return 100 * (2 + x); },
     [](Source &, int64_t x) { return 100 + x; }, /*isLarge=*/true},
    {"rising", [](Source &s, double x) { return x + getRise(s); },
     [](Source &s, int64_t x) { return x + getRise(s); }, /*isLarge=*/true},
    {"falling", [](Source &s, double x) { return x - getRise(s); },
     [](Source &s, int64_t x) { return x - getRise(s); }, /*isLarge=*/true},
    {.name = "subnormal",
     .makeFloat =
         [](Source &s, double x) {
           return s.random() % 2 ? x * getLeastNormal(s.type.element) : x;
         },
     .makeInteger = keepInteger,
     .hasSubnormals = true},
    {"small-positive",
     [](Source &s, double x) { return std::abs(x) / s.fanIn; },
     [](Source &, int64_t x) { return x & 1; }, /*isLarge=*/false,
     /*isLastResort=*/true},
};

ArrayRef<DataSet> symptoms::getDataSets() { return dataSetTable; }

std::string IntegerRange::describe() const {
  if (isDivisor)
    return "other than 0 and -1";
  return llvm::formatv("{0} {1} to {2}", isCounting ? "counting from" : "from",
                       begin, end - 1);
}

std::vector<IntegerRange>
symptoms::listIntegerRanges(ArrayRef<HostType> inputs) {
  constexpr size_t maxExtents = 6;
  std::set<int64_t, std::greater<>> extents;
  for (const HostType &type : inputs)
    extents.insert(type.shape.begin(), type.shape.end());
  // A shift has to be by less than a width.
  for (const HostType &type : inputs)
    if (!type.element.isFloat())
      extents.insert(type.element.getWidth());
  std::erase_if(extents, [](int64_t extent) { return extent < 3; });
  std::vector<IntegerRange> ranges = {{.isDivisor = true}};
  for (int64_t extent : extents)
    if (ranges.size() <= maxExtents)
      ranges.push_back({0, extent});
  ranges.insert(
      ranges.end(),
      {{-8, 8}, {0, 8}, {1, 8}, {0, INT32_MAX, true}, {0, 2}, {1, 2}, {0, 1}});
  return ranges;
}

/// The nearest float from `least` to `largest` in magnitude, unless `value` is
/// 0, infinite or NaN.
static uint64_t encode(ElementType type, double value, double least,
                       double largest) {
  if (std::abs(value) < least && value != 0)
    value = std::copysign(least, value);
  if (std::isfinite(value))
    value = std::clamp(value, -largest, largest);
  return type.fromDouble(value);
}

void symptoms::drawData(HostTensor &ordinary, const DataSet &set,
                        ArrayRef<long double> thresholds,
                        const std::optional<IntegerRange> &range,
                        uint64_t seed) {
  constexpr double leastFanIn = 16;
  constexpr long double zero = 0;
  ElementType element = ordinary.type.element;
  int64_t count = ordinary.type.getNumElements();
  Source source{ordinary.type, thresholds.empty() ? ArrayRef(zero) : thresholds,
                std::mt19937_64(seed)};
  for (int64_t extent : ordinary.type.shape)
    source.longestExtent = std::max(source.longestExtent, extent);
  int64_t others = count / source.longestExtent;
  source.fanIn = std::max<double>(leastFanIn, others);

  if (const llvm::fltSemantics *semantics = element.getSemantics()) {
    // A type of few bits has too little beside its subnormals.
    double least = element.getWidth() < 16 || set.hasSubnormals
                       ? 0
                       : getLeastNormal(element);
    double largest = APFloat::getLargest(*semantics).convertToDouble();
    for (int64_t i = 0; i < count; ++i) {
      source.position = i;
      double value = set.makeFloat(source, ordinary.getDouble(i));
      if (std::isfinite(value) || APFloat::semanticsHasNaN(*semantics))
        ordinary.setBits(i, encode(element, value, least, largest));
    }
    return;
  }
  uint64_t mask = llvm::maskTrailingOnes<uint64_t>(element.getWidth());
  for (int64_t i = 0; i < count; ++i) {
    source.position = i;
    int64_t value =
        set.makeInteger(source, element.toInteger(ordinary.getBits(i)));
    if (range && range->isDivisor)
      value = (value & mask) == 0 || (value & mask) == mask ? 1 : value;
    else if (range && (range->isCounting || value < range->begin ||
                       value >= range->end || range->end > 8))
      value =
          range->begin + (range->isCounting
                              ? i
                              : source.random() % (range->end - range->begin));
    ordinary.setBits(i, value & mask);
  }
}
