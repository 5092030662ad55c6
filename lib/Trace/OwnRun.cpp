#include "OwnRun.h"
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

/// Unlike `makeSources`, it makes no copy.
static std::shared_ptr<llvm::SourceMgr> referTo(StringRef ir, StringRef name) {
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(
                                  ir, name, /*RequiresNullTerminator=*/false),
                              SMLoc());
  return sources;
}

OwnRun::OwnRun(MLIRContext &context, StringRef ir, const RunOptions &options,
               Progress &progress, Container *container,
               std::function<void(StringRef)> onEnd)
    : context(context), progress(progress), container(container),
      onEnd(std::move(onEnd)), sources(referTo(ir, options.inputName)),
      printer(*sources, &context),
      instruments(options.makeInstruments ? options.makeInstruments()
                                          : nullptr) {
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors += diagnostic.str() + '\0';
    return failure();
  });
}

Operation *OwnRun::read(Importer *importer) {
  FailureOr<Input> parsed = readInput(sources, context, {.importer = importer});
  if (failed(parsed)) {
    conclude(Kind::NotRun);
    return nullptr;
  }
  input = std::move(*parsed);
  return *input.root;
}

void OwnRun::startLap() {
  if (container)
    ++container->lap;
}

Kind OwnRun::runPipeline(const Pipeline &steps, size_t first) {
  auto enter = [&](const StepActivity &activity) {
    progress.step = first + (activity.step - steps.steps.data());
    progress.function = activity.function;
    startLap();
  };
  PassManager manager(&context);
  steps.populate(manager);
  if (instruments && failed(instruments->attachTo(manager)))
    return Kind::NotRun;
  std::optional<StepFailure> failure =
      runSteps(steps, manager, *input.root, enter);
  if (!failure)
    return Kind::Passed;
  if (!failure->step)
    return Kind::NotRun;
  enter(*failure);
  return failure->kind;
}

void OwnRun::conclude(Kind kind, StringRef ir) {
  instruments.reset();
  onEnd(kind == Kind::Passed ? ir : errors);
  progress.kind = kind;
}

static Outcome interpretOwnRun(ContainedResult result,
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

static void recordCrashesIn(Progress &progress) {
  static Progress *crashed;
  crashed = &progress;
  handleCrashes([](int signal, siginfo_t *, void *interrupted) {
    if (std::exchange(crashed->traceDepth, 1) == 0) {
      crashed->traceDepth = backtrace(crashed->trace, maxTraceDepth);
      StackProbe::probe(interrupted);
    }
    dieFromSignal(signal);
  });
}

Outcome cg::runOwnPasses(const ContextFactory &makeContext, Importer *importer,
                         StringRef ir, const RunOptions &options,
                         function_ref<void(OwnRun &, Operation *)> body) {
  auto progress = makeSharedWithChildren<Progress>();
  // With a context of its own, the run has just the dialects that a fresh
  // process would load.
  auto runIn = [&](Container *container, std::function<void(StringRef)> onEnd) {
    std::unique_ptr<MLIRContext> context = makeContext();
    OwnRun run(*context, ir, options, *progress, container, std::move(onEnd));
    if (Operation *root = run.read(importer))
      body(run, root);
    // In a fork, nothing is worth destructing.
    if (container)
      _exit(0);
  };
  ContainedResult result;
  if (!options.isolates) {
    runIn(nullptr, [&](StringRef output) { result.output = output; });
    return interpretOwnRun(std::move(result), *progress);
  }
  auto runInFork = [&](Container &container) {
    int resultPipe = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    // A new thread gets an unused heap arena, so what a memory bug does is
    // independent of what this process did before.
    constexpr unsigned stackBytes = 8 << 20;
    llvm::thread(std::optional(stackBytes), [&] {
      recordCrashesIn(*progress);
      runIn(&container, [&](StringRef output) {
        if (!writeAll(resultPipe, output))
          _exit(1);
      });
    }).join();
    return 1;
  };
  result = runContained(options.limits, runInFork,
                        [&](std::string &piece, bool isLog) {
                          if (isLog && options.showsLog)
                            llvm::errs() << piece;
                          return false;
                        });
  return interpretOwnRun(std::move(result), *progress);
}

namespace {
class OwnRunner final : public Runner {
public:
  OwnRunner(ContextFactory makeContext, std::string version, Importer *importer)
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
    return runOwnPasses(
        makeContext, importer, ir, options, [&](OwnRun &run, Operation *root) {
          Kind kind = run.runPipeline(pipeline, /*first=*/0);
          run.conclude(kind, kind == Kind::Passed && options.print
                                 ? printIR(root, *options.print)
                                 : "");
        });
  }

  Trace trace(StringRef ir, const Pipeline &pipeline,
              const RunOptions &options) const override {
    return traceOwnPasses(makeContext, importer, reader, ir, pipeline, options);
  }

private:
  ContextFactory makeContext;
  std::string version;
  Importer *importer;
  std::shared_ptr<IRReader> reader;
};
} // namespace

std::unique_ptr<Runner> cg::createOwnRunner(ContextFactory makeContext,
                                            std::string version,
                                            Importer *importer) {
  return std::make_unique<OwnRunner>(std::move(makeContext), std::move(version),
                                     importer);
}
