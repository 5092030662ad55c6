// Which step is at fault for a symptom.

#ifndef CG_BLAME_BLAME_H
#define CG_BLAME_BLAME_H

#include "Comparison.h"
#include "Symptoms/Symptom.h"
#include "llvm/Support/JSON.h"

namespace cg {

struct Verdict {
  /// The numbers are the exit statuses of `--blame`.
  enum class Status { Named = 0, NotFound = 1, Undecided = 3 };
  Status getStatus() const {
    return !doubt.empty() ? Status::Undecided
           : step         ? Status::Named
                          : Status::NotFound;
  }

  /// The symptom's text: as it was given, or as it was detected.
  std::string symptom;
  /// None if the symptom does not show.
  std::optional<Finding> finding;
  /// Why not, if the symptom has more to say.
  std::string remark;
  /// What it was looked for on, if that was less than is usual.
  std::string scope;
  /// If undecided: why, and what would decide it; and the steps that may be at
  /// fault. None is then named.
  std::string doubt;
  std::vector<Step> candidates;
  /// The step that is named. One that the pipeline lacks is the baseline's.
  std::optional<Step> step;
  bool isStepLeftOut = false;
  /// The step of `finding->origin`.
  std::optional<Step> originStep;
  /// Where those two ran passes themselves: the innermost one at fault.
  std::optional<Step> innerStep, innerOriginStep;

  std::optional<Rewrite> rewrite;
  /// Otherwise `rewrite` is only the last pattern that was tried.
  bool isRewriteAtFault = false;
  std::optional<Change> change;

  /// The steps of which nothing is known, and why.
  std::vector<std::pair<Step, std::string>> notJudged;

  /// With a baseline; and the fewest of its differences that bring the symptom.
  std::optional<Comparison> comparison;
  std::vector<size_t> culprits;

  /// For the caller to fill in.
  std::string snapshot, reduceCommand;

  void print(llvm::raw_ostream &os) const;
  llvm::json::Object toJson() const;
};

/// `symptom` is as `parseSymptom` takes it. Fails if it cannot be looked for.
llvm::Expected<Verdict> blame(TestCase &test, llvm::StringRef symptom,
                              const Conditions &conditions);

/// `culprits` are indices of differences, which are then marked.
void printComparison(const Comparison &comparison,
                     llvm::ArrayRef<size_t> culprits, llvm::raw_ostream &os);
llvm::json::Object toJson(const Comparison &comparison);

} // namespace cg

#endif // CG_BLAME_BLAME_H
