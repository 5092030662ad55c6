// The search for the first state in which one function is wrong, over all the
// data that it is judged on.

#ifndef CG_SYMPTOMS_RESULTS_EXAMINATION_H
#define CG_SYMPTOMS_RESULTS_EXAMINATION_H

#include "Coverage.h"
#include "Inputs.h"
#include "Reference.h"
#include "States.h"

namespace cg::symptoms {

struct Accusation {
  /// The first state that is known to be wrong, and the last before it that is
  /// known to be right.
  size_t state, lastRight;
  Judgement judgement;
  std::shared_ptr<Reference> reference;
};

class Examination {
public:
  /// `first` is the state that says what is right. Fails if the data flags do
  /// not suit the function.
  static llvm::Expected<std::unique_ptr<Examination>>
  create(States &states, size_t first, llvm::StringRef function,
         const Conditions &conditions, StepBudget &budget);

  /// What became of the function in the first state. Unless it is right, there
  /// is nothing to search for.
  const Judgement &getStanding() const { return standing; }

  /// Looks at the states up to `last`. Unless `isThorough`, any wrong state
  /// will do, and one that a later step mends may be missed.
  std::optional<Accusation> search(size_t last, bool isThorough);

  /// Judges compiled IR on the data that `search` found right.
  llvm::Expected<std::optional<Accusation>>
  judgeOnDevice(const Program &compiled, const DeviceProgram &device);

  /// What `search` could not tell. The states after `lastRight` are not judged,
  /// for the reasons in `unjudged`.
  size_t lastRight;
  std::map<size_t, std::string> unjudged;
  bool isSampled = false, hasSkippedStates = false;
  /// Empty unless data sets were left out for the time they would take.
  std::string describeSkippedSets() const;
  std::string findBlindOutput() const { return coverage.findBlindOutput(); }
  const Inputs &getInputs() const { return inputs; }
  const std::string &getName() const { return entry->signature.name; }

private:
  Examination(States &states, size_t first, std::shared_ptr<Entry> entry,
              Inputs inputs, Coverage coverage)
      : lastRight(first), states(states), first(first), entry(std::move(entry)),
        inputs(std::move(inputs)), coverage(std::move(coverage)) {}

  void fitInputs();
  void establish();
  Judgement checkRealInput(const Call &call);
  std::shared_ptr<Reference> makeReference(const Recipe &recipe);
  bool probe(const Call &call);
  std::shared_ptr<Reference> makeTellingReference(const Recipe &recipe);
  std::optional<Accusation>
  searchOn(const Recipe &recipe, const std::shared_ptr<Reference> &reference,
           size_t last, bool isThorough, size_t &right);
  std::optional<Accusation> follow(const Recipe &recipe,
                                   const std::shared_ptr<Reference> &reference,
                                   size_t last, bool scans, size_t &right);
  std::optional<Accusation>
  followShadows(const Recipe &recipe,
                const std::shared_ptr<Reference> &reference, size_t last,
                bool scans, size_t &right);
  std::optional<size_t> chooseState(size_t low, size_t last, bool scans,
                                    bool bisects) const;
  void describeData(const Recipe &recipe, Accusation &accusation) const;
  void report(const Recipe &recipe, size_t state) const;

  States &states;
  size_t first;
  std::shared_ptr<Entry> entry;
  Inputs inputs;
  Coverage coverage;
  Judgement standing;
  std::vector<Recipe> recipes, recipesRun, recipesSkipped;
  std::shared_ptr<Reference> firstReference;
  /// The latest shadow run of the input program.
  CallResult probed;
  /// The states that a step rightly approximated; other data changes there too.
  std::set<size_t> approximated;
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_EXAMINATION_H
