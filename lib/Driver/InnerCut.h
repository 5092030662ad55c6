// Cutting a run at a pass that a step runs itself. What such a step will run is
// known only once it does, so a cut is tried before it is given out.

#ifndef CG_DRIVER_INNERCUT_H
#define CG_DRIVER_INNERCUT_H

#include "RunSetup.h"

namespace cg {

/// Makes the run of `slice` on `ir` start at its inner start, and leave out its
/// inner skips. Takes those parts out of `slice` that need no further check.
llvm::Error applyInnerCuts(const RunSetup &setup, llvm::StringRef ir,
                           Slice &slice, RunOptions &options);

/// Fails if a step that `slice` names did not come up in `expanded`.
llvm::Error checkInnerSteps(const Trace &expanded, const Slice &slice);

/// The state of `expanded` at a cut that has been checked.
size_t findState(const Trace &expanded, const InnerCut &cut);

/// How a run goes on from a cut to the very end that it would have had.
struct Resumption {
  /// For a snapshot: the rest of the step, as plain steps.
  Pipeline rest;
  /// What has to stand above the IR for `--start-before`; often nothing.
  std::string comment;
};

/// The last step of `test` is the one that is cut. Fails with the reason if
/// there is no such way.
llvm::Expected<Resumption> findResumption(const RunSetup &setup, TestCase &test,
                                          const InnerCut &cut,
                                          bool needsPlainSteps);

} // namespace cg

#endif // CG_DRIVER_INNERCUT_H
