// One whole reduction: from the user's input to a repro that has been replayed.

#ifndef CG_REDUCE_REDUCTION_H
#define CG_REDUCE_REDUCTION_H

#include "Oracle.h"
#include "Repro.h"
#include "Strategy.h"

namespace cg {

struct ReductionState {
  Finding finding;
  Size before, now;
  Pipeline pipeline;
  unsigned testsRun = 0;
  /// The signal that cut the search short, or 0.
  int interrupt = 0;
  /// Whether the written file was seen to fail in a fresh process.
  bool isReplayed = false;
};

/// What a reduction needs from the tool around it.
struct ReductionHooks {
  std::function<std::vector<RunLine>(const Repro &)> getRunLines;
  /// Keeps the best result so far; the last call has the final one.
  std::function<llvm::Error(llvm::StringRef file)> save;
  /// Whether the failure shows in a fresh process that is given this file.
  /// Child processes may call this.
  std::function<bool(llvm::StringRef file)> replay;
  /// Called after each candidate, with the name of its strategy.
  std::function<void(const ReductionState &, llvm::StringRef strategy)>
      onProgress;
  /// If set, is called before the last save, with a test of whether the result
  /// fails alike under another runner.
  std::function<void(llvm::function_ref<bool(const Runner &)>)> dropFlags = {};
};

llvm::Expected<ReductionState>
reduce(const Case &input, const Setup &setup,
       llvm::ArrayRef<const ReducerStrategy *> strategies,
       const ReductionHooks &hooks);

} // namespace cg

#endif // CG_REDUCE_REDUCTION_H
