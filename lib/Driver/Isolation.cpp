#include "Isolation.h"

#include "FailureReport.h"
#include "Support/Child.h"
#include "Trace/OwnRun.h"

using namespace mlir;
using namespace cg;
using llvm::Error;
using llvm::Expected;

namespace {
/// The step that has started last; its number is 0 outside of steps.
struct RunningStep {
  unsigned number = 0, use = 0;
  FixedText<256> name, function;
};
} // namespace

Expected<int>
cg::runIsolated(const OptRequest &request, StringRef input,
                function_ref<Expected<int>(const StepListener &)> run) {
  auto running = makeSharedWithChildren<RunningStep>();
  // The child's own temporary folder goes when it ends.
  getFolderForSaving();
  auto runInChild = [&](Container &container) {
    container.lap = Container::untimedLap;
    unsigned laps = 0;
    Expected<int> status = run([&](const StepActivity *activity) {
      container.lap = activity ? ++laps : Container::untimedLap;
      running->number = activity ? activity->step->number : 0;
      if (!activity)
        return;
      running->use = activity->step->use;
      running->name = activity->step->name;
      running->function = activity->function;
    });
    Error error = joinErrors(status.takeError(), flushStandardOutput());
    return error ? request.tool.fail(std::move(error)) : *status;
  };
  ContainedResult result = runContained(
      getFirstLimits("", /*isForeign=*/false,
                     request.flags.getTimeout().value_or(TimeLimit::never),
                     std::nullopt),
      runInChild, [](std::string &piece, bool isLog) {
        (isLog ? llvm::errs() : llvm::outs()) << std::exchange(piece, "");
        return false;
      });
  if (result.end == ContainedResult::End::Exited)
    return result.code;
  if (result.end == ContainedResult::End::TimedOut) {
    Step step{.number = running->number,
              .name = running->name.str(),
              .use = running->use};
    std::optional<Repro> own = request.config.shouldRunReproducer()
                                   ? llvm::expectedToOptional(parseRepro(input))
                                   : std::nullopt;
    FailureReport(request, input, own ? own->pipeline : std::nullopt)
        .print({{&step, running->function.str()}, Outcome::Kind::Hang});
    return 1;
  }
  // Of a crash in a step, the child has told more.
  return llvm::createStringError("the child process " + result.describeEnd());
}
