// The program, or a kernel that matters to it, takes some times as long on a
// device as under the baseline pipeline.

#include "Results/DeviceProgram.h"
#include "Symptoms.h"

using namespace mlir;
using namespace cg;
using llvm::Expected;
using symptoms::DeviceProgram;

namespace {
class Slower final : public Symptom {
public:
  Slower(double ratio, Conditions conditions)
      : ratio(ratio), conditions(std::move(conditions)) {}

  std::optional<Finding> find(TestCase &test) const override {
    Expected<std::optional<Finding>> finding = measure(test);
    if (finding)
      return *finding;
    test.remark = toString(finding.takeError());
    test.isUndecidable = true;
    return std::nullopt;
  }

private:
  Expected<DeviceProgram> compile(TestCase &test, StringRef name) const {
    Trace &trace = test.getTrace();
    SharedIR last = trace.getIR(test.pipeline.steps.size());
    if (trace.getOutcome().kind != Outcome::Kind::Passed || !last)
      return llvm::createStringError("the " + name +
                                     " does not run to its end");
    return DeviceProgram::create(last.get(), conditions);
  }

  /// A slowdown has to show in each of several turns, since one may be noise.
  Expected<std::optional<Finding>> measure(TestCase &test) const {
    Expected<DeviceProgram> own = compile(test, "pipeline");
    if (!own)
      return own.takeError();
    Expected<DeviceProgram> baseline =
        compile(test.getBaseline(*conditions.baseline), "baseline pipeline");
    if (!baseline)
      return baseline.takeError();
    test.remark = "both pipelines give the same code";
    if (*own == *baseline)
      return std::nullopt;

    constexpr unsigned turns = 2;
    DeviceProgram::Times ownTimes, baselineTimes;
    std::optional<Finding> finding;
    for (unsigned turn = 0; turn < turns && (turn == 0 || finding); ++turn) {
      if (llvm::Error error = takeLeast(*baseline, baselineTimes))
        return error;
      if (llvm::Error error = takeLeast(*own, ownTimes))
        return error;
      finding = compare(ownTimes, baselineTimes);
      test.remark = "the program " + describe(ownTimes[""], baselineTimes[""]);
    }
    return finding;
  }

  static llvm::Error takeLeast(const DeviceProgram &program,
                               DeviceProgram::Times &least) {
    Expected<DeviceProgram::Times> times = program.time();
    if (!times)
      return times.takeError();
    for (const auto &[name, time] : *times) {
      double &entry = least.try_emplace(name, time).first->second;
      entry = std::min(entry, time);
    }
    return llvm::Error::success();
  }

  static std::string describe(double own, double baseline) {
    return llvm::formatv(
        "takes {0:f1} us, {1:f2} times the baseline's {2:f1} us", own,
        own / baseline, baseline);
  }

  std::optional<Finding> compare(DeviceProgram::Times own,
                                 DeviceProgram::Times baseline) const {
    constexpr double leastShare = 0.05;
    std::optional<std::string> worst;
    auto getLoss = [&](const std::string &name) {
      return own[name] - baseline[name];
    };
    for (const auto &[name, time] : own)
      if (baseline[name] > 0 && time >= ratio * baseline[name] &&
          time >= leastShare * own[""] &&
          (worst.value_or("").empty() || getLoss(name) > getLoss(*worst)))
        worst = name;
    if (!worst)
      return std::nullopt;
    return Finding{.symptom = "slower",
                   .place = {worst->empty() ? "" : "@" + *worst},
                   .detail = (worst->empty() ? "the program " : "the kernel ") +
                             describe(own[*worst], baseline[*worst])};
  }

  double ratio;
  Conditions conditions;
};
} // namespace

symptoms::Created symptoms::createSlower(StringRef text,
                                         const Conditions &conditions) {
  double ratio = 0;
  if (text.getAsDouble(ratio) || !(ratio > 1))
    return llvm::createStringError(
        "expected slower:RATIO with a ratio above 1, as in slower:1.2");
  if (!conditions.baseline || conditions.device.empty())
    return llvm::createStringError(
        "the symptom 'slower' needs --baseline-pipeline and --device");
  return std::make_unique<Slower>(ratio, conditions);
}
