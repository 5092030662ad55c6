#include "ForkedRun.h"
#include "StackProbe.h"
#include "StepRun.h"
#include "Support/Child.h"
#include "Support/Files.h"
#include "Support/Signals.h"
#include "llvm/Support/thread.h"

#include <execinfo.h>
#include <unistd.h>

using namespace mlir;
using namespace cg;
using Kind = Outcome::Kind;

ForkedRun::ForkedRun(MLIRContext &context, StringRef ir, StringRef inputName,
                     Progress &progress, Container &container)
    : context(context), progress(progress), container(container),
      resultPipe(dup(STDOUT_FILENO)), sources(makeSources(ir, inputName)),
      printer(*sources, &context) {
  dup2(STDERR_FILENO, STDOUT_FILENO);
  static Progress *crashed;
  crashed = &progress;
  handleCrashes([](int signal, siginfo_t *, void *interrupted) {
    if (std::exchange(crashed->traceDepth, 1) == 0) {
      crashed->traceDepth = backtrace(crashed->trace, maxTraceDepth);
      StackProbe::probe(interrupted);
    }
    dieFromSignal(signal);
  });
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors += diagnostic.str() + '\0';
    return failure();
  });
}

Operation *ForkedRun::read(Importer *importer) {
  FailureOr<Input> parsed = readInput(sources, context, {.importer = importer});
  if (failed(parsed))
    finish(Kind::NotRun);
  input = std::move(*parsed);
  return *input.root;
}

Kind ForkedRun::runPipeline(const Pipeline &steps, size_t first) {
  auto enter = [&](const StepActivity &activity) {
    progress.step = first + (activity.step - steps.steps.data());
    progress.function = activity.function;
    ++container.lap;
  };
  PassManager manager(&context);
  steps.populate(manager);
  std::optional<StepFailure> failure =
      runSteps(steps, manager, *input.root, enter);
  if (!failure)
    return Kind::Passed;
  if (!failure->step)
    return Kind::NotRun;
  enter(*failure);
  return failure->kind;
}

void ForkedRun::finish(Kind kind, StringRef ir) {
  if (writeAll(resultPipe, kind == Kind::Passed ? ir : errors))
    progress.kind = kind;
  if (afterFinish)
    afterFinish();
  _exit(0);
}

static Outcome interpretForkedRun(ContainedResult result,
                                  const Progress &progress) {
  Outcome outcome = startOutcome(result);
  outcome.step = progress.step;
  outcome.function = progress.function.str();
  if (progress.kind) {
    outcome.kind = *progress.kind;
    if (outcome.kind == Kind::Passed)
      outcome.ir = std::move(result.output);
    else
      for (StringRef message : llvm::split(result.output, StringRef("\0", 1)))
        if (!message.empty())
          outcome.messages.push_back(message.str());
  } else if (!progress.step ||
             result.end == ContainedResult::End::Interrupted) {
    outcome.messages = {"reading the input " + result.describeEnd()};
  } else if (result.end == ContainedResult::End::TimedOut) {
    outcome.kind = Kind::Hang;
  } else {
    recordCrash(outcome, result.end == ContainedResult::End::Signalled,
                result.code);
    outcome.frames =
        getTopFrames(ArrayRef<void *>(progress.trace, progress.traceDepth));
  }
  return outcome;
}

Outcome cg::runForked(const ContextFactory &makeContext, StringRef ir,
                      const RunOptions &options,
                      function_ref<void(ForkedRun &)> body) {
  auto progress = makeSharedWithChildren<Progress>();
  ContainedResult result =
      runContained(options.limits, [&](Container &container) {
        // With a context of its own, the run has just the dialects that a fresh
        // process would load. A new thread gets an unused heap arena, so what a
        // memory bug does is independent of what this process did before.
        constexpr unsigned stackBytes = 8 << 20;
        llvm::thread(std::optional(stackBytes), [&] {
          std::unique_ptr<MLIRContext> context = makeContext();
          ForkedRun run(*context, ir, options.inputName, *progress, container);
          body(run);
        }).join();
        return 1;
      });
  return interpretForkedRun(std::move(result), *progress);
}

namespace {
class ForkRunner final : public Runner {
public:
  ForkRunner(ContextFactory makeContext, std::string version,
             Importer *importer)
      : makeContext(std::move(makeContext)), version(std::move(version)),
        importer(importer),
        reader(std::make_shared<IRReader>(this->makeContext, importer)) {
    // The first call loads the unwinder, which a crashed child could not.
    void *frame = nullptr;
    backtrace(&frame, 1);
  }

  std::string getVersion() const override { return version; }

  Outcome run(StringRef ir, const Pipeline &pipeline,
              const RunOptions &options) const override {
    return runForked(makeContext, ir, options, [&](ForkedRun &run) {
      Operation *root = run.read(importer);
      Kind kind = run.runPipeline(pipeline, /*first=*/0);
      run.finish(kind, kind == Kind::Passed && options.print
                           ? printIR(root, *options.print)
                           : "");
    });
  }

  std::unique_ptr<History> observe(StringRef ir, const Pipeline &pipeline,
                                   const RunOptions &options) const override {
    return observeForked(makeContext, importer, reader, ir, pipeline, options);
  }

private:
  ContextFactory makeContext;
  std::string version;
  Importer *importer;
  std::shared_ptr<IRReader> reader;
};
} // namespace

std::unique_ptr<Runner> cg::createForkRunner(ContextFactory makeContext,
                                             std::string version,
                                             Importer *importer) {
  return std::make_unique<ForkRunner>(std::move(makeContext),
                                      std::move(version), importer);
}
