// A trace of another tool's passes comes from one run, in which the tool dumps
// what each pass does. It starts once more to print its input. Only a
// state that the dumps do not tell takes a run of its own.

#include "DumpFollower.h"
#include "Message.h"
#include "OpaqueText.h"
#include "Support/Lexer.h"
#include "TextStore.h"
#include "ToolCommand.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace cg;
using Kind = Outcome::Kind;

static constexpr PrintOptions portable{.generic = true, .locations = true};

/// Reads what --log-actions-to wrote. A debug counter counts all patterns, so
/// the list is of use only if none belongs to a conversion.
static std::vector<Rewrite> parseRewrites(StringRef log) {
  static const llvm::Regex name("^(%[^=]*= )?\"?([A-Za-z0-9_.]+)");
  static const llvm::Regex location("\"([^\"]*)\"(:[0-9]+:[0-9]+)");
  std::vector<Rewrite> rewrites;
  if (log.contains("`apply-conversion"))
    return rewrites;
  for (StringRef line : llvm::split(log, '\n')) {
    StringRef action = line.split("`apply-pattern pattern: ").second;
    if (action.empty())
      continue;
    // The name of a pattern may start with `(anonymous namespace)`.
    size_t end = action.find(" (");
    while (action.substr(end).starts_with(" (anonymous"))
      end = action.find(" (", end + 1);
    Rewrite &rewrite = rewrites.emplace_back(action.take_front(end).str());
    StringRef op =
        action.substr(end).drop_front(end == StringRef::npos ? 0 : 2);
    SmallVector<StringRef, 3> groups;
    if (name.match(op, &groups))
      rewrite.place.op = groups[2];
    if (location.match(op.rsplit(" loc(").second, &groups))
      rewrite.place.location = (groups[1] + groups[2]).str();
  }
  return rewrites;
}

/// A digest of the strings and numbers in the last top-level op of `text`,
/// which passes may have printed to as well. Names and aliases differ between
/// prints.
static llvm::hash_code digestLastOp(StringRef text) {
  llvm::hash_code digest(0);
  std::string expanded = expandAliases(text);
  for (StringRef line : llvm::split(expanded, '\n')) {
    if (line.starts_with("\""))
      digest = 0;
    if ((getGenericOpName(line).empty() && !Outline::isClosing(line.ltrim())) ||
        line.contains("distinct["))
      continue;
    for (Lexer lexer(line.rsplit(" loc(").first); !lexer.atEnd(); lexer.next())
      if (StringRef token = lexer.getToken();
          token.starts_with("\"") || llvm::isDigit(token.front()))
        digest = llvm::hash_combine(digest, token);
  }
  return digest;
}

namespace {
/// Calls a function with each whole line of a stream.
class LineBuffer {
public:
  void add(StringRef piece, function_ref<void(StringRef)> onLine) {
    for (size_t end = 0; (end = piece.find('\n')) != StringRef::npos;) {
      onLine(line += piece.take_front(end));
      line = std::string();
      piece = piece.drop_front(end + 1);
    }
    line += piece;
  }

private:
  std::string line;
};

class ToolTracer {
public:
  ToolTracer(ArrayRef<std::string> command, std::shared_ptr<IRReader> reader,
             StringRef ir, const Pipeline &pipeline, const RunOptions &options)
      : command(command), ir(ir), pipeline(pipeline), options(options),
        store(std::make_shared<TextStore>(std::move(reader), command)),
        writer(store->reader->constants, *store->journal),
        follower(pipeline, writer) {
    llvm::raw_string_ostream os(escapedName);
    llvm::printEscapedString(options.inputName, os);
  }

  Trace run() {
    Outcome outcome = follow({}, {.least = options.limits.time.most});
    if (outcome.kind != Kind::Passed)
      outcome.kind = Kind::NotRun;
    std::string input = output;
    follower.setInput(input);
    if (outcome.kind == Kind::Passed && !pipeline.steps.empty())
      outcome = runSteps(outcome.seconds);
    if (options.showsLog)
      llvm::errs() << outcome.log;
    Trace trace = readTrace(pipeline, outcome, store);
    if (!isBorneOut(trace)) {
      store = std::make_shared<TextStore>(store->reader, command);
      trace = traceWithoutDumps(input, outcome);
    }
    allowFetching(trace);
    return trace;
  }

private:
  /// Whether the dumps have come, and lead to the IR that the tool has
  /// printed.
  bool isBorneOut(const Trace &trace) const {
    if (pipeline.steps.empty() || trace.getOutcome().kind == Kind::NotRun)
      return true;
    if (!follower.starts)
      return false;
    if (trace.getOutcome().kind != Kind::Passed)
      return true;
    std::optional<std::string> last =
        store->splice(*trace.getNode(pipeline.steps.size() - 1).after);
    return !last || digestLastOp(*last) == digestLastOp(output);
  }

  /// A wrapper, or a flag of the tool, may keep them from us.
  Trace traceWithoutDumps(StringRef input, const Outcome &outcome) const {
    TraceWriter plain(store->reader->constants, *store->journal);
    plain.setInput(input);
    size_t count = pipeline.steps.size();
    for (size_t step = 0; step <= outcome.step.value_or(count - 1); ++step) {
      plain.beginStep(step);
      if (step == outcome.step)
        for (const Message &message : parseMessages(outcome.log))
          plain.addMessage(message);
      else
        plain.end(Patch{"", ""}, /*seconds=*/0);
    }
    return readTrace(pipeline, outcome, store);
  }

  void allowFetching(const Trace &trace) const {
    std::map<Version, size_t> states;
    for (size_t step : llvm::seq(trace.countPassed()))
      states.try_emplace(*trace.getNode(step).after, step + 1);
    RunOptions how{.limits = getLimitsAfter(trace.getOutcome().seconds),
                   .print = portable,
                   .expected = nullptr};
    store->fetch =
        [states, how, ir = ir, steps = pipeline, name = escapedName,
         tool = std::shared_ptr(createToolRunner(command, store->reader))](
            Version version) -> std::optional<std::string> {
      auto state = states.find(version);
      Outcome run = state == states.end()
                        ? Outcome()
                        : tool->run(ir, steps.slice(0, state->second), how);
      return run.kind == Kind::Passed ? std::optional(renameInput(run.ir, name))
                                      : std::nullopt;
    };
  }

  Outcome runSteps(double startSeconds) {
    if (options.rewriteLimit)
      command.push_back(
          "--mlir-debug-counter=apply-pattern-skip=0,apply-pattern-count=" +
          std::to_string(*options.rewriteLimit));
    TimeLimit limit = options.limits.time;
    limit.least = limit.getSeconds(startSeconds);
    Outcome outcome = follow(follower.getFlags(), limit);
    follower.finish();
    outcome.function = follower.failedFunction;
    if (outcome.kind != Kind::Passed && !follower.starts)
      outcome = findFailure();
    else if (outcome.kind == Kind::Error)
      tellErrorFromInvalidIR(outcome);
    if (options.listRewrites)
      outcome.rewrites = listRewrites(outcome.seconds);
    return outcome;
  }

  /// Leaves the IR that the tool prints in `output`.
  Outcome follow(std::vector<std::string> flags, TimeLimit limit) {
    llvm::append_range(flags, getPrintFlags(portable));
    output.clear();
    std::array<LineBuffer, 2> streams;
    auto filter = [&](std::string &piece, bool isLog) {
      size_t starts = follower.starts;
      streams[isLog].add(std::exchange(piece, ""), [&](StringRef line) {
        std::string shortened = writer.constants.takeOut(line),
                    renamed = renameInput(shortened, shortened.find(" loc(") !=
                                                             std::string::npos
                                                         ? escapedName
                                                         : options.inputName);
        if (!isLog)
          (output += renamed) += '\n';
        else if (follower.takeLine(renamed))
          (piece += renamed) += '\n';
      });
      return follower.starts != starts;
    };
    return runTool(command, flags, ir, {limit, options.limits.memoryBytes},
                   filter);
  }

  /// For a run that has failed before any dump.
  Outcome findFailure() const {
    Outcome outcome =
        createToolRunner(command, store->reader)->run(ir, pipeline, options);
    outcome.log = renameInput(outcome.log, options.inputName);
    return outcome;
  }

  Limits getLimitsAfter(double seconds) const {
    return {{.least = std::max(60.0, 20 * seconds)},
            options.limits.memoryBytes};
  }

  void tellErrorFromInvalidIR(Outcome &outcome) const {
    std::string steps = pipeline.slice(0, follower.getStep() + 1).getText();
    if (runTool(
            command,
            {"--pass-pipeline=" + steps, "--verify-each=false", "-o=/dev/null"},
            ir, getLimitsAfter(outcome.seconds))
            .kind == Kind::Passed)
      outcome.kind = Kind::InvalidIR;
  }

  std::vector<Rewrite> listRewrites(double seconds) const {
    return parseRewrites(renameInput(
        runTool(command,
                {"--pass-pipeline=" + pipeline.getText(), "--log-actions-to=-",
                 "--verify-each=false", "--mlir-print-debuginfo"},
                ir, getLimitsAfter(seconds))
            .ir,
        escapedName));
  }

  std::vector<std::string> command;
  StringRef ir;
  const Pipeline &pipeline;
  const RunOptions &options;
  std::shared_ptr<TextStore> store;
  TraceWriter writer;
  DumpFollower follower;
  std::string escapedName, output;
};
} // namespace

Trace cg::traceTool(ArrayRef<std::string> command,
                    std::shared_ptr<IRReader> reader, StringRef ir,
                    const Pipeline &pipeline, const RunOptions &options) {
  return ToolTracer(command, std::move(reader), ir, pipeline, options).run();
}
