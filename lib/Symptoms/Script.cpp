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

  std::optional<Finding> find(TestCase &test) const override {
    if (test.pipeline.steps.empty() && !test.options.print)
      return judge(test, test.ir);
    const Outcome &outcome = test.getOutcomeWithIR();
    if (outcome.kind != Outcome::Kind::Passed)
      return std::nullopt;
    return judge(test, outcome.ir);
  }

  std::optional<Finding> findFirst(TestCase &test) const override {
    Trace &trace = test.getTrace();
    std::string obstacle;
    for (size_t state = 0; state <= trace.countPassed(); ++state) {
      if (state == 0 || trace.hasChanged(state - 1)) {
        std::optional<std::string> text = trace.getText(state);
        obstacle = text ? "" : "the IR is not at hand";
        if (auto finding = text ? judge(test, *text, &obstacle) : std::nullopt)
          return test.sinceLastJudged(state, *finding);
      }
      if (!obstacle.empty() && state > 0)
        test.notJudged[state - 1] = obstacle;
    }
    test.leaveRestUnjudged();
    return std::nullopt;
  }

private:
  /// `obstacle` gets the reason if the script gives no answer.
  std::optional<Finding> judge(TestCase &test, StringRef ir,
                               std::string *obstacle = nullptr) const {
    ContainedResult result = runCommandOn(command, ir, test.options.limits);
    test.seconds = std::max(test.seconds, result.seconds);
    test.peakBytes = std::max(test.peakBytes, result.peakBytes);
    std::string detail = "the script " + result.describeEnd();
    bool hasEnded = result.end == ContainedResult::End::Exited ||
                    result.end == ContainedResult::End::Signalled;
    if (!hasEnded && obstacle)
      *obstacle = detail;
    if (hasEnded && result.hasSucceeded() != mustFail)
      return Finding{.symptom = mustFail ? "script-fails" : "script",
                     .detail = detail};
    StringRef lastWords = StringRef(result.log).rtrim().take_back(1000);
    test.remark =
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
