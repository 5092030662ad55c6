// An observed run of this process's passes.

#include "ForkedRun.h"
#include "Journal.h"
#include "PatternWatcher.h"
#include "StackProbe.h"
#include "Support/Child.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Remarks.h"

#include <chrono>

using namespace mlir;
using namespace cg;
using Kind = Outcome::Kind;
using Tag = Journal::Tag;

/// Differs if anything in the IR does. Far cheaper than writing it.
static llvm::hash_code hashStructure(Operation *root) {
  llvm::hash_code hash(0);
  auto add = [&](const auto &...parts) {
    hash = llvm::hash_combine(hash, parts...);
  };
  root->walk([&](Operation *op) {
    add(op, op->getBlock(), op->getName(), op->getLoc(),
        op->getRawDictionaryAttrs(), op->hashProperties());
    for (Value operand : op->getOperands())
      add(operand);
    for (Type type : op->getResultTypes())
      add(type);
    for (Block *successor : op->getSuccessors())
      add(successor);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          add(Value(argument), argument.getType());
  });
  return hash;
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

/// The child's side.
class Recorder {
public:
  Recorder(ForkedRun &run, const RunOptions &options, const Journal &journal,
           PatternProgress &progress)
      : run(run), journal(journal), probe(progress.opOnStack),
        patterns(options, progress) {
    patterns.onListed = [this](const Rewrite &rewrite) {
      append(Tag::Rewrite,
             {rewrite.pattern, rewrite.place.op, rewrite.place.location,
              rewrite.isGreedy ? "1" : ""});
    };
  }

  [[noreturn]] void record(Operation *root, const Pipeline &pipeline) {
    recordState(root);
    loadDialects(pipeline);
    listen();
    auto failVerification = [&] {
      run.afterFinish = [&] { recordState(root); };
      run.finish(Kind::InvalidIR);
    };
    patterns.onInvalid = failVerification;
    for (size_t step = 0; step < pipeline.steps.size(); ++step) {
      patterns.startStep();
      probe.watch(root);
      run.progress.step = step;
      run.progress.function = "";
      auto start = std::chrono::steady_clock::now();
      Kind kind = run.runPipeline(pipeline.slice(step, step + 1), step);
      std::chrono::duration<double> seconds =
          std::chrono::steady_clock::now() - start;
      append(Tag::Time, {std::to_string(seconds.count())});
      if (kind == Kind::InvalidIR)
        failVerification();
      if (kind != Kind::Passed)
        run.finish(kind);
      ++run.container.lap;
      recordState(root);
    }
    run.finish(Kind::Passed);
  }

private:
  void append(Tag tag, ArrayRef<StringRef> fields) {
    if (journal.append(tag, fields))
      return;
    run.afterFinish = nullptr;
    run.finish(Kind::NotRun);
  }

  void recordState(Operation *root) {
    std::string bytes;
    llvm::raw_string_ostream os(bytes);
    llvm::hash_code hash = hashStructure(root);
    if (std::exchange(lastHash, hash) != hash &&
        failed(writeBytecodeToFile(root, os)))
      bytes = printIR(root, {.generic = true, .locations = true});
    if (bytes.empty() || bytes == lastBytes)
      return append(Tag::SameState, {});
    append(Tag::State, {bytes});
    lastBytes = std::move(bytes);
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
    run.context.registerActionHandler(std::ref(patterns));
  }

  void recordMessage(const Message &message) {
    const OpSite &place = message.place;
    append(
        Tag::Message,
        {std::to_string(static_cast<int>(message.kind)), message.text,
         place.function.empty() ? run.progress.function.str() : place.function,
         place.op, place.location, message.printedOp, message.declined,
         message.cause});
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

  ForkedRun &run;
  const Journal &journal;
  StackProbe probe;
  PatternWatcher patterns;
  std::optional<llvm::hash_code> lastHash;
  std::string lastBytes;
};

class ForkHistory final : public History {
public:
  using History::History;

  void run(const ContextFactory &makeContext, Importer *importer, StringRef ir,
           const RunOptions &options) {
    auto progress = makeSharedWithChildren<PatternProgress>();
    outcome = runForked(makeContext, ir, options, [&](ForkedRun &run) {
      Operation *root = run.read(importer);
      Recorder(run, options, journal, *progress).record(root, pipeline);
    });
    records.resize(pipeline.steps.size());
    for (const Journal::Entry &entry : journal.read())
      take(entry.tag, entry.fields);
    if (outcome.kind != Kind::Passed)
      takeProgress(*progress);
  }

  const StepRecord &getRecord(size_t step) override { return records[step]; }

  std::optional<std::string> getBytes(size_t state) override {
    if (state >= states.size())
      return std::nullopt;
    return states[getFirstEqualState(state)].str();
  }

private:
  size_t getFirstEqualState(size_t state) const override {
    while (state > 0 && state < states.size() && states[state].empty())
      --state;
    return state;
  }

  void take(Tag tag, ArrayRef<StringRef> fields) {
    if (tag == Tag::State && states.empty())
      return states.push_back(fields[0]);
    StepRecord &record = records[states.size() - 1];
    switch (tag) {
    case Tag::State:
      return states.push_back(fields[0]);
    case Tag::SameState:
      record.hasChanged = false;
      return states.push_back({});
    case Tag::Time:
      record.seconds = std::stod(fields[0].str());
      return;
    case Tag::Message:
      return record.messages.push_back(
          {static_cast<Message::Kind>(fields[0].front() - '0'),
           fields[1].str(),
           {fields[2].str(), fields[3].str(), fields[4].str()},
           fields[5].str(),
           fields[6].str(),
           fields[7].str()});
    case Tag::Rewrite:
      return rewrites.push_back({fields[0].str(),
                                 {"", fields[1].str(), fields[2].str()},
                                 !fields[3].empty()});
    }
  }

  void takeProgress(const PatternProgress &last) {
    if (last.pattern.size) {
      outcome.lastRewrite = {last.pattern.str(),
                             {"", last.op.str(), last.location.str()}};
      outcome.isWithinRewrite = last.isWithinRewrite;
    }
    if (last.opOnStack >= 0 &&
        (outcome.kind == Kind::Crash || outcome.kind == Kind::Hang))
      outcome.opOnStack = last.opOnStack;
  }

  Journal journal;
  /// Empty where a state is the same as the one before.
  std::vector<StringRef> states;
  std::vector<StepRecord> records;
};
} // namespace

std::unique_ptr<History>
cg::observeForked(const ContextFactory &makeContext, Importer *importer,
                  std::shared_ptr<IRReader> reader, StringRef ir,
                  const Pipeline &pipeline, const RunOptions &options) {
  auto history = std::make_unique<ForkHistory>(pipeline, std::move(reader));
  history->run(makeContext, importer, ir, options);
  return history;
}
