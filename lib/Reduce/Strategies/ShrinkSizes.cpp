// Replaces a number by a smaller one wherever it stands: in shapes, slice
// sizes, loop bounds, launch sizes and affine maps alike. Ops that share a size
// so keep agreeing, whatever their dialect. A site has the old and the new
// number.

#include "Reduce/Numbers.h"
#include "Strategies.h"

#include <set>

using namespace mlir;
using namespace cg;

namespace {
enum class Reach {
  /// Also the numbers that seem to be derived from it.
  Derived,
  Equal,
  /// For numbers so small that they also stand for other things.
  ExtentsOnly
};
} // namespace

/// Strides and collapsed extents are multiples of a size; padded ones, and the
/// input of a window, lie near a multiple.
static int64_t rescale(int64_t number, int64_t from, int64_t to) {
  int64_t multiple = number / from + (number % from > from / 2);
  if (multiple == 0 || multiple > std::numeric_limits<int32_t>::max())
    return number;
  int64_t rest = number - multiple * from, scaled = multiple * to + rest;
  return std::abs(rest) <= std::min<int64_t>(8, from / 4) && scaled > 0
             ? scaled
             : number;
}

static std::vector<Site> findSizes(const ReducerState &current, unsigned) {
  std::set<int64_t, std::greater<>> sizes;
  for (const Number &number : findNumbers(current.text.ir))
    sizes.insert(number.value);
  std::vector<Site> sites;
  for (int64_t size : sizes)
    for (int64_t smaller : getSmallerValues(size))
      sites.push_back({.index = size, .value = smaller});
  return sites;
}

static void shrinkSize(const ReducerState &current, Site site, Editor &editor) {
  auto reach = static_cast<Reach>(site.variant);
  std::string result;
  const char *copied = current.text.ir.data();
  for (const Number &number : findNumbers(current.text.ir)) {
    int64_t value = number.value;
    if (reach == Reach::Derived)
      value = rescale(value, site.index, site.value);
    else if (value == site.index && (reach == Reach::Equal || number.isExtent))
      value = site.value;
    result.append(copied, number.digits.begin()).append(std::to_string(value));
    copied = number.digits.end();
  }
  editor.setText(result + copied);
}

const ReducerStrategy strategies::shrinkSizes{
    .name = "shrink-sizes",
    .summary = "Shrink a size everywhere: in shapes, bounds and launches",
    .stage = ReducerStrategy::Stage::Polish,
    .isBatched = false,
    .variants = 3,
    .findSites = findSizes,
    .editIR = shrinkSize,
};
