#include "ReduceProgress.h"

#include "llvm/Support/FormatVariadic.h"

#include <csignal>

using namespace cg;
using llvm::StringRef;

void ReduceProgress::update(const ReductionState &state, StringRef strategy) {
  constexpr double refreshSeconds = 0.1;
  double seconds = line.getSeconds();
  if (timeline.empty() || timeline.back().second != state.now.ops)
    timeline.emplace_back(seconds, state.now.ops);
  if (seconds < lastShown + refreshSeconds)
    return;
  lastShown = seconds;
  line.show(llvm::formatv("{0} ops, {1} steps, {2} tests; {3}", state.now.ops,
                          state.now.steps, state.testsRun, strategy)
                .str());
}

static StringRef getEnding(const ReductionState &state) {
  return state.interrupt == 0         ? "finished"
         : state.interrupt == SIGALRM ? "time-limit"
                                      : "interrupted";
}

std::string ReduceProgress::summarize(const ReductionState &state) const {
  return llvm::formatv(
      "{0}: {1} -> {2} ops, {3} -> {4} steps, after {5} tests in {6:f1} s",
      getEnding(state), state.before.ops, state.now.ops, state.before.steps,
      state.now.steps, state.testsRun, line.getSeconds());
}

llvm::json::Object ReduceProgress::toJson(const ReductionState &state) const {
  llvm::json::Array points;
  for (auto [seconds, ops] : timeline)
    points.push_back(llvm::json::Array{seconds, ops});
  return llvm::json::Object{
      {"symptom", state.finding.symptom},
      {"pass", llvm::json::fixUTF8(state.finding.pass)},
      {"detail", llvm::json::fixUTF8(state.finding.detail)},
      {"ops_before", state.before.ops},
      {"ops_after", state.now.ops},
      {"steps_before", state.before.steps},
      {"steps_after", state.now.steps},
      {"pipeline", llvm::json::fixUTF8(state.pipeline.getText())},
      {"tests_run", state.testsRun},
      {"seconds", line.getSeconds()},
      {"ending", getEnding(state)},
      {"replayed", state.isReplayed},
      {"timeline", std::move(points)}};
}
