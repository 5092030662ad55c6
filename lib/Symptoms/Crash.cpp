// A step dies from a signal, or ends the process.

#include "Symptoms.h"
#include "Trace/StackTrace.h"

using namespace cg;

namespace {
struct Crash final : symptoms::FailureSymptom {
  std::optional<Finding> find(TestCase &test) const override {
    const Outcome &outcome = test.getOutcome();
    if (outcome.kind != Outcome::Kind::Crash)
      return std::nullopt;
    Finding finding = test.atFailedStep("crash");
    finding.detail = finding.signature = outcome.cause;
    finding.frames = outcome.frames;
    if (std::vector<std::string> named = getNamedFrames(outcome.frames);
        !named.empty())
      finding.detail += " (" + llvm::join(named, ", ") + ")";
    for (const std::string &message : outcome.messages) {
      finding.detail += ", after " + message;
      finding.signature += " " + normalizeMessage(message, test.ir);
    }
    return finding;
  }
};
} // namespace

symptoms::Created symptoms::createCrash(llvm::StringRef, const Conditions &) {
  return std::make_unique<Crash>();
}
