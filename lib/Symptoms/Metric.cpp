// A metric of a kernel passes a bound, or in no kernel reaches one.

#include "Analysis/Metrics.h"
#include "WantSymptom.h"

using namespace mlir;
using namespace cg;
using analysis::Metric;
using llvm::formatv;

namespace {
struct Reading {
  int64_t value;
  OpSite place;
};
} // namespace

/// For a metric of memory, the largest allocation; else just the function.
static OpSite locateMetric(const Metric &metric,
                           const analysis::Profile &profile) {
  OpSite place{symptoms::getPlace(profile.kernel).function};
  int64_t largest = 0;
  for (const analysis::Allocation &allocation : profile.allocations) {
    StringRef space = allocation.space == MemorySpace::Global
                          ? "heap"
                          : getName(allocation.space);
    if (metric.name != space.str() + "-bytes" || allocation.bytes <= largest)
      continue;
    largest = allocation.bytes.value_or(0);
    place = {place.function, OpSite::of(allocation.op).op,
             formatLocation(allocation.loc)};
  }
  return place;
}

/// The highest value in any kernel. `whyUnknown` is set if some has none.
static std::optional<Reading> readMetric(const Metric &metric,
                                         const symptoms::Scope &scope,
                                         Operation *root,
                                         std::string &whyUnknown) {
  std::optional<Reading> highest;
  for (const analysis::Profile &profile : scope.profileKernels(root))
    if (analysis::MetricValue value = metric.measure(profile);
        value && (!highest || *value > highest->value))
      highest = {*value, locateMetric(metric, profile)};
    else if (whyUnknown.empty())
      whyUnknown = metric.explainUnknown(profile);
  return highest;
}

namespace {
class MetricAbove final : public symptoms::StateSymptom {
public:
  MetricAbove(const Metric &metric, int64_t bound, const Conditions &conditions)
      : StateSymptom(conditions), metric(metric), bound(bound),
        baseline(conditions.baseline) {}

  /// If the baseline passes the bound on its way too, it is the end that tells
  /// the two apart, and no one step.
  std::optional<Finding> findFirst(TestCase &test) const override {
    wasRead = false;
    std::optional<Finding> first = find(test);
    for (size_t step = 0; !wasRead && step < test.pipeline.steps.size(); ++step)
      test.notJudged.try_emplace(step, "no kernel has a value of " +
                                           metric.name.str());
    if (!first || !baseline || !lasts(test))
      return first;
    TestCase &other = test.getBaseline(*baseline);
    if (lasts(other) || !find(other))
      return first;
    Trace &trace = test.getTrace();
    std::optional<Finding> last =
        inspect(test, trace.getIR(trace.countPassed()).get());
    last->detail += " at the end";
    return last;
  }

  void explain(TestCase &test, Finding &finding) const override {
    SharedIR before =
        finding.step ? test.getTrace().getIR(*finding.step) : nullptr;
    std::string why;
    if (auto old = before ? readMetric(metric, scope, before.get(), why)
                          : std::nullopt;
        old && why.empty())
      finding.notes.push_back(
          formatv("before the step it was at most {0}", old->value));
  }

private:
  std::optional<Finding> inspect(TestCase &, Operation *root) const override {
    std::optional<Reading> reading =
        readMetric(metric, scope, root, whyUnjudged);
    wasRead |= reading.has_value();
    if (!reading || reading->value <= bound)
      return std::nullopt;
    return Finding{.symptom = "metric",
                   .place = reading->place,
                   .detail = formatv("{0} is {1}, which is more than {2}",
                                     metric.name, reading->value, bound)};
  }

  const Metric &metric;
  int64_t bound;
  std::optional<Pipeline> baseline;
  mutable bool wasRead = false;
};

class MetricBelow final : public symptoms::WantSymptom {
public:
  MetricBelow(const Metric &metric, int64_t bound, const Conditions &conditions)
      : WantSymptom(
            "metric", metric.name.str(),
            formatv("a kernel whose {0} is {1} or more", metric.name, bound),
            conditions),
        metric(metric), bound(bound) {}

private:
  FailureOr<std::optional<OpSite>> look(Trace &trace,
                                        size_t state) const override {
    SharedIR ir = trace.getIR(state);
    auto reading =
        ir ? readMetric(metric, scope, ir.get(), whyUnjudged) : std::nullopt;
    if (!reading || (reading->value < bound && !whyUnjudged.empty()))
      return failure();
    return reading->value >= bound ? std::optional(reading->place)
                                   : std::nullopt;
  }

  const Metric &metric;
  int64_t bound;
};
} // namespace

symptoms::Created symptoms::createMetric(StringRef condition,
                                         const Conditions &conditions) {
  size_t sign = condition.find_first_of("<>");
  int64_t bound = 0;
  if (sign == StringRef::npos ||
      condition.substr(sign + 1).trim().getAsInteger(10, bound))
    return llvm::createStringError(
        "expected metric:NAME>V or metric:NAME<V with a whole number V, in "
        "quotes for the shell; got 'metric:" +
        condition + "'");
  llvm::Expected<const Metric &> metric =
      analysis::findMetric(condition.take_front(sign).trim());
  if (!metric)
    return metric.takeError();
  if (condition[sign] == '>')
    return std::make_unique<MetricAbove>(*metric, bound, conditions);
  return std::make_unique<MetricBelow>(*metric, bound, conditions);
}
