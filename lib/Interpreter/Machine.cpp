#include "cg/Interpreter/Machine.h"

namespace cg::interp {

/// Stands for all origins after the taints have run out.
constexpr Taint lastOriginTaint = skippedTaint - 1;

Machine::Machine(const Options &options, const RunPlan &plan,
                 int64_t subgroupSize)
    : options(options), plan(plan), subgroupSize(subgroupSize),
      memory{options.maxBytes} {}

Taint Machine::addOrigin(Origin origin) {
  if (!options.checks)
    return 0;
  std::scoped_lock lock(originsMutex);
  if (origins.size() < lastOriginTaint)
    origins.push_back(std::move(origin));
  else
    origins.back().note.message = "the value comes from here or a later op";
  return origins.size();
}

Origin Machine::getOrigin(Taint taint) {
  std::scoped_lock lock(originsMutex);
  return origins[taint - 1];
}

int64_t Worker::reportSteps() {
  int64_t unreported = steps - reportedSteps;
  reportedSteps = steps;
  return machine.steps += unreported;
}

} // namespace cg::interp
