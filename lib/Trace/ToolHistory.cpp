// Each start of a tool is dear, so only the states that are asked for are made,
// each from the nearest one before it.

#include "ToolHistory.h"

#include "llvm/Support/Regex.h"

#include <map>

using namespace mlir;
using namespace cg;
using Kind = Outcome::Kind;

/// The tool knows its input by the name of a temporary file.
static std::string renameInput(StringRef text, StringRef name) {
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

namespace {
class ToolHistory final : public History {
public:
  ToolHistory(std::vector<std::string> command,
              std::shared_ptr<IRReader> reader, StringRef ir,
              const Pipeline &pipeline, const RunOptions &options)
      : History(pipeline, std::move(reader)), command(std::move(command)),
        input(ir), options(options), records(pipeline.steps.size()) {
    if (options.rewriteLimit)
      this->command.push_back(
          "--mlir-debug-counter=apply-pattern-skip=0,apply-pattern-count=" +
          std::to_string(*options.rewriteLimit));
    RunOptions whole = options;
    whole.print = portable;
    outcome = run(input, pipeline, whole);
    if (outcome.kind == Kind::Passed) {
      states[pipeline.steps.size()] = std::exchange(outcome.ir, "");
    } else if (outcome.step) {
      records[*outcome.step] = {std::nullopt, true, parseMessages(outcome.log)};
    }
    if (options.listRewrites)
      rewrites =
          parseRewrites(runSteps(input, pipeline, {.locations = true},
                                 {"--log-actions-to=-", "--verify-each=false"})
                            .ir);
  }

  const StepRecord &getRecord(size_t step) override {
    if (!records[step]) {
      getBytes(step);
      makeState(step + 1);
    }
    return records[step] ? *records[step] : records[step].emplace();
  }

  std::optional<std::string> getBytes(size_t state) override {
    if (state > countPassed() + (outcome.kind == Kind::InvalidIR))
      return std::nullopt;
    if (!states.contains(state))
      makeState(state);
    return states[state];
  }

private:
  static constexpr PrintOptions portable{.generic = true, .locations = true};

  Outcome run(StringRef ir, const Pipeline &steps, const RunOptions &how,
              ArrayRef<std::string> flags = {}) const {
    std::vector<std::string> words = command;
    llvm::append_range(words, flags);
    Outcome result = createToolRunner(words, reader)->run(ir, steps, how);
    std::string escaped;
    llvm::raw_string_ostream os(escaped);
    llvm::printEscapedString(options.inputName, os);
    result.ir = renameInput(result.ir, escaped);
    result.log = renameInput(result.log, options.inputName);
    return result;
  }

  /// Runs steps that are known to end.
  Outcome runSteps(StringRef ir, const Pipeline &steps, PrintOptions print,
                   ArrayRef<std::string> flags = {}) const {
    RunOptions how = options;
    how.limits.time = {.least = std::max(60.0, 20 * outcome.seconds)};
    how.print = print;
    return run(ir, steps, how, flags);
  }

  void makeState(size_t state) {
    std::vector<std::string> flags;
    if (state > countPassed())
      flags.emplace_back("--verify-each=false");
    auto runFrom = [&](StringRef ir, size_t first) {
      return runSteps(ir, pipeline.slice(first, state), portable, flags);
    };
    auto later = states.lower_bound(state);
    Outcome result;
    if (later != states.begin()) {
      const auto &[first, before] = *std::prev(later);
      if (before)
        result = runFrom(*before, first);
      if (first + 1 == state && result.kind == Kind::Passed && flags.empty())
        records[first] = {result.seconds, result.ir != *before,
                          parseMessages(result.log)};
    }
    // Not all IR survives being printed.
    if (result.kind != Kind::Passed)
      result = runFrom(input, 0);
    if (result.kind == Kind::Passed)
      states[state] = std::move(result.ir);
  }

  std::optional<std::string> print(size_t state, PrintOptions how) override {
    if (state > countPassed())
      return std::nullopt;
    auto known = states.find(state);
    Outcome result = known != states.end() && known->second
                         ? runSteps(*known->second, {}, how)
                         : runSteps(input, pipeline.slice(0, state), how);
    return result.kind == Kind::Passed ? std::optional(result.ir)
                                       : std::nullopt;
  }

  std::vector<std::string> command;
  std::string input;
  RunOptions options;
  std::map<size_t, std::optional<std::string>> states;
  std::vector<std::optional<StepRecord>> records;
};
} // namespace

std::unique_ptr<History> cg::observeTool(std::vector<std::string> command,
                                         std::shared_ptr<IRReader> reader,
                                         StringRef ir, const Pipeline &pipeline,
                                         const RunOptions &options) {
  return std::make_unique<ToolHistory>(std::move(command), std::move(reader),
                                       ir, pipeline, options);
}
