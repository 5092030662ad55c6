#include "Reduction.h"

#include "Inventions.h"
#include "Search.h"
#include "Support/Signals.h"
#include "Support/Text.h"

using namespace mlir;
using namespace cg;
using llvm::Error;
using llvm::Expected;

namespace {
class Reduction {
public:
  Reduction(const Setup &setup, const Oracle &oracle,
            ArrayRef<const ReducerStrategy *> strategies,
            const ReductionHooks &hooks)
      : setup(setup), oracle(oracle), strategies(strategies), hooks(hooks),
        version(setup.runner.getVersion()) {
    state.finding = oracle.reference;
  }

  Expected<ReductionState> run(const Case &input) {
    if (Error error = searchFrom(oracle.start, /*replayEach=*/false))
      return error;
    state.before = trace.front().size;
    state.before.steps = input.pipeline.steps.size();
    if (Error error = finish())
      return error;
    if (!state.isReplayed && !isStoppedByUser())
      if (Error error = retreat())
        return error;
    state.testsRun = oracle.getTestCount();
    return state;
  }

private:
  struct Milestone {
    Case text;
    Size size;
  };

  bool isStoppedByUser() const {
    return state.interrupt && state.interrupt != SIGALRM;
  }

  /// Notes an interrupt, so that the work of finishing can go on.
  void takeInterrupt() {
    if (getInterrupt() && !isStoppedByUser())
      state.interrupt = getInterrupt();
    clearInterrupt();
  }

  std::string print(const Case &text, const Finding &finding) const {
    // With no steps, a script gets back just the bytes that it judged.
    if (text.pipeline.steps.empty() &&
        getSymptomTraits(setup.symptom).namesCommand)
      return text.ir;
    Repro repro;
    repro.ir = text.ir;
    if (setup.command.empty()) {
      repro.pipeline = text.pipeline.getText();
      repro.tool = setup.tool;
    }
    repro.command = shellJoin(setup.command);
    repro.symptom = setup.symptom.empty() ? finding.symptom : setup.symptom;
    repro.finding = finding;
    repro.version = version;
    repro.repeats = oracle.repeats;
    repro.setConditions(oracle.conditions);
    if (finding.symptom == "hang")
      repro.timeoutSeconds = oracle.firstLimits.time.least;
    return printRepro(repro, hooks.getRunLines(repro));
  }

  bool replays(const Case &text) const {
    return hooks.replay(print(text, oracle.reference));
  }

  Error record(const Case &text, const Size &size) {
    // Of large cases, only those that are a good deal smaller are worth
    // keeping.
    constexpr size_t largeBytes = 1 << 16;
    if (trace.size() > 2 && text.ir.size() > largeBytes &&
        1.1 * trace.back().text.ir.size() > trace.end()[-2].text.ir.size())
      trace.pop_back();
    trace.push_back({text, size});
    state.now = size;
    state.pipeline = text.pipeline;
    return hooks.save(print(text, oracle.reference));
  }

  Error searchFrom(const Case &start, bool replayEach) {
    SearchOptions options;
    options.syntax = oracle.syntax;
    options.makeContext = setup.makeContext;
    options.strategies = strategies;
    options.jobs = setup.jobs;
    options.editSeconds = 2 + 1e-5 * start.ir.size() + 5 * oracle.firstSeconds;
    options.editBytes = oracle.options.limits.memoryBytes;
    options.needsStep = oracle.reference.step.has_value();
    InventionGuard guard(oracle, setup.makeContext);
    options.isInteresting = [&](const Case &text) {
      return guard.admits(text) && oracle.find(text) &&
             (!replayEach || replays(text));
    };
    options.runSteps = [&](const Case &steps) {
      return oracle.runSteps(steps, oracle.syntax.print);
    };
    if (oracle.reference.symptom == "wrong-result")
      options.observeValues = [&](Operation *root) {
        return oracle.observeValues(root);
      };
    options.onGain = [&](const Case &text, const Size &size) {
      return record(text, size);
    };
    options.onProgress = [&](const ReducerStrategy &strategy) {
      state.testsRun = oracle.getTestCount();
      hooks.onProgress(state, strategy.name);
    };
    Error error = cg::search(start, options);
    takeInterrupt();
    return error;
  }

  /// Writes the best case in its final form, and replays that.
  Error finish() {
    Case text = trace.back().text;
    if (setup.isForeign()) {
      auto own = oracle.runSteps({text.ir, {}},
                                 {.locations = oracle.syntax.print.locations});
      if (own && oracle.find({*own, text.pipeline}))
        text.ir = *own;
    }
    // The numbers and names in a diagnostic have changed with the IR.
    state.finding = oracle.find(text).value_or(oracle.reference);
    if (state.finding.symptom == "hang")
      state.finding.detail = oracle.reference.detail;
    if (hooks.dropFlags && !isStoppedByUser())
      hooks.dropFlags([&](const Runner &runner) {
        return oracle.runOnce(runner, text).has_value();
      });
    std::string file = print(text, state.finding);
    if (Error error = hooks.save(file))
      return error;
    state.isReplayed = !isStoppedByUser() && hooks.replay(file);
    // The time limit is for the search, and comes only once.
    bool wasCutShort = getInterrupt() == SIGALRM;
    takeInterrupt();
    return wasCutShort ? finish() : Error::success();
  }

  /// What a memory bug does depends on the process, and a step that outlasts a
  /// short limit may yet end. Goes back to the last case that replays, and on
  /// from there with every gain replayed.
  Error retreat() {
    if (!replays(trace.front().text)) {
      takeInterrupt();
      return Error::success();
    }
    setup.note("the result does not fail in a fresh process; going back to one "
               "that does");
    Milestone good = std::prev(std::partition_point(
        trace.begin() + 1, trace.end(), [&](const Milestone &milestone) {
          return replays(milestone.text);
        }))[0];
    takeInterrupt();
    if (Error error = state.interrupt
                          ? record(good.text, good.size)
                          : searchFrom(good.text, /*replayEach=*/true))
      return error;
    return finish();
  }

  const Setup &setup;
  const Oracle &oracle;
  ArrayRef<const ReducerStrategy *> strategies;
  const ReductionHooks &hooks;
  std::string version;
  ReductionState state;
  std::vector<Milestone> trace;
};
} // namespace

Expected<ReductionState>
cg::reduce(const Case &input, const Setup &setup,
           ArrayRef<const ReducerStrategy *> strategies,
           const ReductionHooks &hooks) {
  Expected<Oracle> oracle = Oracle::establish(setup, input);
  if (!oracle && getInterrupt()) {
    llvm::consumeError(oracle.takeError());
    return llvm::createStringError(
        "stopped before the failure was confirmed; nothing is written");
  }
  if (!oracle)
    return oracle.takeError();
  const Finding &finding = oracle->reference;
  std::string place;
  if (finding.step && setup.command.empty())
    place = " at step " +
            std::to_string(input.pipeline.steps[*finding.step].number);
  if (!finding.place.function.empty())
    place += " in " + flattenToLine(finding.place.function);
  setup.note("reducing" + (place.empty() ? "" : " the failure" + place) + ": " +
             finding.describe());
  return Reduction(setup, *oracle, strategies, hooks).run(input);
}
