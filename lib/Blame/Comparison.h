// Two pipelines on one input.

#ifndef CG_BLAME_COMPARISON_H
#define CG_BLAME_COMPARISON_H

#include "Change.h"
#include "Pipelines/Difference.h"
#include "Symptoms/TestCase.h"

namespace cg {

struct Comparison {
  struct Metric {
    std::string kernel, name;
    /// None where a side lacks the kernel, or cannot be measured.
    std::optional<int64_t> baseline, own;
    /// The fewest differences that give the baseline this value; empty if that
    /// was not looked into.
    std::vector<size_t> causes = {};
  };

  /// A line for each edit that turns the baseline into the pipeline.
  std::vector<std::string> differences;
  /// The first step after which the IR differs, in words; empty if none.
  std::string divergence;
  std::optional<Change> change;
  /// Of the last IR of each run.
  std::vector<Metric> metrics;
  /// Such as that a run did not get to its end.
  std::vector<std::string> notes;
};

Comparison comparePipelines(TestCase &test, TestCase &baseline,
                            const PipelineDifference &difference);

/// Two runs that are not ours, in one context. Any step may do other things in
/// the one than in the other.
Comparison compareRuns(Trace &own, Trace &baseline);

/// The smallest subset of [0, count) of which `holds` is true, given that it is
/// true of all and false of none. If that has more than two members, it is one
/// from which no member can be dropped.
std::vector<size_t>
findSmallestSet(size_t count,
                llvm::function_ref<bool(llvm::ArrayRef<size_t>)> holds);

} // namespace cg

#endif // CG_BLAME_COMPARISON_H
