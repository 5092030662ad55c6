// Holding on to one failure: finding it in the input, and then telling whether
// a smaller case still has that very one.

#ifndef CG_REDUCE_ORACLE_H
#define CG_REDUCE_ORACLE_H

#include "Symptoms/Symptom.h"
#include "WorkItem.h"

namespace cg {

/// How cases are run and judged.
struct Setup {
  const Runner &runner;
  /// The same, but with `importer`, if there is one.
  const Runner &reader;
  Importer *importer = nullptr;
  ContextFactory makeContext;
  /// The command of the tool that runs the steps; empty if this process does.
  std::string tool;
  /// Set if the one step is the command of a compiler.
  std::vector<std::string> command = {};
  /// For messages.
  std::string inputName;
  /// As `parseSymptom` takes it.
  std::string symptom;
  Conditions conditions = {};
  /// Each is chosen by measurement if not given.
  std::optional<double> timeoutSeconds;
  std::optional<size_t> memoryBytes;
  std::optional<unsigned> repeats;
  unsigned jobs = 1;
  std::function<void(const llvm::Twine &)> note;

  bool isForeign() const { return !tool.empty(); }
  /// For a run of which nothing has been measured yet.
  RunOptions getFirstRunOptions() const;
};

/// Says what happened in a test in which the symptom did not show.
std::string describeAbsence(TestCase &test, const Setup &setup);

class Oracle {
public:
  /// Fails, with a message for the user, unless the symptom shows in `input`.
  static llvm::Expected<Oracle> establish(const Setup &setup,
                                          const Case &input);

  /// The failure as it shows in `candidate`, if it is the same. Child processes
  /// may call this.
  std::optional<Finding> find(const Case &candidate) const;

  std::optional<Finding> runOnce(const Runner &runner,
                                 const Case &candidate) const;

  /// The IR that the steps leave, if they pass.
  std::optional<std::string> runSteps(const Case &steps,
                                      PrintOptions print) const;

  /// See `Symptom::observeValues`.
  ObservedValues observeValues(mlir::Operation *root) const {
    return symptom->observeValues(root);
  }

  unsigned getTestCount() const { return *testCount; }

  /// The input, in the syntax of all candidates, less the steps after the
  /// failing one.
  Case start;
  Syntax syntax;
  Finding reference;
  /// Those under which candidates are judged.
  Conditions conditions;
  /// A candidate is interesting if the failure shows in one of this many runs.
  unsigned repeats = 1;
  /// What the first run was given, and what it took.
  Limits firstLimits;
  double firstSeconds = 0;
  RunOptions options;

private:
  explicit Oracle(const Setup &setup);
  llvm::Error findReference(const Case &input);
  const Runner &getRunner() const {
    return syntax.importer ? setup.reader : setup.runner;
  }
  void adaptConditions(const Case &input);
  void adaptLimits(TestCase &first);
  void probeFlakiness(const Case &input);
  llvm::Error chooseSyntax(const Case &input);
  llvm::Expected<std::string> convert(const Case &input) const;

  const Setup &setup;
  /// Whether the tool has to print a candidate before it is tested.
  bool testsOwnSyntax = false;
  std::unique_ptr<Symptom> symptom;
  std::shared_ptr<std::atomic<unsigned>> testCount;
};

} // namespace cg

#endif // CG_REDUCE_ORACLE_H
