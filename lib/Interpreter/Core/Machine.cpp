#include "Machine.h"

namespace cg::interp {

/// The last stands for all that come after the taints have run out.
constexpr size_t maxOrigins = skippedTaint - saturatedTaint - 1;

Machine::Machine(const Options &options, const RunPlan &plan,
                 const Hardware &hardware)
    : options(options), plan(plan), subgroupSize(hardware.subgroupSize),
      flushesMatrixSubnormals(hardware.flushesMatrixSubnormals),
      memory{options.maxBytes},
      graph(plan.ordered.empty() ? nullptr : std::make_unique<SyncGraph>()) {}

Taint Machine::addOrigin(Origin origin) {
  if (!options.checks)
    return 0;
  std::scoped_lock lock(originsMutex);
  if (origins.size() < maxOrigins)
    origins.push_back(std::move(origin));
  else
    origins.back().note.message = "the value comes from here or a later op";
  return saturatedTaint + origins.size();
}

Taint Machine::addSaturation(mlir::Operation *op) {
  if (!saturatingOp)
    saturatingOp = op;
  return options.checks ? saturatedTaint : 0;
}

Origin Machine::getOrigin(Taint taint) {
  if (taint == saturatedTaint)
    return {FailureKind::Poison,
            {saturatingOp.load()->getLoc(),
             "this op converts a float that is out of range"}};
  std::scoped_lock lock(originsMutex);
  return origins[taint - saturatedTaint - 1];
}

} // namespace cg::interp
