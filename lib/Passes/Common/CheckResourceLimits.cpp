#include "Passes.h"

#include "Analysis/Limits.h"
#include "Dialect/Targets.h"
#include "Passes/Kernel/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_CHECKRESOURCELIMITSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static LogicalResult checkKernel(gpu::LaunchOp launch) {
  if (!getTarget(launch))
    return failure();
  analysis::Profile profile =
      analysis::profileKernel(analysis::findKernels(launch).front());
  for (const analysis::Allocation &buffer : profile.allocations)
    if (!buffer.bytes && !buffer.isOfLaunch &&
        buffer.space != MemorySpace::Global)
      return emitError(buffer.loc)
             << "a buffer in " << getName(buffer.space)
             << " memory needs a static size, but is a " << buffer.description;

  std::vector<analysis::ExceededLimit> exceeded =
      analysis::findExceededLimits(profile);
  for (const analysis::ExceededLimit &limit : exceeded) {
    InFlightDiagnostic error = emitError(launch.getLoc()) << limit.message;
    for (const analysis::Allocation &buffer : limit.allocations)
      if (buffer.bytes)
        error.attachNote(buffer.loc)
            << *buffer.bytes << " bytes for " << buffer.description;
  }
  return success(exceeded.empty());
}

namespace {
struct CheckResourceLimits final
    : cg::impl::CheckResourceLimitsPassBase<CheckResourceLimits> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), checkKernel)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
