// A script finds the IR that the steps leave interesting.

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
    StringRef ir = trial.ir;
    if (!trial.pipeline.steps.empty() || trial.options.print) {
      const Outcome &outcome = trial.getOutcomeWithIR();
      if (outcome.kind != Outcome::Kind::Passed)
        return std::nullopt;
      ir = outcome.ir;
    }
    ContainedResult result = runCommandOn(command, ir, trial.options.limits);
    trial.seconds = std::max(trial.seconds, result.seconds);
    trial.peakBytes = std::max(trial.peakBytes, result.peakBytes);
    std::string detail = "the script " + result.describeEnd();
    bool hasEnded = result.end == ContainedResult::End::Exited ||
                    result.end == ContainedResult::End::Signalled;
    if (!hasEnded || result.hasSucceeded() == mustFail) {
      StringRef lastWords = StringRef(result.log).rtrim().take_back(1000);
      trial.remark =
          detail + (lastWords.empty() ? "" : ", saying:\n" + lastWords.str());
      return std::nullopt;
    }
    Finding finding;
    finding.symptom = mustFail ? "script-fails" : "script";
    finding.detail = detail;
    return finding;
  }

private:
  std::vector<std::string> command;
  bool mustFail = false;
};
} // namespace

symptoms::Created symptoms::createScript(StringRef command) {
  return Script::create(command, /*mustFail=*/false);
}

symptoms::Created symptoms::createFailingScript(StringRef command) {
  return Script::create(command, /*mustFail=*/true);
}
