// The scale of an element is a product of one factor for each axis. They are
// fitted to the logarithms of the magnitudes by Tukey's median polish, over
// short segments of each line, so that a scale may also change along a line.

#include "LocalScale.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <map>

using namespace cg;
using namespace llvm;

static constexpr int binsPerOctave = 16;

static int getBin(float magnitude) {
  return int(std::floor(magnitude * binsPerOctave));
}

namespace {
/// How many magnitudes lie in each bin.
struct Histogram {
  std::map<int, int64_t> counts;

  int64_t countAround(int bin, int reach) const {
    int64_t count = 0;
    for (auto at = counts.lower_bound(bin - reach);
         at != counts.end() && at->first <= bin + reach; ++at)
      count += at->second;
    return count;
  }

  /// Whether the values there stand alone or heap up, as computed ones do not.
  bool isSpike(int bin) const {
    constexpr int nearbyOctaves = 4;
    int64_t own = countAround(bin, 1),
            nearby = countAround(bin, nearbyOctaves * binsPerOctave);
    return own == nearby || (own > 1 && 4 * own > nearby);
  }

  /// One spike can hide a smaller one beside it.
  void removeSpikes() {
    for (size_t before = 0;
         std::exchange(before, counts.size()) != counts.size();)
      std::erase_if(counts, [whole = *this](const auto &entry) {
        return whole.isSpike(entry.first);
      });
  }

  /// The bin of the median. There has to be one.
  int findMedian() const {
    int64_t above = countAround(0, INT_MAX) / 2;
    auto at = counts.rbegin();
    while ((above -= at->second) >= 0)
      ++at;
    return at->first;
  }
};
} // namespace

/// Whether negative values lie all among the positive ones and are far smaller,
/// as after GELU. That squeezes the values, and not their errors.
static bool areNegativesSqueezed(const HostTensor &tensor,
                                 ArrayRef<float> magnitudes) {
  double sums[2] = {};
  int64_t counts[2] = {}, signChanges = 0;
  bool wasNegative = false;
  for (auto [position, magnitude] : enumerate(magnitudes)) {
    if (std::isnan(magnitude))
      continue;
    bool isNegative = tensor.getDouble(position) < 0;
    sums[isNegative] += magnitude;
    ++counts[isNegative];
    signChanges += isNegative != std::exchange(wasNegative, isNegative);
  }
  constexpr int64_t fewestChanges = 16, octavesApart = 3;
  return signChanges >= std::max(fewestChanges, (counts[0] + counts[1]) / 8) &&
         sums[1] / counts[1] + octavesApart < sums[0] / counts[0];
}

LocalScale::LocalScale(const HostTensor &tensor)
    : magnitudes(tensor.type.getNumElements(), NAN) {
  Histogram histogram;
  bool hasSign[2] = {};
  for (auto [position, magnitude] : enumerate(magnitudes)) {
    double value = tensor.getDouble(position);
    if (value == 0 || !std::isfinite(value))
      continue;
    magnitude = float(std::log2(std::abs(value)));
    ++histogram.counts[getBin(magnitude)];
    hasSign[value < 0] = true;
  }
  histogram.removeSpikes();
  if (histogram.counts.empty())
    return;
  int median = histogram.findMedian();
  for (float &magnitude : magnitudes)
    if (!std::isnan(magnitude) && getBin(magnitude) > median &&
        !histogram.counts.contains(getBin(magnitude)))
      magnitude = NAN;
  if (areNegativesSqueezed(tensor, magnitudes)) {
    Histogram positives;
    for (auto [position, magnitude] : enumerate(magnitudes))
      if (tensor.getDouble(position) < 0)
        magnitude = NAN;
      else if (!std::isnan(magnitude))
        ++positives.counts[getBin(magnitude)];
    median = positives.findMedian();
  }
  scales.assign(magnitudes.size(), float(median) / binsPerOctave);

  // Long axes come first, since they tell most.
  std::vector<std::pair<int64_t, int64_t>> axes;
  int64_t stride = 1;
  for (int64_t extent : reverse(tensor.type.shape))
    if (extent > 1)
      axes.emplace_back(extent, std::exchange(stride, stride * extent));
  sort(axes, [](auto a, auto b) {
    return std::pair(-a.first, a.second) < std::pair(-b.first, b.second);
  });
  for (size_t round = 0; round < std::min<size_t>(axes.size(), 2); ++round)
    for (auto [extent, step] : axes)
      fitAxis(extent, step);
  if (hasSign[0] != hasSign[1] && hasLongLowTail())
    scales.clear();
}

void LocalScale::fitAxis(int64_t extent, int64_t stride) {
  constexpr int64_t longestSegment = 32;
  int64_t segments = divideCeil(extent, longestSegment);
  for (int64_t outer = 0; outer < std::ssize(scales); outer += extent * stride)
    for (int64_t segment = 0; segment < segments; ++segment) {
      int64_t begin = extent * segment / segments,
              end = extent * (segment + 1) / segments;
      for (int64_t inner = 0; inner < stride; ++inner)
        fitSegment(outer + begin * stride + inner, end - begin, stride);
    }
}

void LocalScale::fitSegment(int64_t first, int64_t count, int64_t stride) {
  SmallVector<float, 32> residuals;
  for (int64_t i = 0, at = first; i < count; ++i, at += stride)
    if (!std::isnan(magnitudes[at]))
      residuals.push_back(magnitudes[at] - scales[at]);
  if (residuals.empty())
    return;
  // The copies of a broadcast are one sample.
  sort(residuals);
  residuals.erase(unique(residuals), residuals.end());
  size_t middle = residuals.size() / 2;
  float shift = std::max(residuals[(residuals.size() - 1) / 2], 0.0f);
  // That k samples are all under t times their scale has a chance of about
  // (2t)^k. A scale falls only if no segment should be that unlucky.
  constexpr double riskOfAnySegment = 1e-3;
  double logChance = (residuals[middle] + 1) * double(middle + 1);
  if (logChance < 0 &&
      logChance < std::log2(riskOfAnySegment * count / scales.size()))
    shift = residuals[middle];
  for (int64_t i = 0, at = first; i < count; ++i, at += stride)
    scales[at] += shift;
}

/// Whether more elements are far under their scale than cancelling explains,
/// even in a square. Such are exponentials, which are as exact when small.
bool LocalScale::hasLongLowTail() const {
  constexpr float farUnder = -7;
  constexpr double mostByChance = 0.06;
  int64_t all = 0, low = 0;
  for (auto [magnitude, scale] : zip(magnitudes, scales)) {
    all += !std::isnan(magnitude);
    low += magnitude - scale < farUnder;
  }
  return low > 1 + mostByChance * all;
}

double LocalScale::at(int64_t position) const {
  return scales.empty() ? 0 : std::exp2(double(scales[position]));
}
