// The outputs differ from the input program's, or undefined behaviour appears
// that it lacked.

#include "Results/Examination.h"
#include "Results/Observation.h"
#include "Symptoms.h"

#include <chrono>

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;
using llvm::Error;
using llvm::Expected;

namespace {
/// One search along one run, in all the functions that are chosen.
class Search {
public:
  Search(Trial &trial, const Conditions &conditions, StepBudget &budget,
         bool isThorough)
      : trial(trial), history(trial.getHistory()), states(history),
        conditions(conditions), budget(budget), isThorough(isThorough) {}

  Expected<std::optional<Finding>> run() {
    if (history.getOutcome().kind == Outcome::Kind::NotRun)
      return std::nullopt;
    if (Error error = establish())
      return error;
    if (examinations.empty())
      return describeUnusableInput();
    for (const auto &examination : examinations) {
      if (auto found = examination->search(accusation ? accusation->state - 1
                                                      : history.countPassed(),
                                           isThorough))
        std::tie(accusation, accuser) = std::pair(found, examination.get());
      if (accusation && !isThorough)
        break;
    }
    if (accusation)
      return pinDown([&](const SharedProgram &program) {
        return accusation->reference->agrees(
            *program, accusation->reference->run(*program));
      });
    noteLimits();
    if (conditions.device.empty() ||
        history.getOutcome().kind != Outcome::Kind::Passed)
      return std::nullopt;
    return checkOnDevice();
  }

  std::optional<Accusation> accusation;

private:
  void addRemark(const std::string &line) {
    trial.remark += (trial.remark.empty() ? "" : "\n") + line;
  }

  /// With several functions and no word on which to run, all that can be are.
  Error examineFunctions(size_t state) {
    SmallVector<FunctionChoice> choices;
    for (func::FuncOp function : states.getProgram(state)->getEntries())
      choices.push_back({function.getName().str(),
                         /*isSelfCheck=*/conditions.data.inputs.empty()});
    if (choices.empty() && conditions.data.function.empty()) {
      standing =
          Judgement::unknown(states.getProgram(state)->describeAbsence());
      return Error::success();
    }
    auto chosen = selectFunctions(choices, conditions.data);
    if (!chosen)
      return chosen.takeError();
    omission.clear();
    for (size_t index : *chosen) {
      const std::string &name = choices[index].name;
      auto examination =
          Examination::create(states, state, name, conditions, budget);
      if (!examination && chosen->size() == 1)
        return examination.takeError();
      Judgement own =
          examination ? (*examination)->getStanding()
                      : Judgement::unknown(toString(examination.takeError()));
      if (own.kind == Judgement::Kind::Right)
        examinations.push_back(std::move(*examination));
      else
        omission = "@" + name + " was left out: " + own.finding.detail;
      if (own.kind > standing.kind)
        standing = own;
    }
    return Error::success();
  }

  /// The reference is the input. If the interpreter cannot run that, it is the
  /// first state that it can.
  Error establish() {
    if (!history.getIR(0) && !isThorough)
      return llvm::createStringError("the input cannot be read here");
    for (size_t state : states.changed) {
      Judgement earlier = standing;
      Error error = examineFunctions(first = state);
      if (error && state == 0)
        return error;
      llvm::consumeError(std::move(error));
      if (state > 0)
        standing = earlier;
      if (!examinations.empty() || standing.kind == Judgement::Kind::Wrong ||
          !isThorough || budget.totalUsed > budget.limit / 8)
        break;
    }
    for (size_t step = 0;
         step < (examinations.empty() ? history.countPassed() : first); ++step)
      trial.notJudged[step] =
          "the input cannot be interpreted: " + standing.finding.detail;
    return Error::success();
  }

  Expected<std::optional<Finding>> describeUnusableInput() {
    Finding finding = standing.finding;
    bool isFaulty = standing.kind == Judgement::Kind::Wrong;
    if (!isThorough)
      return llvm::createStringError(
          (isFaulty ? "the input itself goes wrong: "
                    : "the input cannot be interpreted: ") +
          finding.detail);
    trial.leaveRestUnjudged();
    if (!isFaulty)
      return std::nullopt;
    trial.notJudged.clear();
    if (conditions.data.inputs.empty())
      finding.notes.emplace_back(
          "if the function needs other data than random, give --input");
    finding.symptom = "wrong-result";
    return trial.atState(0, std::move(finding));
  }

  /// Says what keeps a clean result from being sure.
  void noteLimits() {
    trial.leaveRestUnjudged();
    if (!omission.empty())
      trial.doubt = omission;
    for (const auto &examination : examinations) {
      std::string reason;
      for (size_t state = examination->lastRight + 1;
           state <= history.countPassed(); ++state) {
        if (auto found = examination->unjudged.find(state);
            found != examination->unjudged.end())
          reason = found->second;
        if (!reason.empty())
          trial.notJudged.try_emplace(state - 1, reason);
      }
      std::string name = "@" + examination->getName();
      if (std::string blind = examination->findBlindOutput(); !blind.empty())
        trial.doubt = llvm::formatv(
            "in the input program's {0}, {1} on the data that was tried, which "
            "judges nothing; give other data with --input",
            name, blind);
      if (examination->isSampled)
        trial.doubt = "only a sample of the workgroups was run; a higher "
                      "--max-steps runs all";
      if (std::string sets = examination->describeSkippedSets(); !sets.empty())
        trial.scope = sets;
      if (examination->hasSkippedStates)
        addRemark(name + " is too long to run after every step; a fault that a "
                         "later step mends would not show");
      if (std::string ranges = examination->getInputs().describeRanges();
          !ranges.empty())
        addRemark(llvm::formatv(
            "{0} is not defined on all integers, and was run with {1}", name,
            ranges));
    }
    if (!trial.notJudged.empty() && conditions.device.empty() &&
        history.getOutcome().kind == Outcome::Kind::Passed)
      trial.advice = "--device judges the compiled program";
  }

  Expected<std::optional<Finding>> checkOnDevice() {
    SharedProgram compiled = states.getProgram(history.countPassed());
    Expected<DeviceProgram> device =
        DeviceProgram::create(compiled->root.get(), conditions);
    if (!device)
      return device.takeError();
    for (const auto &examination : examinations) {
      if (Error error = examination->judgeOnDevice(*compiled, *device)
                            .moveInto(accusation))
        return error;
      if (!accusation)
        continue;
      accuser = examination.get();
      Finding &finding = accusation->judgement.finding;
      finding.detail = "on " + conditions.device + ", " + finding.detail;
      finding.needsWholeRun = true;
      SharedProgram last = states.getProgram(accusation->lastRight);
      Finding pinned = pinDown([&](const SharedProgram &program) {
        auto other = llvm::expectedToOptional(
            DeviceProgram::create(program->root.get(), conditions));
        auto judgement =
            other ? llvm::expectedToOptional(
                        accusation->reference->judge(*last, *program, *other))
                  : std::nullopt;
        return judgement && judgement->kind == Judgement::Kind::Right;
      });
      // The reducer drops steps, so it cannot hold on to one.
      if (!isThorough)
        std::tie(pinned.step, pinned.pass) = std::pair(std::nullopt, "");
      return pinned;
    }
    trial.notJudged.erase(trial.notJudged.lower_bound(first),
                          trial.notJudged.end());
    addRemark("the compiled program is right on " + conditions.device);
    return std::nullopt;
  }

  /// Whether the steps from `start` to `end` give a right program without
  /// `step`.
  bool isRightWithout(size_t step, size_t start, size_t end,
                      function_ref<bool(const SharedProgram &)> isRight) {
    std::optional<std::string> bytes = history.getBytes(start);
    if (!bytes)
      return false;
    Pipeline others = trial.pipeline.slice(start, end);
    others.steps.erase(others.steps.begin() + (step - start));
    Trial without = trial.vary(*bytes, others);
    History &shorter = without.getHistory();
    return shorter.getOutcome().kind == Outcome::Kind::Passed &&
           isRight(std::make_shared<Program>(shorter.getIR(others.steps.size()),
                                             end));
  }

  /// The fault came in one of the steps since the last state that was right.
  /// Of several, one is named only if it is the one without which all is well.
  Finding pinDown(function_ref<bool(const SharedProgram &)> isRight) {
    auto [state, lastRight] =
        std::pair(accusation->state, accusation->lastRight);
    Finding finding = accusation->judgement.finding;
    finding.symptom = "wrong-result";
    trial.remark = trial.doubt = trial.scope = trial.advice = "";
    trial.notJudged.erase(trial.notJudged.lower_bound(first),
                          trial.notJudged.end());
    std::vector<size_t> suspects, needed;
    for (size_t suspect : states.getBetween(lastRight, state))
      suspects.push_back(suspect - 1);
    if (suspects.empty())
      suspects.push_back(state - 1);
    if (suspects.size() == 1)
      return trial.atStep(suspects.front(), std::move(finding));

    finding.needsWholeRun = true;
    for (size_t step : suspects)
      if (isThorough && trial.canRun() &&
          isRightWithout(step, lastRight, state, isRight))
        needed.push_back(step);
    if (needed.size() == 1) {
      finding.notes.emplace_back("without this step, the result is right");
      return trial.atStep(needed.front(), std::move(finding));
    }
    for (const auto &[unknown, reason] : accuser->unjudged)
      if (unknown > lastRight && unknown < state)
        trial.notJudged[unknown - 1] = reason;
    finding.candidates = needed.empty() ? suspects : needed;
    finding.doubt = needed.empty()
                        ? "the IR between them cannot be judged"
                        : "the result is right without any one of them";
    finding.doubt +=
        "; a --baseline-pipeline that is right would narrow it down";
    size_t lastCandidate = finding.candidates.back();
    return trial.atStep(lastCandidate, std::move(finding));
  }

  Trial &trial;
  History &history;
  States states;
  const Conditions &conditions;
  StepBudget &budget;
  bool isThorough;
  /// The state that says what is right.
  size_t first = 0;
  std::vector<std::unique_ptr<Examination>> examinations;
  Examination *accuser = nullptr;
  /// Of a function that cannot be a reference, if there is one.
  Judgement standing;
  std::string omission;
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
    std::optional<Accusation> accusation = std::exchange(latest, std::nullopt);
    // Where the interpreter stops at a fault, it has said where that is. But an
    // undefined value is noticed only at the end.
    if (!accusation || !finding.step || finding.needsWholeRun ||
        (!finding.place.op.empty() &&
         !StringRef(finding.detail).contains(" of output ") &&
         !StringRef(finding.detail).starts_with("assertion")))
      return;
    History &history = trial.getHistory();
    Program before(history.getIR(*finding.step), *finding.step),
        after(history.getIR(*finding.step + 1), *finding.step + 1);
    auto observe = [&](bool isAfter, interp::Observer &observer) {
      return accusation->reference->observe(
          isAfter ? after : before, accusation->judgement.isRounded, observer);
    };
    findFirstBadDispatch(observe, finding);
    // That takes two more runs, on one core.
    constexpr int64_t longRun = 200'000'000;
    if (finding.place.op.empty() && budget.mostUsed < longRun)
      findFirstBadOp(observe, finding);
  }

  ObservedValues observeValues(Operation *root) const override {
    return observeFirstValues(root, conditions);
  }

private:
  std::optional<Finding> search(Trial &trial, bool isThorough) const {
    auto start = std::chrono::steady_clock::now();
    Search search(trial, conditions, budget, isThorough);
    Expected<std::optional<Finding>> finding = search.run();
    if (isThorough)
      latest = std::move(search.accusation);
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
  /// Behind the finding of `findFirst`, until it is explained.
  mutable std::optional<Accusation> latest;
};
} // namespace

Created symptoms::createWrongResult(StringRef, const Conditions &conditions) {
  SmallVector<StringRef> names = {"all"};
  for (const DataSet &set : getDataSets())
    names.push_back(set.name);
  if (!conditions.dataSet.empty() &&
      !llvm::is_contained(names, conditions.dataSet))
    return llvm::createStringError(
        "there is no data set '" + conditions.dataSet +
        "'; choose from: " + llvm::join(names, ", "));
  return std::make_unique<WrongResult>(conditions);
}
