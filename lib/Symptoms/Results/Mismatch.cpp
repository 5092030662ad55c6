#include "Mismatch.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <numeric>

using namespace cg;
using namespace cg::symptoms;
using llvm::formatv;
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
  if (wrong.size() < 3 * run || period < 2 * static_cast<int64_t>(run))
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

std::string Mismatch::describe(StringRef actual, StringRef expected) const {
  return formatv("{0} is {1}, not {2}", element, actual, expected);
}

std::optional<Mismatch>
symptoms::findWrongElements(const HostTensor &actual,
                            const HostTensor &expected,
                            llvm::function_ref<bool(int64_t)> isWrong) {
  const Shape &shape = expected.type.shape;
  int64_t count = expected.type.getNumElements();
  std::vector<bool> compared(count), wrong(count);
  for (int64_t i = 0; i < count; ++i) {
    compared[i] = actual.isKnown(i) && expected.isKnown(i);
    wrong[i] = compared[i] && isWrong(i);
  }
  int64_t first = llvm::find(wrong, true) - wrong.begin();
  if (first == count)
    return std::nullopt;
  return Mismatch{
      first, shape.empty() ? "it" : "element " + formatIndices(shape, first),
      describeExtent(shape, compared, wrong)};
}

double symptoms::getDistance(double a, double b) {
  constexpr double betweenZeros = 1e-150;
  if (std::isnan(a) || std::isnan(b))
    return std::isnan(a) && std::isnan(b) ? 0 : INFINITY;
  if (a == b)
    return std::signbit(a) == std::signbit(b) ? 0 : betweenZeros;
  return std::abs(a - b);
}
