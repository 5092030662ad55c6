// The engine of the reducer. It applies strategies for as long as that gives a
// smaller case that a predicate accepts.

#ifndef CG_REDUCE_SEARCH_H
#define CG_REDUCE_SEARCH_H

#include "Strategy.h"
#include "llvm/ADT/DenseSet.h"

namespace cg {

struct SearchOptions {
  Syntax syntax;
  ContextFactory makeContext;
  std::vector<const ReducerStrategy *> strategies;
  /// How many candidates are tested at once. The result does not depend on it.
  unsigned jobs = 1;
  /// What making one candidate may use.
  double editSeconds = 10;
  size_t editBytes = 0;
  bool needsStep = true;

  /// These are called in child processes. The last may be empty.
  std::function<bool(const Case &)> isInteresting;
  std::function<std::optional<std::string>(const Case &)> runSteps;
  std::function<llvm::DenseMap<mlir::Value, mlir::Attribute>(mlir::Operation *)>
      observeValues;

  /// Called with the start, and with each better case. An error ends the
  /// search.
  std::function<llvm::Error(const Case &, const Size &)> onGain;
  /// Called after each candidate.
  std::function<void(const ReducerStrategy &)> onProgress;
};

/// Reduces `start`, which has to be interesting, until no strategy gains or the
/// process is interrupted.
llvm::Error search(Case start, const SearchOptions &options);

} // namespace cg

#endif // CG_REDUCE_SEARCH_H
