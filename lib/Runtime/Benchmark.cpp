#include "Errors.h"
#include "Execution.h"

using namespace cg;
using namespace llvm;

Expected<Timing> cg::measure(Device &device, ArrayRef<DeviceWork> work) {
  constexpr double batchSeconds = 2e-3, totalSeconds = 0.1;
  constexpr double maxItemsInBatch = 1000, minSamples = 3, maxSamples = 25;
  if (work.empty())
    return Timing();

  std::vector<double> samples;
  CG_TRY(
      device.timeBatch(work, /*repeats=*/1, /*samples=*/1).moveInto(samples));
  double estimate = std::max(samples.front(), 1e-7);
  int64_t repeats = std::max(
      1.0, std::min(batchSeconds / estimate, maxItemsInBatch / work.size()));
  int64_t count =
      std::clamp(totalSeconds / (estimate * repeats), minSamples, maxSamples);
  CG_TRY(device.timeBatch(work, repeats, count).moveInto(samples));
  sort(samples);
  return Timing{samples[count / 2] / repeats, samples.front() / repeats,
                samples.back() / repeats, repeats * count};
}
