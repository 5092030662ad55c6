// A script finds the IR interesting: for reduction that which the steps leave,
// and for blame that of any step.

#include "Support/Command.h"
#include "Symptoms.h"

using namespace cg;
using llvm::StringRef;

namespace {
class Script final : public Symptom {
public:
  static symptoms::Created create(StringRef line, bool mustFail) {
    auto script = std::make_unique<Script>();
    script->mustFail = mustFail;
    if (llvm::Error error =
            parseCommand(line, "script").moveInto(script->command))
      return error;
    return script;
  }

  std::optional<Finding> find(Trial &trial) const override {
    if (trial.pipeline.steps.empty() && !trial.options.print)
      return judge(trial, trial.ir);
    const Outcome &outcome = trial.getOutcomeWithIR();
    if (outcome.kind != Outcome::Kind::Passed)
      return std::nullopt;
    return judge(trial, outcome.ir);
  }

  std::optional<Finding> findFirst(Trial &trial) const override {
    History &history = trial.getHistory();
    std::string obstacle;
    for (size_t state = 0; state <= history.countPassed(); ++state) {
      if (state == 0 || history.getRecord(state - 1).hasChanged) {
        std::optional<std::string> text = history.getText(state);
        obstacle = text ? "" : "the IR is not at hand";
        if (auto finding = text ? judge(trial, *text, &obstacle) : std::nullopt)
          return trial.sinceLastJudged(state, *finding);
      }
      if (!obstacle.empty() && state > 0)
        trial.notJudged[state - 1] = obstacle;
    }
    trial.leaveRestUnjudged();
    return std::nullopt;
  }

private:
  /// `obstacle` gets the reason if the script gives no answer.
  std::optional<Finding> judge(Trial &trial, StringRef ir,
                               std::string *obstacle = nullptr) const {
    ContainedResult result = runCommandOn(command, ir, trial.options.limits);
    trial.seconds = std::max(trial.seconds, result.seconds);
    trial.peakBytes = std::max(trial.peakBytes, result.peakBytes);
    std::string detail = "the script " + result.describeEnd();
    bool hasEnded = result.end == ContainedResult::End::Exited ||
                    result.end == ContainedResult::End::Signalled;
    if (!hasEnded && obstacle)
      *obstacle = detail;
    if (hasEnded && result.hasSucceeded() != mustFail)
      return Finding{.symptom = mustFail ? "script-fails" : "script",
                     .detail = detail};
    StringRef lastWords = StringRef(result.log).rtrim().take_back(1000);
    trial.remark =
        detail + (lastWords.empty() ? "" : ", saying:\n" + lastWords.str());
    return std::nullopt;
  }

  std::vector<std::string> command;
  bool mustFail = false;
};
} // namespace

symptoms::Created symptoms::createScript(StringRef command,
                                         const Conditions &) {
  return Script::create(command, /*mustFail=*/false);
}

symptoms::Created symptoms::createFailingScript(StringRef command,
                                                const Conditions &) {
  return Script::create(command, /*mustFail=*/true);
}
