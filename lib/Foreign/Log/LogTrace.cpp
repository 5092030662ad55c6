#include "LogTrace.h"

#include "Completion.h"
#include "Foreign/IREE/PushConstants.h"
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
using Selection = DumpLog::Selection;

/// A version is an index among the selections.
class LogStore final : public IRStore {
public:
  LogStore(std::shared_ptr<const DumpLog> log, std::shared_ptr<IRReader> reader,
           std::shared_ptr<MLIRContext> dumpContext)
      : IRStore(std::move(reader)), log(std::move(log)), path(this->log->path),
        dumpContext(std::move(dumpContext)) {}

  std::optional<std::string> getText(Version state, PrintOptions) override {
    return getBytes(state);
  }
  std::optional<std::string> getBytes(Version state) override;
  bool has(Version state) override { return !selections[state].dumps.empty(); }
  bool isWhole(Version state) const override {
    return selections[std::max<Version>(state, 1)].showsModule;
  }
  bool areEqual(Version first, Version second) override {
    return getDigest(first) == getDigest(second);
  }

  Error printIR(const Selection &selection, raw_ostream &os);

  /// With no selections yet, for states that are to be executed.
  std::shared_ptr<LogStore> makeStoreOfStrand() const {
    auto store = std::make_shared<LogStore>(log, reader, dumpContext);
    store->declaresSymbols = false;
    return store;
  }

  std::shared_ptr<const DumpLog> log;
  std::vector<Selection> selections;

private:
  uint64_t getDigest(Version state) {
    if (!digests.contains(state))
      getBytes(state);
    return digests[state];
  }
  raw_ostream &note() const {
    return llvm::WithColor::note(llvm::errs(), path);
  }
  Expected<std::string> getLaunchText(StringRef function, size_t dump) const;
  Error addSurroundings(const Selection &selection, std::string &text) const;
  Error printCompleted(StringRef text, MLIRContext &context, raw_ostream &os);

  const std::string &path;
  std::shared_ptr<MLIRContext> dumpContext;
  /// Otherwise a dump that names what it does not hold is no state.
  bool declaresSymbols = true;
  std::map<Version, uint64_t> digests;
  /// By the digest of each text that parses as it is. Most steps change
  /// nothing.
  std::map<uint64_t, std::string> marks;
  std::optional<Version> latestState;
  std::optional<std::string> latest;
};
} // namespace

std::optional<std::string> LogStore::getBytes(Version state) {
  if (std::exchange(latestState, state) == state)
    return latest;
  llvm::raw_string_ostream os(latest.emplace());
  MutedStandardError muted;
  if (!has(state) || errorToBool(printIR(selections[state], os)))
    latest.reset();
  digests[state] = latest ? llvm::xxh3_64bits(*latest) : state;
  return latest;
}

static Outcome findOutcome(const DumpLog &log,
                           const std::optional<Outcome> &ending) {
  using Kind = Outcome::Kind;
  Outcome outcome{.kind = Kind::Passed};
  if (ending && ending->kind == Kind::Passed)
    return outcome;
  auto failed =
      llvm::find_if(log.entries, std::mem_fn(&DumpLog::Entry::hasFailed));
  if (failed != log.entries.end()) {
    std::string diagnostics = log.readDiagnostics(*log.failedDump);
    outcome = {.kind = Kind::Error,
               .step = failed - log.entries.begin(),
               .messages = parseErrors(diagnostics),
               .log = diagnostics};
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
Expected<std::string> LogStore::getLaunchText(StringRef function,
                                              size_t dump) const {
  auto exports = log->exports.find(function);
  if (exports == log->exports.end())
    return "";
  auto later = llvm::lower_bound(exports->second, dump);
  if (later == exports->second.begin())
    return "";
  Expected<std::vector<std::string>> text = log->readDumps(*std::prev(later));
  if (!text)
    return text.takeError();
  return describeLaunch(text->front(), function);
}

/// The dump of a nested op has neither its launch nor its target.
Error LogStore::addSurroundings(const Selection &selection,
                                std::string &text) const {
  constexpr StringLiteral opening = "module {\n";
  StringRef dump = text;
  bool isFunction = dump.starts_with("func") || dump.starts_with("\"func");
  StringRef executableTarget =
      log->executableTargets.lookup(selection.symbols.front());
  bool isOfExecutable = !executableTarget.empty() &&
                        selection.dumps.size() == 1 &&
                        dump.starts_with(opening) && !dump.contains("\n#") &&
                        !dump.contains("hal.executable.export");
  std::string attribute;
  if (auto next = log->targets.upper_bound(selection.dumps.front());
      next != log->targets.begin() &&
      (isFunction || dump.starts_with("gpu.module")))
    attribute = std::prev(next)->second;
  if ((isFunction || isOfExecutable) && !executableTarget.empty())
    attribute = "hal.executable.target = #hal.executable.target" +
                executableTarget.str();
  bool lacksLaunch =
      (isFunction && dump.contains("hal.interface.")) ||
      (isOfExecutable && !dump.contains("iree_codegen.dispatch_config"));
  if (isOfExecutable)
    text = dump.slice(opening.size(), dump.rfind("\n}") + 1).str();
  for (auto [function, number] :
       llvm::zip(selection.symbols, selection.dumps)) {
    Expected<std::string> launch =
        lacksLaunch ? getLaunchText(function, number) : "";
    if (!launch)
      return launch.takeError();
    text += *launch;
  }
  if (!attribute.empty())
    text = "module attributes {" + attribute + "} {\n" + text + "}\n";
  return Error::success();
}

/// The text stays as the log has it, unless it lacks declarations.
Error LogStore::printCompleted(StringRef text, MLIRContext &context,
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
    if (!declared.empty() && !declaresSymbols)
      return llvm::createStringError("the dump is not whole");
    if (succeeded(verify(*dump.root))) {
      note() << "declared what the dump names and does not hold: "
             << llvm::join(declared, ", ") << "\n";
      dump.root->print(
          os, OpPrintingFlags().enableDebugInfo(text.contains(" loc(")));
      os << "\n";
      return Error::success();
    }
  }
  if (!dump.problem.empty())
    note() << "this IR is written as the log has it, and cannot be read here: "
           << dump.problem << "\n";
  os << dump.mark << text;
  return Error::success();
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

Error LogStore::printIR(const Selection &selection, raw_ostream &os) {
  MLIRContext &context = *dumpContext;
  const auto &[dumps, symbols, showsModule] = selection;
  Expected<std::vector<std::string>> texts = log->readDumps(dumps);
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
  if (Error error = addSurroundings(selection, text))
    return error;
  return printCompleted(text, context, os);
}

/// The program until its dispatches are outlined, and then each of those.
static Strands listStrands(const LogStore &whole, const Trace &trace) {
  const DumpLog &log = *whole.log;
  Strands strands;
  auto add = [&](StringRef function, std::vector<Selection> selections,
                 ArrayRef<size_t> steps) {
    std::shared_ptr<LogStore> store = whole.makeStoreOfStrand();
    store->selections = std::move(selections);
    std::vector<TraceNode> nodes;
    for (auto [index, step] : llvm::enumerate(steps))
      nodes.emplace_back(trace.getNode(step)).after = index + 1;
    auto findConstants = [&log, function, store] {
      auto program = llvm::expectedToOptional(
          log.readDumps(log.dispatches.find(function)->second.front().dump));
      return iree::findPushConstants(program ? program->front() : "", function,
                                     *store);
    };
    if (!nodes.empty())
      strands.parts.push_back({function.str(),
                               makeStrandTrace(trace, 0, nodes, store),
                               findConstants});
  };
  size_t end = log.firstWithExecutable.value_or(log.entries.size());
  for (const auto &sightings : llvm::make_second_range(log.dispatches))
    end = std::min(end, sightings.front().entry);
  add("", whole.selections, llvm::to_vector(llvm::seq(end)));
  for (const auto &[function, sightings] : log.dispatches) {
    std::vector<Selection> selections(1);
    std::vector<size_t> steps;
    for (auto [entry, dump, kind] : sightings) {
      using enum DumpLog::Sighting::Kind;
      // A dump from before a step is also from after the last one.
      if (kind != After && selections.back().dumps.empty())
        selections.back() = {{dump}, {function}};
      if (kind != Source && (steps.empty() || steps.back() < entry)) {
        steps.push_back(entry);
        selections.emplace_back();
      }
      if (kind == After)
        selections.back() = {{dump}, {function}};
    }
    add(function, std::move(selections), steps);
  }
  return strands;
}

Log cg::traceLog(DumpLog dumps, std::shared_ptr<IRReader> reader,
                 const ContextFactory &makeContext,
                 const std::optional<Outcome> &ending) {
  auto store =
      std::make_shared<LogStore>(std::make_shared<DumpLog>(std::move(dumps)),
                                 std::move(reader), makeContext());
  const DumpLog &log = *store->log;
  for (unsigned state = 0; state <= log.entries.size(); ++state)
    store->selections.push_back(
        log.findDumps(std::max(state, 1U), /*after=*/state > 0));
  auto note = [&]() -> raw_ostream & {
    return llvm::WithColor::note(llvm::errs(), log.path);
  };
  Outcome outcome = findOutcome(log, ending);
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
  Trace trace(pipeline.root, 0, std::move(nodes), std::move(outcome), store);
  auto printDumps = [store](unsigned step, bool after, raw_ostream &os) {
    Selection selection = store->log->findDumps(step, after);
    if (!selection.dumps.empty())
      return store->printIR(selection, os);
    return llvm::createStringError(
        "'" + store->log->path + "' does not show the IR " +
        (after ? "after" : "before") + " step " + Twine(step));
  };
  bool isOfIree = llvm::any_of(log.entries, [](const DumpLog::Entry &entry) {
    return entry.pass.starts_with("iree-");
  });
  return {trace, printDumps, [=] { return listStrands(*store, trace); },
          /*steer=*/nullptr, isOfIree ? "iree-opt" : ""};
}
