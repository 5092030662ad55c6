#include "Page.h"

#include "Trace/StackTrace.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace cg;
namespace json = llvm::json;
using json::fixUTF8;

static constexpr StringLiteral pageText =
#include "Report/Page.inc"
    ;

void Page::Track::add(size_t state, const Section &section) {
  paths.insert(section.paths.begin(), section.paths.end());
  uint64_t hash = llvm::xxh3_64bits(section.text);
  if (std::exchange(lastHash, hash) == hash)
    return;
  versions.push_back(
      {state, StringRef(section.text).count('\n'), section.assemblyLine});
  archive.addVersion(section.text);
}

void Page::addState(size_t state, const Sections &sections, bool isWhole) {
  for (const auto &[name, section] : sections)
    tracks[name].add(state, section);
  if (isWhole)
    for (auto &[name, track] : tracks)
      if (!sections.contains(name))
        track.add(state, Section());
}

static json::Value describeReading(const MetricLog::Reading &reading) {
  return reading.whyUnknown.empty() ? json::Value(reading.value)
                                    : fixUTF8(reading.whyUnknown);
}

json::Array Page::describeSections(const MetricLog &metrics) const {
  json::Array described;
  auto describe = [&](const std::string &name, const Track &track) {
    json::Array versions, samples;
    for (const Version &version : track.versions)
      versions.push_back(
          json::Array{version.state, version.lineCount, version.assemblyLine});
    for (const auto &[state, values] : metrics.getSeries().lookup(name))
      samples.push_back(json::Array{
          state, json::Array(llvm::map_range(values, describeReading))});
    described.push_back(json::Object{
        {"name", fixUTF8(name)},
        {"paths", json::Array(llvm::map_range(track.paths, fixUTF8))},
        {"versions", std::move(versions)},
        {"samples", std::move(samples)},
        {"archive", json::Array(track.archive.pack())}});
  };
  for (const auto &[name, track] : tracks)
    describe(name, track);
  // A function's second launch has its text in the section of the first.
  for (const auto &[name, samples] : metrics.getSeries())
    if (!tracks.contains(name))
      describe(name, Track());
  return described;
}

static json::Value describeMessage(const Message &message) {
  constexpr std::array kinds = {"error", "warning", "remark", "declined",
                                "note"};
  return json::Object{{"kind", kinds[unsigned(message.kind)]},
                      {"text", fixUTF8(message.text)},
                      {"function", fixUTF8(message.place.function)},
                      {"location", fixUTF8(message.place.location)}};
}

static json::Array describeSteps(const ObservedRun &run) {
  size_t passed = run.trace.countPassed();
  std::optional<size_t> failed = run.trace.getOutcome().step;
  json::Array steps;
  for (auto [index, step] : llvm::enumerate(run.trace.getPipeline().steps)) {
    json::Object described{{"number", step.inner.empty()
                                          ? json::Value(step.number)
                                          : step.getNumber()},
                           {"depth", step.inner.size()},
                           {"name", fixUTF8(step.name)},
                           {"label", fixUTF8(step.getLabel())},
                           {"text", fixUTF8(step.getText())}};
    if (index < passed || index == failed) {
      const TraceNode &record = run.trace.getNode(index);
      described["seconds"] = record.seconds;
      described["messages"] =
          json::Array(llvm::map_range(record.messages, describeMessage));
      described["resume"] = fixUTF8(run.getResumeCommand(step));
    }
    steps.push_back(std::move(described));
  }
  return steps;
}

/// The page numbers a step as the state that it leaves.
static json::Value toState(std::optional<size_t> step) {
  return step ? json::Value(*step + 1) : nullptr;
}

static json::Value describeFailure(const Outcome &outcome) {
  if (outcome.kind == Outcome::Kind::Passed)
    return nullptr;
  SmallVector<std::string> details;
  if (outcome.kind == Outcome::Kind::Crash) {
    details.push_back(outcome.cause);
    llvm::append_range(details, outcome.messages);
  }
  llvm::append_range(details, getNamedFrames(outcome.frames));
  return json::Object{{"state", toState(outcome.step)},
                      {"verb", describeEnding(outcome.kind)},
                      {"function", fixUTF8(outcome.function)},
                      {"details", fixUTF8(llvm::join(details, "\n"))}};
}

static json::Value describeBlame(const std::optional<BlameSummary> &blame) {
  if (!blame)
    return nullptr;
  return json::Object{
      {"text", fixUTF8(blame->text)},
      {"state", toState(blame->step)},
      {"origin", toState(blame->originStep)},
      {"function", fixUTF8(blame->place.function)},
      {"notJudged", json::Array(llvm::map_range(blame->notJudged, toState))}};
}

std::string Page::render(const ObservedRun &run,
                         const MetricLog &metrics) const {
  json::Array metricNames;
  for (const analysis::Metric &metric : analysis::getMetrics())
    metricNames.push_back(json::Object{{"name", metric.name},
                                       {"description", metric.description}});
  std::string data;
  llvm::raw_string_ostream(data) << json::Value(
      json::Object{{"input", fixUTF8(run.inputName)},
                   {"steps", describeSteps(run)},
                   {"passed", run.trace.countPassed()},
                   {"gaps", json::Array(gaps)},
                   {"notMeasured", json::Array(metrics.getGaps())},
                   {"failure", describeFailure(run.trace.getOutcome())},
                   {"blame", describeBlame(run.blame)},
                   {"metrics", std::move(metricNames)},
                   {"sections", describeSections(metrics)}});

  auto [head, tail] = pageText.split("RUN_DATA");
  std::string page = head.str();
  // Without a `<`, no text can end the script element or open a comment in it.
  for (char c : data)
    if (c == '<')
      page += "\\u003c";
    else
      page += c;
  return page += tail;
}
