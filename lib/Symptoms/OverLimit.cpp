// A kernel exceeds a limit of its target.

#include "Analysis/Limits.h"
#include "Origins.h"
#include "StateSymptom.h"

using namespace mlir;
using namespace cg;
using namespace cg::analysis;

namespace {
class OverLimit final : public symptoms::StateSymptom {
public:
  explicit OverLimit(const Conditions &conditions) : StateSymptom(conditions) {}

  void explain(TestCase &test, Finding &finding) const override {
    symptoms::explainExcess(test, finding.step ? *finding.step + 1 : 0, "",
                            finding);
  }

private:
  /// A pipeline may fold a grid that is too large as it goes on.
  static bool gridStaysTooLarge(TestCase &test, StringRef kernelName) {
    Trace &trace = test.getTrace();
    SharedIR last = trace.getIR(trace.countPassed());
    for (const Kernel &kernel :
         last ? findKernels(last.get()) : std::vector<Kernel>())
      if (kernel.name == kernelName)
        return llvm::any_of(findExceededLimits(profileKernel(kernel)),
                            [](const ExceededLimit &excess) {
                              return excess.metric == "workgroups";
                            });
    return true;
  }

  std::optional<Finding> inspect(TestCase &test,
                                 Operation *root) const override {
    for (const Profile &profile : scope.profileKernels(root))
      for (const ExceededLimit &excess : findExceededLimits(profile)) {
        if (excess.metric == "workgroups" &&
            !gridStaysTooLarge(test, profile.kernel.name))
          continue;
        Finding finding{.symptom = "over-limit",
                        .place = symptoms::getPlace(profile.kernel),
                        .detail = excess.message,
                        .signature = excess.metric.str()};
        auto largest =
            llvm::max_element(excess.allocations, [](auto &a, auto &b) {
              return a.bytes < b.bytes;
            });
        if (largest != excess.allocations.end())
          finding.place = {finding.place.function, OpSite::of(largest->op).op,
                           formatLocation(largest->loc)};
        return finding;
      }
    return std::nullopt;
  }
};
} // namespace

symptoms::Created symptoms::createOverLimit(StringRef,
                                            const Conditions &conditions) {
  return std::make_unique<OverLimit>(conditions);
}
