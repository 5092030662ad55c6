// A step outlasts its time limit.

#include "Symptoms.h"
#include "llvm/Support/FormatVariadic.h"

using namespace cg;

namespace {
struct Hang final : symptoms::FailureSymptom {
  explicit Hang(bool hasTimeout) : hasTimeout(hasTimeout) {}

  std::optional<Finding> find(TestCase &test) const override {
    const Outcome &outcome = test.getOutcome();
    if (outcome.kind != Outcome::Kind::Hang)
      return std::nullopt;
    Finding finding = test.atFailedStep("hang");
    finding.detail =
        llvm::formatv("still running after {0:f1} s", outcome.limitSeconds);
    if (!hasTimeout && finding.step) {
      finding.candidates = {*finding.step};
      finding.doubt =
          "it may only be slow; --timeout says how long is too long";
    }
    return finding;
  }

  bool hasTimeout;
};
} // namespace

symptoms::Created symptoms::createHang(llvm::StringRef,
                                       const Conditions &conditions) {
  return std::make_unique<Hang>(conditions.hasTimeout);
}
