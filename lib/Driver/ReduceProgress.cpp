#include "ReduceProgress.h"

#include "llvm/Support/FormatVariadic.h"

#include <csignal>

using namespace cg;
using llvm::StringRef;

double ReduceProgress::getSeconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
      .count();
}

void ReduceProgress::update(const ReductionState &state, StringRef strategy) {
  constexpr double refreshSeconds = 0.1;
  double seconds = getSeconds();
  if (timeline.empty() || timeline.back().second != state.now.ops)
    timeline.emplace_back(seconds, state.now.ops);
  if (seconds < lastShown + refreshSeconds || !llvm::errs().is_displayed())
    return;
  lastShown = seconds;
  llvm::errs() << llvm::formatv(
                      "\r{0:f0} s: {1} ops, {2} steps, {3} tests; {4}\033[K",
                      seconds, state.now.ops, state.now.steps, state.testsRun,
                      strategy)
                      .str();
}

void ReduceProgress::clearLine() {
  if (std::exchange(lastShown, -1) >= 0)
    llvm::errs() << "\r\033[K";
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
      state.now.steps, state.testsRun, getSeconds());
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
      {"seconds", getSeconds()},
      {"ending", getEnding(state)},
      {"replayed", state.isReplayed},
      {"timeline", std::move(points)}};
}
