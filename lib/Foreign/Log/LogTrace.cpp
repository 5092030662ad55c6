#include "LogTrace.h"

#include "Completion.h"
#include "DumpLog.h"
#include "LogScanner.h"
#include "ParseDump.h"
#include "Support/Files.h"
#include "Trace/IRStore.h"
#include "Trace/Message.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace cg;
using llvm::Error;
using llvm::Expected;

namespace {
/// A version is a state.
class LogStore final : public IRStore {
public:
  LogStore(DumpLog dumps, const ContextFactory &makeContext, Importer *importer)
      : IRStore(std::make_shared<IRReader>(makeContext, importer)),
        log(std::move(dumps)), path(log.path), dumpContext(makeContext()) {}

  std::optional<std::string> getText(Version state, PrintOptions) override {
    return getBytes(state);
  }
  std::optional<std::string> getBytes(Version state) override;
  bool has(Version state) override { return !findDumps(state).dumps.empty(); }
  bool isWhole(Version state) const override {
    return findDumps(std::max<Version>(state, 1)).showsModule;
  }
  bool areEqual(Version first, Version second) override {
    return getDigest(first) == getDigest(second);
  }

  Error printIR(unsigned step, bool after, raw_ostream &os);
  Outcome findOutcome(const std::optional<Outcome> &ending) const;

  DumpLog log;

private:
  DumpLog::Selection findDumps(Version state) const {
    return log.findDumps(std::max<Version>(state, 1), /*after=*/state > 0);
  }
  uint64_t getDigest(Version state) {
    if (!digests.contains(state))
      getBytes(state);
    return digests[state];
  }
  raw_ostream &note() const {
    return llvm::WithColor::note(llvm::errs(), path);
  }
  Expected<std::string> getLaunchText(const DumpLog::Visit &visit) const;
  void printCompleted(StringRef text, MLIRContext &context, raw_ostream &os);

  const std::string &path;
  std::unique_ptr<MLIRContext> dumpContext;
  std::map<Version, uint64_t> digests;
  /// By the digest of each text that parses as it is. Most steps change
  /// nothing.
  std::map<uint64_t, std::string> marks;
  std::optional<Version> latestState;
  std::optional<std::string> latest;
};

/// Collects the diagnostics between the first failed dump and the dump before.
struct FailureCollector final : LogListener {
  void onBanner(const Banner &banner) override {
    hasFailed |= banner.hasFailed;
    if (!hasFailed)
      diagnostics.clear();
  }
  void onLine(StringRef line) override {
    if (!hasFailed && (line.contains("error: ") || line.contains("note: ")))
      diagnostics += line.str() + "\n";
  }
  bool isDone() const override { return hasFailed; }

  std::string diagnostics;
  bool hasFailed = false;
};
} // namespace

std::optional<std::string> LogStore::getBytes(Version state) {
  if (std::exchange(latestState, state) == state)
    return latest;
  llvm::raw_string_ostream os(latest.emplace());
  MutedStandardError muted;
  if (errorToBool(
          printIR(std::max<Version>(state, 1), /*after=*/state > 0, os)))
    latest.reset();
  digests[state] = latest ? llvm::xxh3_64bits(*latest) : state;
  return latest;
}

Outcome LogStore::findOutcome(const std::optional<Outcome> &ending) const {
  using Kind = Outcome::Kind;
  Outcome outcome{.kind = Kind::Passed};
  if (ending && ending->kind == Kind::Passed)
    return outcome;
  auto failed =
      llvm::find_if(log.entries, std::mem_fn(&DumpLog::Entry::hasFailed));
  if (failed != log.entries.end()) {
    FailureCollector collector;
    llvm::consumeError(
        scanLog(log.source, collector, *log.offsetBeforeFailure));
    outcome = {.kind = Kind::Error,
               .step = failed - log.entries.begin(),
               .messages = parseErrors(collector.diagnostics),
               .log = collector.diagnostics};
  } else if (log.startedStep && ending) {
    outcome = *ending;
    outcome.step = *log.startedStep - 1;
    outcome.log.erase(0, outcome.log.rfind("\n\n") + 1);
  } else if (log.startedStep && log.endsInCrash) {
    outcome = {.kind = Kind::Crash,
               .step = *log.startedStep - 1,
               .cause = "a stack dump follows this step's input; if the log "
                        "omits passes, it may be from a later one"};
  }
  if (log.endsInCrash || (ending && ending->kind == Kind::Crash))
    outcome.breaksOff = Outcome::Break::Crash;
  else if (log.isCutOff || ending)
    outcome.breaksOff = Outcome::Break::CutOff;
  return outcome;
}

/// A function's dump lacks its export, which an earlier dump may show.
Expected<std::string>
LogStore::getLaunchText(const DumpLog::Visit &visit) const {
  auto exports = log.exports.find(visit.symbol);
  if (exports == log.exports.end())
    return "";
  auto later = llvm::lower_bound(exports->second,
                                 visit.before ? *visit.before : *visit.after);
  if (later == exports->second.begin())
    return "";
  Expected<std::vector<std::string>> dump = log.readDumps(*std::prev(later));
  if (!dump)
    return dump.takeError();
  return describeLaunch(dump->front(), visit.symbol);
}

/// The text stays as the log has it, unless it lacks declarations.
void LogStore::printCompleted(StringRef text, MLIRContext &context,
                              raw_ostream &os) {
  uint64_t digest = llvm::xxh3_64bits(text);
  ParsedDump dump;
  if (auto known = marks.find(digest); known != marks.end())
    dump.mark = known->second;
  else
    dump = parseDump(text, path, context);
  if (dump.problem.empty())
    marks[digest] = dump.mark;
  if (!dump.mark.empty())
    note() << "this IR holds ops whose syntax is not known here; its first "
              "line lets it be read, but not compiled\n";
  if (dump.root && !dump.problem.empty()) {
    ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
    SmallVector<std::string> declared =
        declareMissingSymbols(cast<ModuleOp>(*dump.root));
    if (succeeded(verify(*dump.root))) {
      note() << "declared what the dump names and does not hold: "
             << llvm::join(declared, ", ") << "\n";
      dump.root->print(
          os, OpPrintingFlags().enableDebugInfo(text.contains(" loc(")));
      os << "\n";
      return;
    }
  }
  if (!dump.problem.empty())
    note() << "this IR is written as the log has it, and cannot be read here: "
           << dump.problem << "\n";
  os << dump.mark << text;
}

/// Where each dump shows the whole module, the other functions in it are at
/// other steps. So each function is taken from its own dump.
static FailureOr<std::string> mergeModules(ArrayRef<std::string> texts,
                                           ArrayRef<StringRef> symbols,
                                           StringRef path,
                                           MLIRContext &context) {
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  auto findSymbol = [](Operation *root, StringRef name) {
    Operation *found = nullptr;
    root->walk([&](Operation *op) {
      auto own =
          op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
      found = !found && own && own == name ? op : found;
    });
    return found;
  };
  OwningOpRef<Operation *> merged;
  for (auto [text, symbol] : llvm::zip(texts, symbols)) {
    OwningOpRef<Operation *> root = parseDump(text, path, context).root;
    Operation *own = root ? findSymbol(*root, symbol) : nullptr;
    Operation *stale = merged ? findSymbol(*merged, symbol) : own;
    if (!own || !stale || own == *root || stale == *merged)
      return failure();
    if (!merged) {
      merged = std::move(root);
      continue;
    }
    own->moveBefore(stale);
    stale->erase();
  }
  std::string text;
  llvm::raw_string_ostream os(text);
  merged->print(os, OpPrintingFlags().enableDebugInfo(
                        StringRef(texts.front()).contains(" loc(")));
  return text + "\n";
}

Error LogStore::printIR(unsigned step, bool after, raw_ostream &os) {
  MLIRContext &context = *dumpContext;
  auto [dumps, symbols, showsModule] = log.findDumps(step, after);
  if (dumps.empty())
    return llvm::createStringError("'" + path + "' does not show the IR " +
                                   (after ? "after" : "before") + " step " +
                                   Twine(step));
  Expected<std::vector<std::string>> texts = log.readDumps(dumps);
  if (!texts)
    return texts.takeError();
  std::string text = llvm::join(*texts, "");
  if (showsModule && dumps.size() > 1) {
    FailureOr<std::string> merged =
        mergeModules(*texts, symbols, path, context);
    if (failed(merged))
      note() << "the dumps of this step cannot be merged; this is the one for @"
             << symbols.front() << "\n";
    text = merged.value_or(texts->front());
  }
  if (StringRef(text).starts_with("gpu.func"))
    text = "gpu.module @kernels {\n" + text + "}\n";

  if (StringRef(text).starts_with("func") &&
      StringRef(text).contains("hal.interface.")) {
    for (const DumpLog::Visit &visit : log.entries[step - 1].visits) {
      Expected<std::string> launch = getLaunchText(visit);
      if (!launch)
        return launch.takeError();
      text += *launch;
    }
  }
  // Nor has the dump of a nested op the target.
  if (auto next = log.targets.upper_bound(dumps.front());
      next != log.targets.begin() && !std::prev(next)->second.empty() &&
      (StringRef(text).starts_with("func") ||
       StringRef(text).starts_with("gpu.module")))
    text = "module attributes {" + std::prev(next)->second.str() + "} {\n" +
           text + "}\n";
  printCompleted(text, context, os);
  return Error::success();
}

Expected<Log> cg::readLog(StringRef path, StringRef name,
                          const ContextFactory &makeContext, Importer *importer,
                          const std::optional<Outcome> &ending) {
  Expected<DumpLog> dumps = DumpLog::read(path, name, ending.has_value());
  if (!dumps)
    return dumps.takeError();
  auto store =
      std::make_shared<LogStore>(std::move(*dumps), makeContext, importer);
  const DumpLog &log = store->log;
  auto note = [&]() -> raw_ostream & {
    return llvm::WithColor::note(llvm::errs(), name);
  };
  Outcome outcome = store->findOutcome(ending);
  std::vector<TraceNode> nodes;
  Pipeline pipeline = log.getPipeline();
  for (Step &step : pipeline.steps) {
    TraceNode &node = nodes.emplace_back(std::move(step), nodes.size() + 1);
    node.hasFailed = outcome.step == nodes.size() - 1;
    if (node.hasFailed)
      node.messages = parseMessages(outcome.log);
    if (log.entries[nodes.size() - 1].hasFailed)
      note() << "step " << nodes.size() << " (" << node.step.name
             << ") failed\n";
  }
  if (log.isCutOff)
    note() << "the log is cut off inside its last dump\n";
  if (log.endsInCrash)
    note() << "the log ends in a crash\n";
  return Log{{pipeline.root, 0, std::move(nodes), std::move(outcome), store},
             [store](unsigned step, bool after, raw_ostream &os) {
               return store->printIR(step, after, os);
             }};
}
