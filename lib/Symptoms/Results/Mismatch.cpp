#include "Mismatch.h"

#include "llvm/Support/FormatVariadic.h"

#include <numeric>

using namespace cg;
using namespace cg::symptoms;
using llvm::formatv;
using llvm::SmallVector;
using llvm::StringRef;

namespace {
/// For one dimension: the indices that were compared, and those of mismatches.
struct Projection {
  std::vector<bool> compared, wrong;
};
} // namespace

static std::vector<int64_t> listSet(const std::vector<bool> &flags) {
  std::vector<int64_t> indices;
  for (size_t index = 0; index < flags.size(); ++index)
    if (flags[index])
      indices.push_back(index);
  return indices;
}

static std::string describeRange(int64_t first, int64_t last) {
  return first == last ? formatv("index {0}", first).str()
                       : formatv("indices {0} to {1}", first, last).str();
}

/// Threads take elements in turn, so the fault of some lanes, or that at the
/// edge of each tile, repeats.
static std::string describeLanes(llvm::ArrayRef<int64_t> wrong, size_t dim) {
  int64_t period = 0;
  size_t run = 1;
  while (run < wrong.size() && wrong[run] == wrong[run - 1] + 1)
    ++run;
  for (size_t i = run; i < wrong.size(); ++i)
    period = std::gcd(period, wrong[i] - wrong[i - run]);
  if (period < 2 * static_cast<int64_t>(run))
    return "";
  int64_t lane = wrong.front() % period;
  return formatv("in {0} of dimension {1}: {2} of every {3}",
                 run == 1 ? "one lane" : "some lanes", dim,
                 describeRange(lane, lane + run - 1), period);
}

/// Empty if the mismatches are all over this dimension.
static std::string describeProjection(const Projection &projection,
                                      size_t dim) {
  std::vector<int64_t> wrong = listSet(projection.wrong);
  if (wrong.size() == listSet(projection.compared).size())
    return "";
  int64_t first = wrong.front(), last = wrong.back();
  if (last - first + 1 != std::ssize(wrong))
    return describeLanes(wrong, dim);
  const char *where = first == 0 ? "at the near edge"
                      : last + 1 == std::ssize(projection.wrong)
                          ? "at the far edge"
                          : "in the middle";
  return formatv("{0} of dimension {1}, {2}", where, dim,
                 describeRange(first, last));
}

static std::string describeExtent(const Shape &shape,
                                  const std::vector<bool> &compared,
                                  const std::vector<bool> &wrong) {
  std::vector<Projection> projections;
  for (int64_t size : shape)
    projections.push_back({std::vector<bool>(size), std::vector<bool>(size)});
  for (int64_t position : listSet(compared))
    for (int64_t dim = shape.size(), rest = position; dim-- > 0;
         rest /= shape[dim]) {
      projections[dim].compared[rest % shape[dim]] = true;
      if (wrong[position])
        projections[dim].wrong[rest % shape[dim]] = true;
    }
  std::vector<std::string> places;
  for (auto [dim, projection] : llvm::enumerate(projections))
    if (std::string place = describeProjection(projection, dim); !place.empty())
      places.push_back(place);
  size_t count = llvm::count(wrong, true), all = llvm::count(compared, true);
  if (all == 1)
    return "";
  return formatv("{0} of {1} {2}elements differ, {3}", count, all,
                 all < compared.size() ? "sampled " : "",
                 !places.empty()   ? llvm::join(places, ", and ")
                 : 2 * count > all ? "everywhere"
                                   : "scattered");
}

double symptoms::getTypicalSize(const HostTensor &tensor) {
  double squares = 0, count = 0;
  for (int64_t i = 0, end = tensor.type.getNumElements(); i < end; ++i)
    if (double value = tensor.getDouble(i);
        tensor.isKnown(i) && std::isfinite(value * value)) {
      squares += value * value;
      ++count;
    }
  return std::sqrt(squares / std::max(count, 1.0));
}

std::optional<Mismatch> symptoms::compareWithin(const HostTensor &actual,
                                                const HostTensor &expected,
                                                const Allowance &allowance) {
  if (actual.bytes == expected.bytes)
    return std::nullopt;
  const auto &[element, shape] = expected.type;
  double typical = element.isFloat() && !allowance.isPerElement
                       ? getTypicalSize(expected)
                       : 0;
  auto getLimit = [&](double value) {
    return allowance.absolute +
           allowance.relative * std::max(std::abs(value), typical);
  };
  auto isWrong = [&](int64_t position) {
    if (!element.isFloat())
      return actual.getBits(position) != expected.getBits(position);
    double got = actual.getDouble(position),
           want = expected.getDouble(position);
    if (!std::isfinite(want))
      return std::isnan(want) ? !std::isnan(got) : got != want;
    return !(std::abs(got - want) <= getLimit(want));
  };
  int64_t count = expected.type.getNumElements();
  std::vector<bool> compared(count), wrong(count);
  for (int64_t i = 0; i < count; ++i) {
    compared[i] = actual.isKnown(i) && expected.isKnown(i);
    wrong[i] = compared[i] && isWrong(i);
  }
  if (llvm::count(wrong, true) <= (element.isFloat() ? 0 : allowance.flips))
    return std::nullopt;

  int64_t first = llvm::find(wrong, true) - wrong.begin();
  Mismatch mismatch{
      formatv("{0} is {1}, not {2}",
              shape.empty() ? "it" : "element " + formatIndices(shape, first),
              element.formatValue(actual.getBits(first)),
              element.formatValue(expected.getBits(first))),
      describeExtent(shape, compared, wrong)};
  if (double limit = getLimit(expected.getDouble(first));
      element.isFloat() && limit > 0 && std::isfinite(limit))
    llvm::raw_string_ostream(mismatch.first)
        << llvm::format(" within %.2g", limit);
  return mismatch;
}

bool symptoms::isPrintedAlike(StringRef actual, StringRef wanted,
                              double relative) {
  auto getSortedLines = [](StringRef text) {
    SmallVector<StringRef> lines(llvm::split(text, '\n'));
    llvm::sort(lines);
    return lines;
  };
  SmallVector<StringRef> got, want;
  llvm::SplitString(actual, got, " \n,()[]");
  llvm::SplitString(wanted, want, " \n,()[]");
  auto isAlike = [&](StringRef a, StringRef b) {
    double x = 0, y = 0;
    return a == b || a.starts_with("0x") ||
           (relative > 0 && !a.getAsDouble(x) && !b.getAsDouble(y) &&
            std::abs(x - y) <= (relative + 1e-5) * std::max(std::abs(y), 1.0));
  };
  return llvm::equal(got, want, isAlike) ||
         getSortedLines(actual) == getSortedLines(wanted);
}
