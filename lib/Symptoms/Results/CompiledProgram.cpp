#include "CompiledProgram.h"

#include "Analysis/RunnerPrograms.h"
#include "Examination.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

/// None unless each of the chosen functions can say what is right.
static std::vector<std::unique_ptr<Examination>>
examineAll(States &states, size_t state, const Conditions &conditions,
           StepBudget &budget) {
  std::vector<std::unique_ptr<Examination>> examinations;
  auto helpers = findRunnerHelpers(states.getProgram(state)->getModule());
  for (func::FuncOp function : states.getProgram(state)->getEntries()) {
    if (conditions.data.function.empty()
            ? helpers.contains(function)
            : conditions.data.function != function.getName())
      continue;
    auto examination = llvm::expectedToOptional(Examination::create(
        states, state, function.getName(), conditions, budget));
    if (!examination ||
        (*examination)->getStanding().kind != Judgement::Kind::Right)
      return {};
    examinations.push_back(std::move(*examination));
  }
  return examinations;
}

llvm::Expected<std::optional<Finding>>
symptoms::judgeCompiledProgram(const Trace &source,
                               const std::vector<std::string> &runner,
                               const Conditions &conditions) {
  States states(source);
  StepBudget budget{conditions.interpreter.maxSteps};
  DeviceProgram device(runner, conditions);
  for (size_t state : states.changed) {
    auto examinations = examineAll(states, state, conditions, budget);
    for (const auto &examination : examinations) {
      // That chooses the data.
      examination->search(state, /*isThorough=*/false);
      auto accusation =
          examination->judgeOnDevice(*states.getProgram(state), device);
      if (!accusation)
        return accusation.takeError();
      if (!*accusation)
        continue;
      Finding finding = (*accusation)->judgement.finding;
      finding.symptom = "wrong-result";
      finding.detail = "on " + conditions.device + ", " + finding.detail;
      return finding;
    }
    if (!examinations.empty())
      return std::nullopt;
  }
  return llvm::createStringError(
      "--device has nothing to compare with, since the program cannot be "
      "interpreted at any step");
}
