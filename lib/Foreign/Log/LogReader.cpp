#include "Completion.h"
#include "DumpLog.h"
#include "LogScanner.h"
#include "ParseDump.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace cg;
using llvm::Error;
using llvm::Expected;
namespace cl = llvm::cl;

namespace {
class LogReader final : public RecordedRun {
public:
  explicit LogReader(cl::OptionCategory &category)
      : path("from-log",
             cl::desc("Take the steps and their IR from a log of "
                      "-mlir-print-ir-after-all, in place of running them"),
             cl::value_desc("file"), cl::cat(category)) {}

  StringRef getFlag() const override { return "--from-log"; }
  bool isRequested() const override { return path.getNumOccurrences(); }
  Expected<Pipeline> readSteps() override;
  Error printIR(unsigned step, bool after, MLIRContext &context,
                raw_ostream &os) override;
  std::string getName() const override { return path; }
  std::optional<Failure> findFailure() const override;
  std::optional<LogBreak> getBreak() const override {
    if (log.endsInCrash)
      return LogBreak::Crash;
    return log.isCutOff ? std::optional(LogBreak::CutOff) : std::nullopt;
  }

private:
  raw_ostream &note() const {
    return llvm::WithColor::note(llvm::errs(), path);
  }
  Expected<std::string> getLaunchText(const DumpLog::Visit &visit) const;
  void printCompleted(StringRef text, MLIRContext &context,
                      raw_ostream &os) const;

  cl::opt<std::string> path;
  DumpLog log;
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

std::optional<RecordedRun::Failure> LogReader::findFailure() const {
  auto entry = llvm::find_if(
      log.entries, [](const DumpLog::Entry &entry) { return entry.hasFailed; });
  if (entry == log.entries.end() && log.endsInCrash && log.startedStep)
    return Failure{*log.startedStep, "", /*isCrash=*/true};
  if (entry == log.entries.end())
    return std::nullopt;
  FailureCollector collector;
  llvm::consumeError(scanLog(log.source, collector, *log.offsetBeforeFailure));
  return Failure{static_cast<unsigned>(entry - log.entries.begin() + 1),
                 collector.diagnostics};
}

Expected<Pipeline> LogReader::readSteps() {
  if (Error error = DumpLog::read(path).moveInto(log))
    return error;
  for (auto [index, entry] : llvm::enumerate(log.entries))
    if (entry.hasFailed)
      note() << "step " << index + 1 << " (" << entry.pass << ") failed\n";
  if (log.isCutOff)
    note() << "the log is cut off inside its last dump\n";
  if (log.endsInCrash)
    note() << "the log ends in a crash\n";
  return log.getPipeline();
}

/// A function's dump lacks its export, which an earlier dump may show.
Expected<std::string>
LogReader::getLaunchText(const DumpLog::Visit &visit) const {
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
void LogReader::printCompleted(StringRef text, MLIRContext &context,
                               raw_ostream &os) const {
  ParsedDump dump = parseDump(text, path, context);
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

Error LogReader::printIR(unsigned step, bool after, MLIRContext &context,
                         raw_ostream &os) {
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

std::unique_ptr<RecordedRun> cg::createLogReader(cl::OptionCategory &category) {
  return std::make_unique<LogReader>(category);
}
