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
  /// A pipeline may fold a grid that is too large as it goes on, and a whole
  /// compiler may let shared buffers overlap before it counts them.
  static bool isMendedLater(TestCase &test, StringRef kernelName,
                            StringRef metric) {
    Trace &trace = test.getTrace();
    size_t end = trace.countPassed();
    bool isWhole = trace.isWhole(end);
    if (isWhole && metric != "workgroups")
      return false;
    for (size_t state : llvm::reverse(llvm::seq(isWhole ? end : 0, end + 1))) {
      SharedIR last = trace.showsFunction(state, "@" + kernelName.str())
                          ? trace.getIR(state)
                          : nullptr;
      for (const Kernel &kernel :
           last ? findKernels(last.get()) : std::vector<Kernel>())
        if (kernel.name == kernelName && findTargetLimits(kernel))
          return llvm::none_of(findExceededLimits(profileKernel(kernel)),
                               [&](const ExceededLimit &excess) {
                                 return excess.metric == metric;
                               });
    }
    return false;
  }

  std::optional<Finding> inspect(TestCase &test,
                                 Operation *root) const override {
    for (const Profile &profile : scope.profileKernels(root))
      for (const ExceededLimit &excess : findExceededLimits(profile)) {
        if (isMendedLater(test, profile.kernel.name, excess.metric))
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
