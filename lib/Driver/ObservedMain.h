// The opt tool's work where the steps do not run in its own process: under
// --blame, --tool, --timeout, --baseline-pipeline and the flags of viewers.

#ifndef CG_DRIVER_OBSERVEDMAIN_H
#define CG_DRIVER_OBSERVEDMAIN_H

#include "OptRun.h"
#include "RunSetup.h"
#include "cg/Driver/RunViewer.h"

namespace cg {
class RecordedRun;

struct ObservedRequest {
  const OptRequest &opt;
  const RunFlags &flags;
  /// The symptom, under --blame.
  std::optional<std::string> blame;
  /// Only those that are requested.
  RecordedRun *recorded = nullptr;
  std::vector<RunViewer *> viewers;
  std::string outputName;

  bool isWanted() const;
};

/// Returns the exit status.
int runObserved(const ObservedRequest &request);

} // namespace cg

#endif // CG_DRIVER_OBSERVEDMAIN_H
