// A tool runs a whole pipeline at once and does not say which step failed. That
// is found by running shorter ones.

#include "Message.h"
#include "StackTrace.h"
#include "ToolCommand.h"

#include <csignal>

using namespace mlir;
using namespace cg;
using Kind = Outcome::Kind;

/// The signal that ended the tool, or 0. Behind a wrapper it comes as a status:
/// 128 plus the signal from a shell, 256 less the signal from Python.
static int findSignal(const ContainedResult &result) {
  if (result.end == ContainedResult::End::Signalled)
    return result.code;
  for (int signal :
       {SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGKILL, SIGSEGV, SIGSYS})
    if (result.code == 128 + signal || result.code == 256 - signal)
      return signal;
  return 0;
}

std::string cg::renameInput(StringRef text, StringRef name) {
  constexpr StringLiteral file = "/input.mlir", folder = "/cg-XXXXXX";
  std::string renamed;
  for (size_t at = 0; (at = text.find(file)) != StringRef::npos;) {
    StringRef before = text.take_front(at);
    if (before.take_back(folder.size()).starts_with("/cg-"))
      renamed +=
          (before.take_front(before.find_last_of("\"\n") + 1) + name).str();
    else
      renamed += text.take_front(at + file.size());
    text = text.drop_front(at + file.size());
  }
  return renamed + text.str();
}

Outcome cg::interpretToolRun(const ContainedResult &result) {
  Outcome outcome = startOutcome(result);
  if (result.hasSucceeded()) {
    outcome.kind = Kind::Passed;
    outcome.ir = StringRef(result.output).rtrim().str() + "\n";
  } else if (result.end == ContainedResult::End::TimedOut) {
    outcome.kind = Kind::Hang;
  } else if (int signal = findSignal(result)) {
    recordCrash(outcome, /*isSignal=*/true, signal);
    outcome.frames = parseTopFrames(outcome.log);
  } else if (result.end == ContainedResult::End::Exited) {
    outcome.kind = Kind::Error;
    outcome.messages = parseErrors(outcome.log);
    // Tools report failure with 1 or with -1. Any other status, with no
    // error, means that a pass has ended the process.
    bool isAbrupt = result.code != 1 && result.code != 255;
    if (outcome.messages.empty() &&
        (isAbrupt || !findLastWords(outcome.log).empty()))
      recordCrash(outcome, /*isSignal=*/false, result.code);
    else if (outcome.messages.empty() && result.code != 1)
      outcome.messages = {"the tool " + result.describeEnd()};
  }
  return outcome;
}

Outcome cg::runTool(ArrayRef<std::string> command, ArrayRef<std::string> flags,
                    StringRef ir, const Limits &limits,
                    const StreamFilter &filter) {
  std::vector<std::string> words{"env", "LLVM_DISABLE_SYMBOLIZATION=1"};
  llvm::append_range(words, command);
  if (llvm::none_of(command, [](StringRef word) {
        return word.contains("-mlir-disable-threading");
      }))
    words.emplace_back("--mlir-disable-threading");
  llvm::append_range(words, flags);
  return interpretToolRun(runCommandOn(words, ir, limits, filter));
}

std::vector<std::string> cg::getPrintFlags(PrintOptions options) {
  std::vector<std::string> flags;
  if (options.generic)
    flags.emplace_back("--mlir-print-op-generic");
  if (options.locations)
    flags.emplace_back("--mlir-print-debuginfo");
  return flags;
}

static bool isAboutPipeline(const Outcome &outcome) {
  return llvm::any_of(
      ArrayRef<StringRef>{"does not refer to a registered pass",
                          "failed to add `", "unable to schedule pass",
                          "Unknown command line argument"},
      [&](StringRef text) { return StringRef(outcome.log).contains(text); });
}

static bool isDiagnosed(Kind kind) {
  return kind == Kind::Error || kind == Kind::InvalidIR;
}

static bool mayBeSame(const Outcome &outcome, const Outcome &expected,
                      StringRef ir) {
  if (!isDiagnosed(outcome.kind) || !isDiagnosed(expected.kind))
    return outcome.kind == expected.kind && outcome.cause == expected.cause;
  return expected.messages.empty() ||
         llvm::any_of(outcome.messages, [&](StringRef message) {
           return llvm::is_contained(expected.messages,
                                     normalizeMessage(message, ir));
         });
}

namespace {
/// The runs of the tool that one call of the runner takes.
class ToolRuns {
public:
  ToolRuns(ArrayRef<std::string> command, StringRef ir,
           const Pipeline &pipeline, const RunOptions &options)
      : command(command), ir(ir), pipeline(pipeline), options(options),
        limits(options.limits) {}

  Outcome run() {
    size_t count = pipeline.steps.size();
    if (limits.time.factor > 0 && count > 0) {
      // The steps that are known to end show how long the rest may take.
      limits.time = {.least = options.limits.time.most};
      Outcome start = runFirst(options.expected ? count - 1 : 0);
      if (start.kind != Kind::Passed)
        return refuse(std::move(start));
      passing = options.expected ? count - 1 : 0;
      limits.time = {.least = options.limits.time.getSeconds(start.seconds)};
    }
    Outcome outcome = options.print
                          ? runFirst(count, getPrintFlags(*options.print))
                          : runFirst(count);
    if (outcome.kind == Kind::Passed || outcome.kind == Kind::NotRun ||
        (options.expected && !isWanted(outcome)))
      return outcome;
    return locate(std::move(outcome));
  }

private:
  bool isWanted(const Outcome &outcome) const {
    return mayBeSame(outcome, *options.expected, ir);
  }

  Outcome runFirst(size_t count,
                   std::vector<std::string> flags = {"-o=/dev/null"}) const {
    if (count > 0)
      flags.push_back("--pass-pipeline=" + pipeline.slice(0, count).getText());
    return runTool(command, flags, ir, limits);
  }

  static Outcome refuse(Outcome outcome) {
    outcome.kind = Kind::NotRun;
    return outcome;
  }

  /// Finds the shortest start of the pipeline that fails.
  Outcome locate(Outcome outcome) {
    int failing = pipeline.steps.size();
    for (bool isFirst = true; passing + 1 < failing; isFirst = false) {
      // The last step is the usual suspect; and a hang is dear, so it is
      // approached from below.
      int count = isFirst && options.expected  ? failing - 1
                  : outcome.kind == Kind::Hang ? passing + 1
                                               : (passing + failing + 1) / 2;
      Outcome shorter = runFirst(count);
      if (shorter.kind == Kind::Passed) {
        passing = count;
      } else if (options.expected && !isWanted(shorter)) {
        return refuse(std::move(shorter));
      } else {
        failing = count;
        outcome = std::move(shorter);
      }
    }
    if (failing == 0 || isAboutPipeline(outcome))
      return refuse(std::move(outcome));
    outcome.step = failing - 1;
    if (outcome.kind == Kind::Error && isFromVerifier(failing))
      outcome.kind = Kind::InvalidIR;
    return outcome;
  }

  bool isFromVerifier(size_t count) const {
    if (options.expected)
      return options.expected->kind == Kind::InvalidIR;
    return runFirst(count, {"-o=/dev/null", "--verify-each=false"}).kind ==
           Kind::Passed;
  }

  ArrayRef<std::string> command;
  StringRef ir;
  const Pipeline &pipeline;
  const RunOptions &options;
  Limits limits;
  /// How many steps are known to pass; -1 until the input is known to be valid.
  int passing = -1;
};

class ToolRunner final : public Runner {
public:
  ToolRunner(std::vector<std::string> command, std::shared_ptr<IRReader> reader)
      : command(std::move(command)), reader(std::move(reader)) {}

  Outcome run(StringRef ir, const Pipeline &pipeline,
              const RunOptions &options) const override {
    return ToolRuns(command, ir, pipeline, options).run();
  }

  Trace trace(StringRef ir, const Pipeline &pipeline,
              const RunOptions &options) const override {
    return traceTool(command, reader, ir, pipeline, options);
  }

  std::string getVersion() const override {
    std::vector<std::string> words = command;
    words.emplace_back("--version");
    ContainedResult result = runContained(
        {.time = {.least = 30}}, [&](Container &) { return execute(words); });
    std::vector<StringRef> lines;
    for (StringRef line : llvm::split(result.output, '\n'))
      if (line.contains("version"))
        lines.push_back(line.trim());
    return lines.empty() ? "unknown" : llvm::join(lines, ", ");
  }

private:
  std::vector<std::string> command;
  std::shared_ptr<IRReader> reader;
};
} // namespace

std::unique_ptr<Runner> cg::createToolRunner(std::vector<std::string> command,
                                             std::shared_ptr<IRReader> reader) {
  return std::make_unique<ToolRunner>(std::move(command), std::move(reader));
}
