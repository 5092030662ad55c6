#include "Comparison.h"

#include "Analysis/Metrics.h"
#include "llvm/Support/Regex.h"

#include <numeric>
#include <set>

using namespace mlir;
using namespace cg;

/// By kernel, and by the metric's position in the table.
using Readings = std::map<std::pair<std::string, size_t>, int64_t>;

std::vector<size_t>
cg::findSmallestSet(size_t count, function_ref<bool(ArrayRef<size_t>)> holds) {
  constexpr size_t mostForPairs = 8;
  for (size_t first = 0; first < count && count > 1; ++first)
    if (holds({first}))
      return {first};
  for (size_t first = 0; count > 2 && count <= mostForPairs && first < count;
       ++first)
    for (size_t second = first + 1; second < count; ++second)
      if (holds({first, second}))
        return {first, second};
  std::vector<size_t> set(count);
  std::iota(set.begin(), set.end(), 0);
  for (size_t at = count; at-- > 0 && set.size() > 2;) {
    std::vector<size_t> fewer = set;
    fewer.erase(fewer.begin() + at);
    if (holds(fewer))
      set = std::move(fewer);
  }
  return set;
}

/// Where states are parts of the program, the last that has binaries, or else
/// any kernel.
static SharedIR findLastKernels(Trace &trace) {
  size_t end = trace.countPassed();
  if (trace.isWhole(end))
    return trace.getIR(end);
  for (size_t state : llvm::reverse(llvm::seq(end + 1)))
    if (StringRef(trace.getBytes(state).value_or("")).contains("gpu.binary"))
      return trace.getIR(state);
  for (size_t state : llvm::reverse(llvm::seq(end + 1)))
    if (SharedIR ir = trace.getIR(state);
        ir && !analysis::findKernels(ir.get()).empty())
      return ir;
  return nullptr;
}

static Readings readLastMetrics(Trace &trace,
                                std::string *whyUnknown = nullptr) {
  Readings readings;
  SharedIR last = findLastKernels(trace);
  if (!last)
    return readings;
  for (const analysis::Profile &profile : analysis::profileKernels(last.get()))
    for (auto [index, metric] : llvm::enumerate(analysis::getMetrics()))
      if (analysis::MetricValue value = metric.measure(profile))
        readings[{profile.kernel.name, index}] = *value;
      else if (whyUnknown && whyUnknown->empty())
        *whyUnknown = metric.explainUnknown(profile);
  return readings;
}

/// Gives the kernels of `readings` the names that they have in `own`, where
/// other dispatches before them have changed their numbers.
static Readings matchNames(const Readings &readings, const Readings &own) {
  auto listUnpaired = [](const Readings &side, const Readings &other) {
    std::set<std::string> names;
    for (const Readings::key_type &key : llvm::make_first_range(side))
      names.insert(key.first);
    for (const Readings::key_type &key : llvm::make_first_range(other))
      names.erase(key.first);
    std::vector<StringRef> inOrder(names.begin(), names.end());
    llvm::sort(inOrder, [](StringRef a, StringRef b) {
      return a.compare_numeric(b) < 0;
    });
    static const llvm::Regex number("^(.*_dispatch)_[0-9]+");
    std::map<std::string, std::vector<std::string>> byKind;
    for (StringRef name : inOrder)
      byKind[number.sub("\\1", name)].push_back(name.str());
    return byKind;
  };
  auto theirs = listUnpaired(own, readings);
  std::map<std::string, std::string> renamed;
  for (const auto &[kind, names] : listUnpaired(readings, own))
    for (auto [name, twin] : llvm::zip(names, theirs[kind]))
      renamed[name] = twin;
  Readings matched;
  for (const auto &[key, value] : readings)
    matched[{renamed.try_emplace(key.first, key.first).first->second,
             key.second}] = value;
  return matched;
}

static std::optional<int64_t> lookUp(const Readings &readings,
                                     const Readings::key_type &key) {
  auto found = readings.find(key);
  return found == readings.end() ? std::nullopt : std::optional(found->second);
}

static std::vector<Comparison::Metric>
compareMetrics(TestCase &test, TestCase &baseline,
               const PipelineDifference &difference,
               std::vector<std::string> &notes) {
  constexpr size_t mostEdits = 12;
  size_t edits = difference.getEdits().size();
  std::string why;
  Readings own = readLastMetrics(test.getTrace(), &why),
           other = matchNames(readLastMetrics(baseline.getTrace(), &why), own),
           all = own;
  if (!why.empty())
    notes.push_back("some final metrics are unknown, since " + why);
  all.insert(other.begin(), other.end());
  std::map<std::vector<size_t>, Readings> mixtures;
  auto readMixture = [&](ArrayRef<size_t> chosen) -> const Readings & {
    auto [entry, isNew] = mixtures.try_emplace(chosen.vec());
    if (isNew)
      entry->second = matchNames(
          readLastMetrics(
              test.vary(test.ir, difference.apply(chosen)).getTrace()),
          own);
    return entry->second;
  };

  std::vector<Comparison::Metric> metrics;
  for (const Readings::key_type &key : llvm::make_first_range(all)) {
    Comparison::Metric metric{key.first,
                              analysis::getMetrics()[key.second].name.str(),
                              lookUp(other, key), lookUp(own, key)};
    if (metric.own && metric.baseline && metric.own != metric.baseline &&
        edits <= mostEdits && test.canRun())
      metric.causes = findSmallestSet(edits, [&](ArrayRef<size_t> chosen) {
        return lookUp(readMixture(chosen), key) == metric.own;
      });
    metrics.push_back(std::move(metric));
  }
  return metrics;
}

/// The first step within [begin, end) that changes the IR, in words.
static std::string findActiveStep(Trace &trace, size_t begin, size_t end) {
  for (size_t step = begin; step < end; ++step)
    if (trace.hasChanged(step))
      return trace.getPipeline().steps[step].describe();
  return "";
}

/// Equal steps keep equal IR equal, so it is compared after each stretch in
/// which the pipelines differ.
static void findDivergence(Trace &own, Trace &other,
                           const PipelineDifference &difference,
                           Comparison &comparison) {
  std::vector<std::pair<size_t, size_t>> ends = difference.getCommonSteps();
  ends.emplace_back(other.getPipeline().steps.size(),
                    own.getPipeline().steps.size());
  size_t old = 0, now = 0;
  for (auto [oldEnd, nowEnd] : ends) {
    if (oldEnd > other.countPassed() || nowEnd > own.countPassed())
      return;
    if ((old < oldEnd || now < nowEnd) &&
        other.getBytes(oldEnd) != own.getBytes(nowEnd)) {
      SharedIR before = other.getIR(oldEnd), after = own.getIR(nowEnd);
      if (before && after)
        comparison.change =
            findChange(before.get(), after.get(), {}, /*byLocation=*/true);
      if (comparison.change || !before || !after) {
        comparison.divergence = findActiveStep(own, now, nowEnd);
        if (comparison.divergence.empty())
          comparison.divergence =
              "the baseline's " + findActiveStep(other, old, oldEnd);
        return;
      }
    }
    old = oldEnd + 1, now = nowEnd + 1;
  }
}

/// Looks after each step that both have.
static void findFirstDifference(Trace &own, Trace &other,
                                const PipelineDifference &difference,
                                Comparison &comparison) {
  size_t old = 0, now = 0;
  for (auto [oldStep, nowStep] : difference.getCommonSteps()) {
    if (oldStep >= other.countPassed() || nowStep >= own.countPassed())
      return;
    std::string step = findActiveStep(own, now, nowStep + 1),
                baselineStep = findActiveStep(other, old, oldStep + 1);
    old = oldStep + 1, now = nowStep + 1;
    if ((step.empty() && baselineStep.empty()) ||
        other.getBytes(old) == own.getBytes(now))
      continue;
    SharedIR before = other.getIR(old), after = own.getIR(now);
    if (before && after && before->getContext() == after->getContext())
      comparison.change =
          findChange(before.get(), after.get(), {}, /*byLocation=*/true);
    if (comparison.change) {
      comparison.divergence =
          step.empty() ? "the baseline's " + baselineStep : step;
      return;
    }
  }
}

Comparison cg::compareRuns(Trace &own, Trace &baseline) {
  TestCase test(own), other(baseline);
  return comparePipelines(test, other,
                          PipelineDifference(other.pipeline, test.pipeline));
}

Comparison cg::comparePipelines(TestCase &test, TestCase &baseline,
                                const PipelineDifference &difference) {
  Comparison comparison;
  for (const PipelineDifference::Edit &edit : difference.getEdits())
    comparison.differences.push_back(difference.describe(edit));
  (test.canRun() ? findDivergence : findFirstDifference)(
      test.getTrace(), baseline.getTrace(), difference, comparison);
  for (auto [side, name] :
       {std::pair(&baseline, "the baseline"), {&test, "the pipeline"}})
    if (const Outcome &outcome = side->getOutcome();
        outcome.kind != Outcome::Kind::Passed)
      comparison.notes.push_back(
          name +
          (outcome.step
               ? " fails at " + side->pipeline.steps[*outcome.step].describe()
               : " does not run"));
  // The metrics of different levels say nothing side by side.
  if (comparison.notes.empty())
    comparison.metrics =
        compareMetrics(test, baseline, difference, comparison.notes);
  return comparison;
}
