// The outputs differ from the input program's, or undefined behaviour appears
// that it lacked.

#include "Analysis/RunnerPrograms.h"
#include "Pipelines/Resume.h"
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
  Search(TestCase &test, const Conditions &conditions, StepBudget &budget,
         bool isThorough)
      : test(test), trace(test.getTrace()), states(trace, test.whole),
        conditions(conditions), budget(budget), isThorough(isThorough) {}

  Expected<std::optional<Finding>> run() {
    if (trace.getOutcome().kind == Outcome::Kind::NotRun)
      return std::nullopt;
    if (Error error = establish())
      return error;
    if (examinations.empty())
      return describeUnusableInput();
    for (const auto &examination : examinations) {
      if (auto found = examination->search(accusation ? accusation->state - 1
                                                      : trace.countPassed(),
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
        trace.getOutcome().kind != Outcome::Kind::Passed)
      return std::nullopt;
    return checkOnDevice();
  }

  std::optional<Accusation> accusation;

private:
  void addRemark(const std::string &line) {
    test.remark += (test.remark.empty() ? "" : "\n") + line;
  }

  /// With several functions and no word on which to run, all that can be are.
  Error examineFunctions(size_t state) {
    SmallVector<FunctionChoice> choices;
    auto helpers = findRunnerHelpers(states.getProgram(state)->getModule());
    for (func::FuncOp function : states.getProgram(state)->getEntries())
      choices.push_back({function.getName().str(),
                         /*isSelfCheck=*/conditions.data.inputs.empty() &&
                             !helpers.contains(function)});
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
    if (!trace.getIR(0) && !isThorough)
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
         step < (examinations.empty() ? trace.countPassed() : first); ++step)
      test.notJudged[step] =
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
    test.leaveRestUnjudged();
    if (!isFaulty)
      return std::nullopt;
    test.notJudged.clear();
    if (conditions.data.inputs.empty())
      finding.notes.emplace_back(
          "if the function needs other data than random, give --input");
    finding.symptom = "wrong-result";
    return test.atState(0, std::move(finding));
  }

  /// Says what keeps a clean result from being sure.
  void noteLimits() {
    test.leaveRestUnjudged();
    if (!omission.empty())
      test.doubt = omission;
    for (const auto &examination : examinations) {
      std::string reason;
      for (size_t state = examination->lastRight + 1;
           state <= trace.countPassed(); ++state) {
        if (auto found = examination->unjudged.find(state);
            found != examination->unjudged.end())
          reason = found->second;
        if (!reason.empty())
          test.notJudged.try_emplace(state - 1, reason);
      }
      std::string name = "@" + examination->getName();
      if (std::string blind = examination->findBlindOutput(); !blind.empty())
        test.doubt = llvm::formatv(
            "in the input program's {0}, {1} on the data that was tried, which "
            "judges nothing; give other data with --input",
            name, blind);
      if (examination->isSampled)
        test.doubt = "only a sample of the workgroups was run; a higher "
                     "--max-steps runs all";
      if (std::string sets = examination->describeSkippedSets(); !sets.empty())
        test.scope = sets;
      if (examination->hasSkippedStates)
        addRemark(name + " is too long to run after every step; a fault that a "
                         "later step mends would not show");
      if (std::string ranges = examination->getInputs().describeRanges();
          !ranges.empty())
        addRemark(llvm::formatv(
            "{0} is not defined on all integers, and was run with {1}", name,
            ranges));
    }
    if (conditions.device.empty())
      noteMachineCode();
    if (!test.notJudged.empty() && conditions.device.empty() &&
        trace.getOutcome().kind == Outcome::Kind::Passed)
      test.advice = "--device judges the compiled program";
  }

  void noteMachineCode() {
    std::vector<std::string> names;
    for (size_t step : findMachineCodeSteps(trace))
      if (!test.notJudged.contains(step))
        names.push_back(test.pipeline.steps[step].describe());
    if (!names.empty())
      addRemark("the machine code from " + llvm::join(names, " and ") +
                " was not run, only the optimized LLVM IR behind it; --device "
                "runs that code");
  }

  Expected<std::optional<Finding>> checkOnDevice() {
    SharedProgram compiled = states.getProgram(trace.countPassed());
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
      if (std::vector<size_t> steps = findMachineCodeSteps(trace);
          !steps.empty())
        accusation->lastRight = std::min(accusation->lastRight, steps.front());
      SharedProgram last =
          states.getProgram(states.limitToShadows(accusation->lastRight));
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
    test.notJudged.erase(test.notJudged.lower_bound(first),
                         test.notJudged.end());
    addRemark("the compiled program is right on " + conditions.device);
    return std::nullopt;
  }

  /// Whether the steps from `start` to `end` give a right program without
  /// `step`.
  bool isRightWithout(size_t step, size_t start, size_t end,
                      function_ref<bool(const SharedProgram &)> isRight) {
    std::optional<std::string> bytes = trace.getBytes(start);
    if (!bytes)
      return false;
    Pipeline others = sliceToResume(test.pipeline, start, end);
    others.steps.erase(others.steps.end() - (end - step));
    TestCase without = test.vary(*bytes, others);
    Trace &shorter = without.getTrace();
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
    test.remark = test.doubt = test.scope = test.advice = "";
    test.notJudged.erase(test.notJudged.lower_bound(first),
                         test.notJudged.end());
    std::vector<size_t> suspects, needed;
    for (size_t suspect : states.getBetween(lastRight, state))
      suspects.push_back(suspect - 1);
    if (suspects.empty())
      suspects.push_back(state - 1);
    if (suspects.size() == 1)
      return test.atStep(suspects.front(), std::move(finding));

    finding.needsWholeRun = true;
    for (size_t step : suspects)
      if (isThorough && test.canRun() &&
          isRightWithout(step, lastRight, state, isRight))
        needed.push_back(step);
    if (needed.size() == 1) {
      finding.notes.emplace_back("without this step, the result is right");
      return test.atStep(needed.front(), std::move(finding));
    }
    for (const auto &[unknown, reason] : accuser->unjudged)
      if (unknown > lastRight && unknown < state)
        test.notJudged[unknown - 1] = reason;
    finding.candidates = needed.empty() ? suspects : needed;
    finding.doubt = needed.empty()
                        ? "the IR between them cannot be judged"
                        : "the result is right without any one of them";
    finding.doubt +=
        "; a --baseline-pipeline that is right would narrow it down";
    size_t lastCandidate = finding.candidates.back();
    return test.atStep(lastCandidate, std::move(finding));
  }

  TestCase &test;
  Trace &trace;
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

  std::optional<Finding> find(TestCase &test) const override {
    std::optional<Finding> finding = search(test, /*isThorough=*/false);
    // What follows are smaller cases. One that runs much longer has lost the
    // bound of a loop.
    constexpr int64_t margin = 4, leastSteps = 5'000'000;
    if (finding && !conditions.baseline)
      budget.limit = std::min(budget.limit,
                              std::max(margin * budget.mostUsed, leastSteps));
    return finding;
  }

  std::optional<Finding> findFirst(TestCase &test) const override {
    return search(test, /*isThorough=*/true);
  }

  void explain(TestCase &test, Finding &finding) const override {
    std::optional<Accusation> accusation = std::exchange(latest, std::nullopt);
    // Where the interpreter stops at a fault, it has said where that is. But an
    // undefined value is noticed only at the end.
    if (!accusation || !finding.step || finding.needsWholeRun ||
        (!finding.place.op.empty() &&
         !StringRef(finding.detail).contains(" of output ") &&
         !StringRef(finding.detail).starts_with("assertion")))
      return;
    Trace &trace = test.getTrace();
    Program before(trace.getIR(*finding.step), *finding.step),
        after(getIRWithBitcode(trace, *finding.step + 1), *finding.step + 1);
    auto observe = [&](bool isAfter, interp::Observer &observer) {
      return accusation->reference->observe(
          isAfter ? after : before, accusation->judgement.isRounded, observer);
    };
    findFirstBadDispatch(observe, finding);
    // That takes two more runs, on one core.
    constexpr int64_t longRun = 200'000'000;
    if (finding.place.op.empty() && budget.mostUsed < longRun &&
        !after.hasBitcode())
      findFirstBadOp(observe, finding);
  }

  ObservedValues observeValues(Operation *root) const override {
    return observeFirstValues(root, conditions);
  }

private:
  std::optional<Finding> search(TestCase &test, bool isThorough) const {
    auto start = std::chrono::steady_clock::now();
    Search search(test, conditions, budget, isThorough);
    Expected<std::optional<Finding>> finding = search.run();
    if (isThorough)
      latest = std::move(search.accusation);
    std::chrono::duration<double> spent =
        std::chrono::steady_clock::now() - start;
    test.seconds = std::max(test.seconds, spent.count());
    if (finding)
      return *finding;
    test.remark = toString(finding.takeError());
    test.isUndecidable = true;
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
