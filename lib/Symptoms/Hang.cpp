// A step outlasts its time limit.

#include "Symptoms.h"
#include "llvm/Support/FormatVariadic.h"

using namespace cg;

namespace {
struct Hang final : symptoms::FailureSymptom {
  std::optional<Finding> find(Trial &trial) const override {
    const Outcome &outcome = trial.getOutcome();
    if (outcome.kind != Outcome::Kind::Hang)
      return std::nullopt;
    Finding finding = trial.atFailedStep("hang");
    finding.detail =
        llvm::formatv("still running after {0:f1} s", outcome.limitSeconds);
    return finding;
  }
};
} // namespace

symptoms::Created symptoms::createHang(llvm::StringRef, const Conditions &) {
  return std::make_unique<Hang>();
}
