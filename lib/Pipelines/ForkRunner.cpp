#include "cg/Pipelines/Input.h"
#include "cg/Pipelines/Runner.h"
#include "cg/Pipelines/StackTrace.h"
#include "cg/Pipelines/StepRun.h"
#include "cg/Support/Child.h"
#include "cg/Support/Files.h"
#include "cg/Support/Signals.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/thread.h"

#include <execinfo.h>
#include <unistd.h>

using namespace mlir;
using namespace cg;
using Kind = Outcome::Kind;

Runner::~Runner() = default;

std::string cg::printIR(Operation *root, PrintOptions options) {
  std::string text;
  llvm::raw_string_ostream os(text);
  root->print(os, getLosslessPrintingFlags()
                      .printGenericOpForm(options.generic)
                      .enableDebugInfo(options.locations));
  return StringRef(text).rtrim().str() + "\n";
}

namespace {
/// What the child has got to; it outlives a crash.
struct Progress {
  void enter(const Pipeline &pipeline, const StepActivity &activity) {
    step = activity.step - pipeline.steps.data();
    function[activity.function.copy(function, sizeof(function) - 1)] = '\0';
  }

  std::optional<size_t> step;
  char function[256] = {};
  /// Set when the run ends in an orderly way.
  std::optional<Kind> kind;
  void *trace[maxTraceDepth] = {};
  int traceDepth = 0;
};

/// One run, in the child. Its standard output is the IR if it passes, and else
/// the errors, each ended by a zero byte.
class ForkedRun {
public:
  ForkedRun(const Pipeline &pipeline, Progress &progress, Container &container)
      : pipeline(pipeline), progress(progress), container(container) {
    dup2(STDERR_FILENO, STDOUT_FILENO);
    static Progress *crashed;
    crashed = &progress;
    handleCrashes([](int signal, siginfo_t *, void *) {
      if (std::exchange(crashed->traceDepth, 1) == 0)
        crashed->traceDepth = backtrace(crashed->trace, maxTraceDepth);
      dieFromSignal(signal);
    });
  }

  [[noreturn]] void run(MLIRContext &context, StringRef ir, Importer *importer,
                        std::optional<PrintOptions> print) {
    std::shared_ptr<llvm::SourceMgr> sources = makeSources(ir);
    SourceMgrDiagnosticHandler printer(*sources, &context);
    ScopedDiagnosticHandler collector(&context, [&](Diagnostic &diagnostic) {
      if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
        errors += diagnostic.str() + '\0';
      return failure();
    });
    FailureOr<Input> input =
        readInput(sources, context, {.importer = importer});
    if (failed(input))
      finish(Kind::NotRun, errors);
    runPipeline(*input->root);
    finish(Kind::Passed, print ? printIR(*input->root, *print) : "");
  }

private:
  void runPipeline(Operation *root) {
    PassManager manager(root->getContext());
    pipeline.populate(manager);
    std::optional<StepFailure> failure =
        runSteps(pipeline, manager, root, [&](const StepActivity &activity) {
          progress.enter(pipeline, activity);
          ++container.lap;
        });
    if (!failure)
      return;
    if (!failure->step)
      finish(Kind::NotRun, errors);
    progress.enter(pipeline, *failure);
    finish(failure->kind == StepFailure::Kind::Error ? Kind::Error
                                                     : Kind::InvalidIR,
           errors);
  }

  /// Nothing is worth destructing.
  [[noreturn]] void finish(Kind kind, StringRef result) {
    if (writeAll(resultPipe, result))
      progress.kind = kind;
    _exit(0);
  }

  const Pipeline &pipeline;
  Progress &progress;
  Container &container;
  int resultPipe = dup(STDOUT_FILENO);
  std::string errors;
};

class ForkRunner final : public Runner {
public:
  ForkRunner(ContextFactory makeContext, std::string version,
             Importer *importer)
      : makeContext(std::move(makeContext)), version(std::move(version)),
        importer(importer) {
    // The first call loads the unwinder, which a crashed child could not.
    void *frame = nullptr;
    backtrace(&frame, 1);
  }

  std::string getVersion() const override { return version; }

  Outcome run(StringRef ir, const Pipeline &pipeline,
              const RunOptions &options) const override {
    auto progress = makeSharedWithChildren<Progress>();
    ContainedResult result =
        runContained(options.limits, [&](Container &container) {
          // With a context of its own, the run has just the dialects that a
          // fresh process would load. A new thread gets an unused heap arena,
          // so what a memory bug does is independent of what this process did
          // before.
          constexpr unsigned stackBytes = 8 << 20;
          llvm::thread(std::optional(stackBytes), [&] {
            ForkedRun(pipeline, *progress, container)
                .run(*makeContext(), ir, importer, options.print);
          }).join();
          return 1;
        });
    return interpret(std::move(result), *progress);
  }

private:
  static Outcome interpret(ContainedResult result, const Progress &progress) {
    Outcome outcome = startOutcome(result);
    outcome.step = progress.step;
    outcome.function = progress.function;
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

  ContextFactory makeContext;
  std::string version;
  Importer *importer;
};
} // namespace

std::unique_ptr<Runner> cg::createForkRunner(ContextFactory makeContext,
                                             std::string version,
                                             Importer *importer) {
  return std::make_unique<ForkRunner>(std::move(makeContext),
                                      std::move(version), importer);
}
