#include "MetricLog.h"

#include "Support/Text.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace cg;
using analysis::getMetrics;
namespace json = llvm::json;

void MetricLog::add(size_t state, ArrayRef<analysis::Profile> profiles,
                    bool isWhole) {
  auto append = [&](std::vector<Sample> &samples, std::vector<Reading> values) {
    if (samples.empty() || samples.back().values != values)
      samples.push_back({state, std::move(values)});
  };
  llvm::StringSet<> present;
  for (const analysis::Profile &profile : profiles) {
    present.insert(profile.kernel.name);
    std::vector<Reading> values;
    for (const analysis::Metric &metric : getMetrics())
      values.push_back(
          {metric.measure(profile), metric.explainUnknown(profile)});
    append(series[profile.kernel.name], std::move(values));
  }
  if (isWhole)
    for (auto &[kernel, samples] : series)
      if (!present.contains(kernel))
        append(samples, {});
}

namespace {
struct MetricChange {
  StringRef metric;
  MetricLog::Reading before, after;
};

/// What one step did to one kernel.
struct KernelEvent {
  size_t state;
  StringRef kernel;
  /// `new`, `changed` or `gone`.
  StringRef kind;
  SmallVector<MetricChange, 4> changes;
};
} // namespace

/// A metric that cannot be measured at some states has not changed there.
static std::vector<KernelEvent> listEvents(const MetricLog::Series &series,
                                           ArrayRef<size_t> metrics) {
  std::map<size_t, std::vector<KernelEvent>> events;
  for (const auto &[kernel, samples] : series) {
    std::vector<MetricLog::Reading> known;
    for (const auto &[state, values] : samples) {
      if (values.empty()) {
        events[state].push_back({state, kernel, "gone", {}});
        known.clear();
        continue;
      }
      KernelEvent event{state, kernel, known.empty() ? "new" : "changed", {}};
      known.resize(values.size());
      for (size_t i : metrics)
        if ((values[i].value || !values[i].whyUnknown.empty()) &&
            values[i] != known[i])
          event.changes.push_back({getMetrics()[i].name,
                                   std::exchange(known[i], values[i]),
                                   values[i]});
      if (!event.changes.empty())
        events[state].push_back(std::move(event));
    }
  }
  std::vector<KernelEvent> ordered;
  for (std::vector<KernelEvent> &ofState : llvm::make_second_range(events))
    llvm::append_range(ordered, ofState);
  return ordered;
}

static std::string describeEvent(const KernelEvent &event) {
  SmallVector<std::string> parts;
  if (event.kind == "gone" || (event.kind == "new" && event.state != 0))
    parts.push_back(event.kind.str());
  std::string why;
  for (const auto &[metric, before, after] : event.changes) {
    std::string value = after.value ? std::to_string(*after.value) : "unknown";
    if (!after.value)
      why = " (" + flattenToLine(after.whyUnknown) + ")";
    if (before.value)
      parts.push_back(
          llvm::formatv("{} {} -> {}", metric, *before.value, value));
    else if (after.value != 0 || event.kind != "new")
      parts.push_back(llvm::formatv("{} {}", metric, value));
  }
  return llvm::join(parts, ", ") + why;
}

/// Says that the steps that left these states were not measured. A log seldom
/// has the input, which goes without saying.
static void printGaps(ArrayRef<size_t> states, const Pipeline &pipeline,
                      raw_ostream &os) {
  states = states.drop_while([](size_t state) { return state == 0; });
  if (states.empty())
    return;
  auto getNumber = [&](size_t state) {
    return pipeline.steps[state - 1].getNumber();
  };
  if (states.size() == 1)
    os << "step " << getNumber(states.front());
  else
    os << states.size() << " steps from " << getNumber(states.front()) << " to "
       << getNumber(states.back());
  os << ": the IR cannot be read, so changes show at a later step or not at "
        "all\n";
}

void MetricLog::print(const Pipeline &pipeline, ArrayRef<size_t> metrics,
                      raw_ostream &os) const {
  std::optional<size_t> state;
  ArrayRef<size_t> laterGaps = gaps;
  for (const KernelEvent &event : listEvents(series, metrics)) {
    std::string text = describeEvent(event);
    if (text.empty())
      continue;
    if (std::exchange(state, event.state) != event.state) {
      ArrayRef<size_t> passed =
          laterGaps.take_while([&](size_t gap) { return gap < event.state; });
      laterGaps = laterGaps.drop_front(passed.size());
      printGaps(passed, pipeline, os);
      if (event.state == 0)
        os << "input\n";
      else
        os << pipeline.steps[event.state - 1].describe() << "\n";
    }
    os << "  ";
    llvm::printEscapedString(event.kernel, os);
    os << ": " << text << "\n";
  }
  printGaps(laterGaps, pipeline, os);
}

json::Value MetricLog::toJson(const Pipeline &pipeline,
                              ArrayRef<size_t> metrics) const {
  json::Array changes;
  for (const KernelEvent &event : listEvents(series, metrics)) {
    json::Object before, after, unknown;
    for (const auto &[metric, old, now] : event.changes) {
      before[metric] = old.value;
      after[metric] = now.value;
      if (!now.value)
        unknown[metric] = json::fixUTF8(now.whyUnknown);
    }
    const Step *step = event.state ? &pipeline.steps[event.state - 1] : nullptr;
    json::Object change;
    if (step && !step->inner.empty()) {
      change["inner"] = json::Object{{"step", step->getNumber()},
                                     {"pass", json::fixUTF8(step->name)}};
      // A step's own work comes last.
      while (!step->inner.empty())
        ++step;
    }
    change["step"] = step ? step->number : 0;
    change["pass"] = step ? json::Value(json::fixUTF8(step->name)) : nullptr;
    change["kernel"] = json::fixUTF8(event.kernel);
    change["event"] = event.kind;
    change["before"] = std::move(before);
    change["after"] = std::move(after);
    if (!unknown.empty())
      change["unknown"] = std::move(unknown);
    changes.push_back(std::move(change));
  }
  json::Array notMeasured;
  for (size_t state : gaps)
    if (json::Value step = state ? pipeline.steps[state - 1].number : 0;
        notMeasured.empty() || notMeasured.back() != step)
      notMeasured.push_back(std::move(step));
  json::Object last;
  for (const auto &[kernel, samples] : series) {
    if (samples.back().values.empty())
      continue;
    json::Object values;
    for (size_t i : metrics)
      values[getMetrics()[i].name] = samples.back().values[i].value;
    last[json::fixUTF8(kernel)] = std::move(values);
  }
  return json::Object{{"changes", std::move(changes)},
                      {"final", std::move(last)},
                      {"not_measured", std::move(notMeasured)}};
}
