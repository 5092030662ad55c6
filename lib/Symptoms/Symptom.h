// What is wrong with a compile, as a predicate that reduction, replay and blame
// share.

#ifndef CG_SYMPTOMS_SYMPTOM_H
#define CG_SYMPTOMS_SYMPTOM_H

#include "TestCase.h"
#include "cg/Interpreter/Options.h"
#include "cg/Runtime/DataFlags.h"

namespace cg {

/// What symptoms are judged under, beside the IR and the steps.
struct Conditions {
  /// For a symptom that runs nothing, `function` says where to look.
  DataOptions data = {};
  /// The one set of data to judge results on, or `all`. By default, as many as
  /// a budget allows.
  std::string dataSet = {};
  std::optional<Pipeline> baseline = {};
  /// As cg-run takes it; empty for none.
  std::string device = {};
  /// The path of cg-run.
  std::string runTool = {};
  /// The interpreter's host threads; 0 is one for each core.
  unsigned jobs = 0;
  /// Its budgets and its size of a subgroup.
  interp::Options interpreter = {};
  /// Whether the steps can make only the ops that are registered here.
  bool knowsAllOps = false;
  /// Whether the user has said how long a step may take.
  bool hasTimeout = false;
  /// If set, is told what a long search is doing.
  std::function<void(const std::string &)> showProgress = {};
};

/// A constant for each value that was seen.
using ObservedValues = llvm::DenseMap<mlir::Value, mlir::Attribute>;

class Symptom {
public:
  virtual ~Symptom();

  /// Whether it shows, and at which step if that comes at little cost.
  virtual std::optional<Finding> find(TestCase &test) const = 0;

  /// Likewise, but takes the trouble to find the first step.
  virtual std::optional<Finding> findFirst(TestCase &test) const {
    return find(test);
  }

  /// Whether it is there when the run ends, and not just on the way.
  virtual bool lasts(TestCase &test) const { return find(test).has_value(); }

  /// Adds to a finding in `test` its op, its origin and notes.
  virtual void explain(TestCase &test, Finding &finding) const {}

  /// If the symptom executes IR: what the values in `root` first hold.
  virtual ObservedValues observeValues(mlir::Operation *root) const {
    return ObservedValues();
  }

protected:
  /// Set by a look at one state, if the IR is there and yet does not tell.
  mutable std::string whyUnjudged;
};

/// Parses `NAME[:ARGUMENT]`. Empty text gives the symptom that shows as the
/// first one of the detectable symptoms that does.
llvm::Expected<std::unique_ptr<Symptom>>
parseSymptom(llvm::StringRef text, const Conditions &conditions = {});

/// What it takes to judge a symptom.
struct SymptomTraits {
  /// A step fails with it.
  bool isFailure = false;
  /// Its text names a command that is run.
  bool namesCommand = false;
  /// It runs the program on data.
  bool executes = false;
  /// It is the want of something, which only a baseline shows to be possible.
  bool isRelative = false;
  /// It times a device, so runs disturb each other.
  bool isTimed = false;
};

/// All false for text that names no symptom.
SymptomTraits getSymptomTraits(llvm::StringRef text);

/// The forms of all symptoms, for help and for errors.
std::string listSymptoms();

/// The limits of a run of which nothing has been measured yet.
Limits getFirstLimits(llvm::StringRef symptom, bool isForeign,
                      std::optional<double> timeoutSeconds,
                      std::optional<size_t> memoryBytes);

} // namespace cg

#endif // CG_SYMPTOMS_SYMPTOM_H
