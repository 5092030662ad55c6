// A step fails with an error: its own, or the verifier's on what it left.

#include "Symptoms.h"
#include "llvm/Support/Regex.h"

using namespace cg;
using llvm::StringRef;

namespace {
class Diagnosed final : public symptoms::FailureSymptom {
public:
  static symptoms::Created create(StringRef name, Outcome::Kind kind,
                                  StringRef pattern) {
    auto symptom = std::make_unique<Diagnosed>();
    symptom->name = name;
    symptom->kind = kind;
    if (pattern.empty())
      return symptom;
    if (std::string reason; !symptom->regex.emplace(pattern).isValid(reason))
      return llvm::createStringError("bad regular expression '" + pattern +
                                     "': " + reason);
    return symptom;
  }

  std::optional<Finding> find(TestCase &test) const override {
    const Outcome &outcome = test.getOutcome();
    if (outcome.kind != kind)
      return std::nullopt;
    std::vector<std::string> messages = outcome.messages;
    if (messages.empty())
      messages.emplace_back("(no diagnostic)");
    for (StringRef message : messages) {
      if (regex && !regex->match(message))
        continue;
      Finding finding = test.atFailedStep(name);
      finding.detail = message.split('\n').first;
      finding.signature = normalizeMessage(message, test.ir);
      // Many messages are the same whichever op they are about.
      if (StringRef op = findSubject(outcome.log, message);
          !message.contains(op))
        finding.signature += " [" + op.str() + "]";
      return finding;
    }
    return std::nullopt;
  }

private:
  StringRef name;
  Outcome::Kind kind = Outcome::Kind::Error;
  std::optional<llvm::Regex> regex;
};
} // namespace

symptoms::Created symptoms::createError(StringRef regex, const Conditions &) {
  return Diagnosed::create("error", Outcome::Kind::Error, regex);
}

symptoms::Created symptoms::createInvalidIR(StringRef regex,
                                            const Conditions &) {
  return Diagnosed::create("invalid-ir", Outcome::Kind::InvalidIR, regex);
}
