#include "cg/Runtime/Compare.h"

#include "LocalScale.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace cg;
using namespace llvm;

static double getDefaultTolerance(ElementType type) {
  if (type.getWidth() >= 32)
    return type.getWidth() == 64 ? 1e-9 : 1e-3;
  if (type.getWidth() == 16)
    return type.getSemantics() == &APFloat::BFloat() ? 4e-2 : 1e-2;
  return 0.25;
}

Tolerance Tolerance::get(ElementType type, std::optional<double> rtol,
                         std::optional<double> atol) {
  double fallback = getDefaultTolerance(type);
  Tolerance tolerance{rtol.value_or(fallback), atol.value_or(0)};
  if (atol || tolerance.rtol == 0 || !type.isFloat())
    return tolerance;
  // Nothing is summed in 8 bits.
  constexpr double mostOfScale = 4e-2;
  tolerance.ofScale = std::min({tolerance.rtol, fallback, mostOfScale});
  // Among subnormals, one step is the least that a result can be off.
  tolerance.atol = APFloat::getSmallest(*type.getSemantics()).convertToDouble();
  return tolerance;
}

/// Judges one element. `scale` is that of `expected`, found when first needed.
static bool matches(const HostTensor &actual, const HostTensor &expected,
                    int64_t position, const Tolerance &limit,
                    std::optional<LocalScale> &scale) {
  if (!expected.type.element.isFloat() || limit.isBitwise)
    return actual.getBits(position) == expected.getBits(position);
  double got = actual.getDouble(position),
         wanted = expected.getDouble(position);
  if (std::isnan(wanted))
    return limit.nanMatchesNan && std::isnan(got);
  if (!std::isfinite(wanted))
    return got == wanted;
  double excess =
      std::abs(got - wanted) - (limit.atol + limit.rtol * std::abs(wanted));
  if (excess <= 0 || limit.ofScale == 0)
    return excess <= 0;
  if (!scale)
    scale.emplace(expected);
  return excess <= limit.ofScale * scale->at(position);
}

namespace {
/// Where two tensors of one type differ.
struct Differences {
  int64_t count = 0;
  int64_t nans = 0;
  std::vector<int64_t> firstPositions;
  int64_t worstPosition = -1;
  double worstError = 0;
  /// The corners of the smallest box that holds them all.
  Shape low, high;

  void add(const Shape &shape, int64_t position, double actual,
           double expected);
};
} // namespace

void Differences::add(const Shape &shape, int64_t position, double actual,
                      double expected) {
  constexpr int64_t maxListed = 5;
  if (count++ < maxListed)
    firstPositions.push_back(position);
  nans += std::isnan(actual);
  if (double error = std::abs(actual - expected); error > worstError) {
    worstError = error;
    worstPosition = position;
  }
  low.resize(shape.size(), INT64_MAX);
  high.resize(shape.size(), 0);
  for (size_t axis = shape.size(); axis--; position /= shape[axis]) {
    low[axis] = std::min(low[axis], position % shape[axis]);
    high[axis] = std::max(high[axis], position % shape[axis]);
  }
}

static std::string describeDifferences(const Differences &found,
                                       const HostTensor &actual,
                                       const HostTensor &expected,
                                       const Tolerance &tolerance) {
  const auto &[element, shape] = actual.type;
  std::string text;
  raw_string_ostream os(text);
  os << formatv("{0} of {1} elements differ", found.count,
                actual.type.getNumElements());
  if (element.isFloat() && tolerance.isBitwise)
    os << " (in their bits)";
  else if (element.isFloat() && tolerance.ofScale > 0)
    os << format(" (rtol %g, atol %g of the values nearby)", tolerance.rtol,
                 tolerance.ofScale);
  else if (element.isFloat())
    os << format(" (rtol %g, atol %g)", tolerance.rtol, tolerance.atol);
  if (found.count > 1) {
    os << ", all within [";
    interleaveComma(zip(found.low, found.high), os, [&](auto range) {
      os << std::get<0>(range) << ":" << std::get<1>(range) + 1;
    });
    os << "]";
  }
  auto describe = [&](StringRef label, int64_t position) {
    os << formatv("\n  {0} {1}: got {2}, expected {3}", label,
                  formatIndices(shape, position),
                  actual.type.element.formatValue(actual.getBits(position)),
                  actual.type.element.formatValue(expected.getBits(position)));
  };
  for (int64_t position : found.firstPositions)
    describe("at", position);
  if (found.count > 1 && found.worstPosition >= 0)
    describe("worst, at", found.worstPosition);
  if (found.nans)
    os << formatv("\n  NaN in {0} of them; an element that was never written "
                  "is NaN too",
                  found.nans);
  return text;
}

std::optional<std::string> cg::findMismatch(const HostTensor &actual,
                                            const HostTensor &expected,
                                            const Tolerance &tolerance) {
  if (actual.type != expected.type)
    return "got " + actual.type.str() + ", expected " + expected.type.str();
  std::optional<LocalScale> scale;
  Differences found;
  for (int64_t i = 0, count = actual.type.getNumElements(); i < count; ++i)
    if (actual.isKnown(i) && expected.isKnown(i) &&
        !matches(actual, expected, i, tolerance, scale))
      found.add(actual.type.shape, i, actual.getDouble(i),
                expected.getDouble(i));
  if (!found.count)
    return std::nullopt;
  return describeDifferences(found, actual, expected, tolerance);
}
