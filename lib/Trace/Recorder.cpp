// Traces a run of this process's passes. MLIR's actions show each pass that
// runs, whichever pass manager it is in.

#include "BytecodeStore.h"
#include "LlvmRecorder.h"
#include "Message.h"
#include "Pipelines/PassAccess.h"
#include "ScheduleRecorder.h"
#include "StackProbe.h"
#include "Support/Child.h"
#include "mlir/IR/Remarks.h"
#include "llvm/Support/SaveAndRestore.h"

#include <unistd.h>

using namespace mlir;
using namespace cg;
using Kind = Outcome::Kind;

static Step describeInnerPass(Pass &pass, Operation *op) {
  Step step = Step::of(pass);
  for (; op->getParentOp(); op = op->getParentOp())
    step.nesting.insert(step.nesting.begin(),
                        std::make_shared<Anchor>(
                            Anchor{op->getName().getStringRef().str(), {}}));
  return step;
}

namespace {
class RemarkForwarder final : public remark::detail::MLIRRemarkStreamerBase {
public:
  explicit RemarkForwarder(std::function<void(const Message &)> forward)
      : forward(std::move(forward)) {}

  void streamOptimizationRemark(const remark::detail::Remark &remark) override {
    StringRef type = remark.getRemarkTypeString();
    Message message{type == "Missed" || type == "Failure"
                        ? Message::Kind::Declined
                        : Message::Kind::Remark,
                    "",
                    {.location = formatLocation(remark.getLocation())}};
    for (const remark::detail::Remark::Arg &part : remark.getArgs())
      if (part.key == "Declined" || part.key == "Cause")
        (part.key == "Cause" ? message.cause : message.declined) = part.val;
      else
        message.text +=
            (message.text.empty() ? "" : ", ") +
            (part.key == "Remark" || part.key == "Reason" ? ""
                                                          : part.key + "=") +
            part.val;
    if (!remark.getFunction().starts_with("<"))
      message.place.function = "@" + remark.getFunction().str();
    forward(message);
  }

private:
  std::function<void(const Message &)> forward;
};

class Recorder : StepRecorder {
public:
  Recorder(OwnRun &run, Operation *root, const RunOptions &options,
           PatchStore &store, PatternProgress &progress)
      : StepRecorder(run, root, options, store, progress), root(root),
        probe(progress.opOnStack), schedules(*this), optimizer(*this) {
    onBegin = [this](ArrayRef<unsigned> number) { offerHandles(number); };
    patterns.onListed = [this](const Rewrite &rewrite) {
      writer.addRewrite(rewrite);
    };
    patterns.onInvalid = [this] {
      endInvalid(/*seconds=*/0);
      _exit(0);
    };
  }

  void record(const Pipeline &pipeline) {
    changes.update(root);
    writer.setInput(rootBytes = write(root));
    loadDialects(pipeline);
    listen();
    for (auto [index, each] : llvm::enumerate(pipeline.steps)) {
      stepNumber = each.number;
      stepIndex = index;
      spent = 0;
      isGivenUp = false;
      patterns.startStep();
      probe.watch(root);
      run.progress.step = index;
      run.progress.function = "";
      writer.beginStep(index);
      double start = getSeconds();
      Kind kind = run.runPipeline(pipeline.slice(index, index + 1), index);
      double seconds = getSeconds() - start;
      if (kind == Kind::InvalidIR)
        return endInvalid(seconds);
      if (kind != Kind::Passed) {
        writer.end(std::nullopt, seconds, /*hasFailed=*/true);
        return run.conclude(kind);
      }
      run.startLap();
      endStep(seconds);
    }
    run.conclude(Kind::Passed);
  }

private:
  /// The run has served its purpose then.
  void offerHandles(ArrayRef<unsigned> number) {
    if (!options.listsHandlesAt || !options.listsHandlesAt(number))
      return;
    writer.addMessage(
        {Message::Kind::Note,
         llvm::formatv("{0}", llvm::json::Value(schedules.listHandles())),
         {}});
    run.conclude(Kind::Error);
    _exit(0);
  }

  void endStep(double seconds) {
    bool wasPatched = std::exchange(isPatched, false);
    std::string bytes =
        !changes.update(root).empty() || wasPatched ? write(root) : "";
    bool isSame = bytes.empty() || bytes == rootBytes;
    if (!isSame)
      rootBytes = std::move(bytes);
    writer.end(isSame && !wasPatched ? std::nullopt
                                     : std::optional(Patch{"", rootBytes}),
               seconds);
  }

  /// To write such IR may crash, so that comes last.
  void endInvalid(double seconds) {
    run.conclude(Kind::InvalidIR);
    std::string bytes = write(root);
    for (size_t open = std::max<size_t>(running.size(), 1); open > 0; --open)
      writer.end(Patch{"", bytes}, seconds, /*hasFailed=*/true);
  }

  void runPass(function_ref<void()> transform, Pass &pass, Operation *op) {
    bool isAdaptor = getNestedManager(pass);
    Operation *unit = changes.findUnit(op);
    // A pass may try others on a copy of the IR, or on what is around its op.
    if (isAside || !unit ||
        (!running.empty() && !running.back()->isAncestor(unit))) {
      llvm::SaveAndRestore aside(isAside, true);
      return transform();
    }
    if (!running.empty() && !isInAdaptor && !isGivenUp)
      noteOwnWork(unit);
    llvm::SaveAndRestore nested(isInAdaptor, isAdaptor);
    if (isAdaptor)
      return transform();
    schedules.attach();
    optimizer.startPass();
    running.push_back(unit);
    if (running.size() > 1 && isGivenUp) {
      transform();
    } else if (running.size() > 1) {
      runInnerPass(transform, pass, op, unit);
    } else {
      transform();
      writer.end(std::nullopt, /*seconds=*/0, hasFailed(pass));
      writer.beginStep(stepIndex);
    }
    running.pop_back();
  }

  bool hasFailed(Pass &pass) {
    return std::exchange(isBroken, false) || hasSignalledFailure(pass);
  }

  void runInnerPass(function_ref<void()> transform, Pass &pass, Operation *op,
                    Operation *unit) {
    std::string key, path = changes.getPath(unit);
    llvm::raw_string_ostream os(key);
    pass.printAsTextualPipeline(os << op->getName() << " ");
    std::vector<unsigned> number =
        beginInner(key, path, [&] { return describeInnerPass(pass, op); });
    double start = getSeconds();
    if (!isSkipped(number))
      transform();
    double seconds = getSeconds() - start;
    auto pause = pauseClock();
    if (hasFailed(pass))
      return writer.end(std::nullopt, seconds, /*hasFailed=*/true);
    if (changes.update(unit).empty())
      return writer.end(std::nullopt, seconds);
    isPatched = true;
    // The pass manager verifies only after the action.
    if (!isValidSilently(op))
      return writer.end(Patch{path, ""}, seconds, /*hasFailed=*/true);
    writer.end(Patch{path, write(unit)}, seconds);
  }

  /// As a pass manager does for the whole pipeline: what a step does can depend
  /// on the dialects that later ones load.
  void loadDialects(const Pipeline &pipeline) {
    OpPassManager manager;
    pipeline.populate(manager);
    DialectRegistry needed;
    manager.getDependentDialects(needed);
    run.context.appendDialectRegistry(needed);
    for (StringRef name : needed.getDialectNames())
      run.context.getOrLoadDialect(name);
  }

  void listen() {
    run.context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
      recordDiagnostic(diagnostic);
      return failure();
    });
    (void)remark::enableOptimizationRemarks(
        run.context,
        std::make_unique<RemarkForwarder>(
            [this](const Message &message) { recordMessage(message); }),
        std::make_unique<remark::RemarkEmittingPolicyAll>(),
        {.all = ".*",
         .passed = "",
         .missed = "",
         .analysis = "",
         .failed = ""});
    run.context.registerActionHandler(
        [this](function_ref<void()> transform, const tracing::Action &action) {
          if (const auto *pass = dyn_cast<PassExecutionAction>(&action))
            return runPass(transform, const_cast<Pass &>(pass->getPass()),
                           pass->getOp());
          if (const auto *llvm = dyn_cast<OptimizeLlvmAction>(&action))
            return optimizer.optimize(transform, *llvm);
          patterns(transform, action);
        });
  }

  void recordMessage(Message message) {
    if (message.place.function.empty())
      message.place.function = run.progress.function.str();
    writer.addMessage(message);
  }

  void recordDiagnostic(Diagnostic &diagnostic) {
    DiagnosticSeverity severity = diagnostic.getSeverity();
    Message message{severity == DiagnosticSeverity::Error ? Message::Kind::Error
                    : severity == DiagnosticSeverity::Warning
                        ? Message::Kind::Warning
                        : Message::Kind::Remark,
                    diagnostic.str(),
                    {.location = formatLocation(diagnostic.getLocation())}};
    if (message.kind == Message::Kind::Error)
      patterns.noteError();
    std::vector<Message> notes;
    for (Diagnostic &note : diagnostic.getNotes()) {
      std::string text = note.str();
      if (!takePrintedOp(text, message))
        notes.push_back({Message::Kind::Note,
                         text,
                         {.location = formatLocation(note.getLocation())}});
    }
    recordMessage(message);
    for (const Message &note : notes)
      recordMessage(note);
  }

  Operation *root;
  StackProbe probe;
  ScheduleRecorder schedules;
  LlvmRecorder optimizer;
  size_t stepIndex = 0;
  bool isInAdaptor = false;
  /// The root before the step.
  std::string rootBytes;
};
} // namespace

Trace cg::traceOwnPasses(const ContextFactory &makeContext, Importer *importer,
                         std::shared_ptr<IRReader> reader, StringRef ir,
                         const Pipeline &pipeline, const RunOptions &options) {
  auto store = std::make_shared<BytecodeStore>(std::move(reader));
  auto last = makeSharedWithChildren<PatternProgress>();
  Outcome outcome = runOwnPasses(
      makeContext, importer, ir, options, [&](OwnRun &run, Operation *root) {
        Recorder(run, root, options, *store, *last).record(pipeline);
      });
  if (outcome.kind != Kind::Passed && last->pattern.size) {
    outcome.lastRewrite = {last->pattern.str(),
                           {"", last->op.str(), last->location.str()}};
    outcome.isWithinRewrite = last->isWithinRewrite;
  }
  if (last->opOnStack >= 0 &&
      (outcome.kind == Kind::Crash || outcome.kind == Kind::Hang))
    outcome.opOnStack = last->opOnStack;
  return readTrace(pipeline, std::move(outcome), store);
}
