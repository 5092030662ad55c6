// The outputs differ from the input program's, or undefined behaviour appears
// that it lacked.

#include "Results/Examiner.h"
#include "Results/Observation.h"
#include "Symptoms.h"

#include <chrono>

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;
using llvm::Error;
using llvm::Expected;

namespace {
/// One search along one run.
class Search {
public:
  Search(Trial &trial, const Conditions &conditions, StepBudget &budget,
         bool isThorough)
      : trial(trial), history(trial.getHistory()), conditions(conditions),
        budget(budget), isThorough(isThorough) {}

  Expected<std::optional<Finding>> run() {
    if (history.getOutcome().kind == Outcome::Kind::NotRun)
      return std::nullopt;
    if (Error error = establish())
      return error;
    if (examiner.references.empty())
      return describeFaultyInput();
    if (std::optional<Finding> finding = scan())
      return finding;
    trial.leaveRestUnjudged();
    if (std::optional<Finding> finding = checkBeyondSamples())
      return finding;
    for (const std::string &omission : examiner.omissions)
      addRemark("left out " + omission);
    noteWideAllowance();
    if (conditions.device.empty() ||
        history.getOutcome().kind != Outcome::Kind::Passed)
      return std::nullopt;
    return checkOnDevice();
  }

private:
  void addRemark(const std::string &line) {
    trial.remark += (trial.remark.empty() ? "" : "\n") + line;
  }

  void noteWideAllowance() {
    constexpr double wide = 0.1;
    double widest = 0;
    for (const auto &reference : examiner.references)
      widest = std::max(widest, reference->getRelativeAllowance());
    if (isThorough && widest > wide && !conditions.data.rtol &&
        !conditions.data.atol)
      addRemark(llvm::formatv("narrow sums were allowed to be off by {0:P0}; "
                              "--rtol sets another bound",
                              widest));
  }

  /// The reference is the input. If that is too large for the interpreter, it
  /// is the first state whose launches can be sampled.
  Error establish() {
    std::string firstProblem;
    for (size_t state = 0; state <= history.countPassed(); ++state) {
      SharedIR ir = history.getIR(state);
      if (!ir && state == 0 && !history.isRecorded())
        return llvm::createStringError("the input cannot be read here");
      if (ir && (state == 0 || history.getRecord(state - 1).hasChanged)) {
        if (Error error =
                Examiner::create(ir, conditions, budget).moveInto(examiner))
          return error;
        lastRight = state;
        if (!examiner.references.empty() ||
            (state == 0 && examiner.standing.kind == Judgement::Kind::Wrong))
          return Error::success();
        if (firstProblem.empty())
          firstProblem = examiner.standing.finding.detail;
      }
      if (state == history.countPassed() || !isThorough)
        break;
      trial.notJudged[state] =
          "the IR before it cannot be interpreted: " + firstProblem;
    }
    return llvm::createStringError("the input cannot be interpreted: " +
                                   firstProblem);
  }

  Expected<std::optional<Finding>> describeFaultyInput() {
    Finding finding = examiner.standing.finding;
    if (!isThorough)
      return llvm::createStringError("the input itself goes wrong: " +
                                     finding.detail);
    if (conditions.data.inputs.empty())
      finding.notes.emplace_back(
          "if the function needs other data than random, give --input");
    return conclude(0, std::move(finding));
  }

  Finding conclude(size_t state, Finding finding) {
    finding.symptom = "wrong-result";
    trial.notJudged.erase(trial.notJudged.lower_bound(state - (state > 0)),
                          trial.notJudged.end());
    return trial.atState(state, std::move(finding));
  }

  std::optional<Finding> scan() {
    Judgement last;
    for (size_t state = lastRight + 1; state <= history.countPassed();
         ++state) {
      if (history.getRecord(state - 1).hasChanged) {
        last = examiner.judge(history.getIR(state).get());
        if (last.isRight())
          rightStates.push_back(state);
      }
      if (last.kind == Judgement::Kind::Wrong)
        return pinDown(state, last.finding, [&](Operation *root) {
          return examiner.judge(root).isRight();
        });
      if (last.isRight())
        lastRight = state;
      else
        trial.notJudged[state - 1] = last.finding.detail;
      isSampled |= last.kind == Judgement::Kind::RightInSample;
    }
    return std::nullopt;
  }

  /// A fault outside the samples would last, so the last state shows it.
  std::optional<Finding> checkBeyondSamples() {
    if (!isSampled)
      return std::nullopt;
    auto judgeWhole = [&](size_t state) {
      return examiner.judge(history.getIR(state).get(), /*runWhole=*/true);
    };
    Judgement worst = judgeWhole(rightStates.back());
    if (worst.kind == Judgement::Kind::Unknown)
      addRemark("of large launches, only a sample of the workgroups was run");
    if (worst.kind != Judgement::Kind::Wrong)
      return std::nullopt;
    size_t state = *llvm::partition_point(
        ArrayRef(rightStates).drop_back(), [&](size_t at) {
          Judgement judgement = judgeWhole(at);
          if (judgement.kind == Judgement::Kind::Wrong)
            worst = judgement;
          return judgement.kind != Judgement::Kind::Wrong;
        });
    return conclude(state, worst.finding);
  }

  Expected<std::optional<Finding>> checkOnDevice() {
    size_t last = history.countPassed();
    SharedIR compiled = history.getIR(last);
    if (!compiled)
      return llvm::createStringError(
          "what the steps leave cannot be read here");
    Expected<Judgement> judgement =
        examiner.judgeOnDevice(compiled.get(), conditions);
    if (!judgement)
      return judgement.takeError();
    if (judgement->isRight()) {
      trial.notJudged.erase(trial.notJudged.lower_bound(lastRight),
                            trial.notJudged.end());
      addRemark("the compiled program is right on " + conditions.device);
    }
    if (judgement->kind != Judgement::Kind::Wrong)
      return std::nullopt;
    Finding finding = judgement->finding;
    finding.symptom = "wrong-result";
    finding.detail = "on " + conditions.device + ", " + finding.detail;
    finding.needsWholeRun = true;
    if (!isThorough)
      return finding;
    return pinDown(last, finding, [&](Operation *root) {
      auto verdict =
          llvm::expectedToOptional(examiner.judgeOnDevice(root, conditions));
      return verdict && verdict->isRight();
    });
  }

  /// The fault came in one of the steps since the last state that was right.
  /// Where there are several, it is the last without which all is well.
  Finding pinDown(size_t state, Finding finding,
                  function_ref<bool(Operation *)> isRight) {
    finding.needsWholeRun |= lastRight + 1 < state;
    std::optional<std::string> start;
    if (isThorough && trial.canRun() && lastRight + 1 < state)
      start = history.getBytes(lastRight);
    if (!start)
      return conclude(state, std::move(finding));
    for (size_t step = state; step-- > lastRight;) {
      if (!history.getRecord(step).hasChanged)
        continue;
      Pipeline others = trial.pipeline.slice(lastRight, state);
      others.steps.erase(others.steps.begin() + (step - lastRight));
      Trial without = trial.vary(*start, others);
      History &shorter = without.getHistory();
      SharedIR end = shorter.getOutcome().kind == Outcome::Kind::Passed
                         ? shorter.getIR(others.steps.size())
                         : nullptr;
      if (end && isRight(end.get())) {
        finding.notes.emplace_back("without this step, the result is right");
        return conclude(step + 1, std::move(finding));
      }
    }
    finding.notes.push_back(
        "it shows only here, and may come from any step since " +
        trial.pipeline.steps[lastRight].describe());
    return conclude(state, std::move(finding));
  }

  Trial &trial;
  History &history;
  const Conditions &conditions;
  StepBudget &budget;
  bool isThorough, isSampled = false;
  Examiner examiner;
  size_t lastRight = 0;
  /// Those that a step changed.
  std::vector<size_t> rightStates;
};

class WrongResult final : public Symptom {
public:
  explicit WrongResult(Conditions conditions)
      : conditions(std::move(conditions)),
        budget{this->conditions.interpreter.maxSteps} {}

  std::optional<Finding> find(Trial &trial) const override {
    std::optional<Finding> finding = search(trial, /*isThorough=*/false);
    // What follows are smaller cases. One that runs much longer has lost the
    // bound of a loop.
    constexpr int64_t margin = 4, leastSteps = 5'000'000;
    if (finding && !conditions.baseline)
      budget.limit = std::min(budget.limit,
                              std::max(margin * budget.mostUsed, leastSteps));
    return finding;
  }

  std::optional<Finding> findFirst(Trial &trial) const override {
    return search(trial, /*isThorough=*/true);
  }

  void explain(Trial &trial, Finding &finding) const override {
    // Where the interpreter stops at a fault, it has said where that is. But an
    // undefined value is noticed only at the end.
    if (!finding.step || (!finding.place.op.empty() &&
                          !StringRef(finding.detail).contains(" of output ") &&
                          !StringRef(finding.detail).starts_with("assertion")))
      return;
    History &history = trial.getHistory();
    SharedIR before = history.getIR(*finding.step),
             after = history.getIR(*finding.step + 1);
    if (!before || !after)
      return;
    auto examiner =
        llvm::expectedToOptional(Examiner::create(before, conditions, budget));
    if (!examiner || examiner->references.empty())
      return;
    if (examiner->references.size() > 1)
      examiner->judge(after.get());
    Reference &reference =
        examiner->accuser ? *examiner->accuser : *examiner->references.front();
    findFirstBadDispatch(reference, before.get(), after.get(), finding);
    if (finding.place.op.empty())
      findFirstBadOp(reference, before.get(), after.get(), finding);
  }

  ObservedValues observeValues(Operation *root) const override {
    return observeFirstValues(root, conditions);
  }

private:
  std::optional<Finding> search(Trial &trial, bool isThorough) const {
    auto start = std::chrono::steady_clock::now();
    Expected<std::optional<Finding>> finding =
        Search(trial, conditions, budget, isThorough).run();
    std::chrono::duration<double> spent =
        std::chrono::steady_clock::now() - start;
    trial.seconds = std::max(trial.seconds, spent.count());
    if (finding)
      return *finding;
    trial.remark = toString(finding.takeError());
    trial.isUndecidable = true;
    return std::nullopt;
  }

  Conditions conditions;
  mutable StepBudget budget;
};
} // namespace

Created symptoms::createWrongResult(StringRef, const Conditions &conditions) {
  return std::make_unique<WrongResult>(conditions);
}
