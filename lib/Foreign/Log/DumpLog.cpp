#include "DumpLog.h"

#include "LogScanner.h"
#include "Support/Assert.h"
#include "Support/Lexer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/StringSaver.h"

using namespace cg;
using llvm::StringRef;

namespace {
/// Groups dumps into steps. Each symbol goes through the steps in order, so a
/// dump joins the first step of its pass that comes after the last one of any
/// symbol in it, and otherwise starts a step.
class LogIndexer final : public LogListener {
public:
  LogIndexer(DumpLog &log, bool isComplete)
      : log(log), saver(*log.names), isComplete(isComplete) {}

  void onBanner(const Banner &banner) override;
  void onLine(StringRef line) override;
  void finishDump();

private:
  struct Position {
    size_t entry, visit;
  };

  size_t getFirstPossibleEntry() const;
  Position addVisit();
  Position addVisitInOrder();
  void noteTarget(StringRef moduleLine);
  void noteExecutableTarget(StringRef line);
  void noteRun();
  void noteDispatches(size_t entry);

  DumpLog &log;
  llvm::UniqueStringSaver saver;
  /// For each symbol, its latest visit.
  llvm::DenseMap<StringRef, Position> positions;
  /// The entry after the last one that ran on a module.
  size_t afterModule = 0;
  size_t dumps = 0;

  bool isComplete;
  /// The entries of the passes that are running.
  std::vector<size_t> running;
  /// Likewise, among the runs of the log.
  std::optional<size_t> innermostRun;
  /// That of the latest variant, and the aliases of those in the latest dump.
  StringRef executableTarget;
  llvm::StringMap<StringRef> targetAliases;
  /// Of the last dump of each op, by its name and symbol.
  llvm::DenseMap<std::pair<StringRef, StringRef>, llvm::hash_code> digests;

  // The dump at hand.
  DumpLog::Entry current;
  StringRef className;
  bool isAfter = false, isOpen = false, sawOp = false;
  bool holdsExecutable = false, hasBindings = false;
  size_t indent = 0;
  llvm::hash_code digest{0};
  llvm::SmallVector<StringRef> symbols;
};
} // namespace

void LogIndexer::onBanner(const Banner &banner) {
  finishDump();
  if (banner.hasFailed && !log.failedDump)
    log.failedDump = dumps;
  log.offsets.push_back(offset);
  ++dumps;
  isAfter = banner.isAfter;
  isOpen = sawOp = holdsExecutable = hasBindings = log.endsInCrash = false;
  className = saver.save(banner.className);
  current = {saver.save(banner.pass),    saver.save(banner.options),
             saver.save(banner.scopeOp), banner.hasFailed,
             !banner.scopeOp.empty(),    {}};
  symbols.clear();
  digest = 0;
  if (!banner.scopeSymbol.empty() && banner.scopeOp != "builtin.module")
    symbols.push_back(saver.save(banner.scopeSymbol));
}

void LogIndexer::onLine(StringRef line) {
  if (dumps == 0)
    return;
  if (!isOpen && (line.starts_with("Stack dump") ||
                  line.starts_with("PLEASE submit a bug report")))
    log.endsInCrash = true;
  if (sawOp && !isOpen)
    return;
  if (isComplete)
    digest = llvm::hash_combine(digest, line);
  StringRef text = line.ltrim(' ');
  hasBindings = hasBindings || text.contains("hal.interface.binding.subspan");
  if (text.empty() || text.front() == '%')
    return;
  if (text.starts_with("#executable_target")) {
    auto [alias, target] = text.split(" = #hal.executable.target");
    targetAliases[alias] = saver.save(target);
  }
  if (text.front() == '}') {
    isOpen &= line.size() - text.size() > indent;
    return;
  }
  StringRef op = getTopLevelOp(text);
  if (op.empty())
    return;
  bool isTop = !std::exchange(sawOp, true);
  if (isTop) {
    indent = line.size() - text.size();
    isOpen = text.rtrim().ends_with("{");
    current.opName = current.showsModule ? current.opName : saver.save(op);
    if (op == "builtin.module")
      noteTarget(text);
  }
  holdsExecutable |= !isTop && op.ends_with(".executable");
  if (op == "hal.executable.variant")
    noteExecutableTarget(text);
  if (op == "hal.executable.export")
    log.executableTargets[findDefinedSymbol(text)] = executableTarget;
  if (op == "hal.executable.export" || op == "iree_codegen.dispatch_config")
    log.exports[findDefinedSymbol(text)].push_back(dumps - 1);
  bool counts = current.showsModule
                    ? current.opName == "builtin.module" && op.ends_with("func")
                    : op.ends_with("func") || (isTop && op != "builtin.module");
  if (StringRef symbol = counts ? findDefinedSymbol(text) : ""; !symbol.empty())
    symbols.push_back(saver.save(symbol));
}

void LogIndexer::noteTarget(StringRef moduleLine) {
  StringRef target =
      moduleLine.substr(moduleLine.find("cg.target = #cg.target<"));
  target = target.take_front(target.find('>') + 1);
  if (target != (log.targets.empty() ? "" : log.targets.rbegin()->second))
    log.targets[dumps - 1] = saver.save(target);
}

void LogIndexer::noteExecutableTarget(StringRef line) {
  executableTarget = "";
  for (Lexer lexer(line); !lexer.atEnd(); lexer.next()) {
    if (lexer.getToken().starts_with("#executable_target"))
      executableTarget = targetAliases.lookup(lexer.getToken());
    else if (lexer.getToken() == "#hal.executable.target")
      executableTarget = saver.save(lexer.takeGroup());
    else if (lexer.getToken() == "target" && lexer.getRest().starts_with("(<"))
      executableTarget = saver.save(lexer.takeGroup().drop_front().drop_back());
  }
}

void LogIndexer::noteRun() {
  if (!isAfter) {
    log.runs.push_back({current.pass, current.options, className,
                        current.opName, symbols.empty() ? "" : symbols.front(),
                        innermostRun, dumps - 1});
    innermostRun = log.runs.size() - 1;
  } else if (innermostRun) {
    DumpLog::Run &run = log.runs[*innermostRun];
    run.after = dumps - 1;
    run.hasFailed = current.hasFailed;
    innermostRun = run.parent;
  }
}

/// Of the dumps of the whole program, only the last before a dispatch has one
/// of its own counts, as its source.
void LogIndexer::noteDispatches(size_t entry) {
  using enum DumpLog::Sighting::Kind;
  if (holdsExecutable && !log.firstWithExecutable)
    log.firstWithExecutable = entry;
  bool isOfProgram = holdsExecutable && !current.showsModule;
  for (StringRef symbol : symbols) {
    if (!log.exports.contains(symbol) && !log.dispatches.contains(symbol) &&
        !(hasBindings && current.opName == "func.func"))
      continue;
    std::vector<DumpLog::Sighting> &sightings = log.dispatches[symbol];
    if (!isOfProgram)
      sightings.push_back({entry, dumps - 1, isAfter ? After : Before});
    else if (sightings.empty() || sightings.back().kind == Source)
      sightings = {{entry, dumps - 1, Source}};
  }
}

size_t LogIndexer::getFirstPossibleEntry() const {
  std::optional<size_t> first;
  for (StringRef symbol : symbols)
    if (auto found = positions.find(symbol); found != positions.end())
      first = std::max(first.value_or(0), found->second.entry + 1);
  return symbols.empty() ? log.entries.size() : first.value_or(afterModule);
}

LogIndexer::Position LogIndexer::addVisit() {
  auto isSame = [&](const DumpLog::Entry &entry) {
    return entry.pass == current.pass && entry.options == current.options &&
           entry.opName == current.opName;
  };
  StringRef symbol = symbols.empty() ? "" : symbols.front();
  if (auto found = positions.find(symbol);
      isAfter && found != positions.end()) {
    const DumpLog::Entry &entry = log.entries[found->second.entry];
    if (isSame(entry) && !entry.visits[found->second.visit].after)
      return found->second;
  }
  // A pass on a module may rename all that is in it.
  if (isAfter && current.opName == "builtin.module" && afterModule &&
      afterModule == log.entries.size() && isSame(log.entries.back()) &&
      !log.entries.back().visits.back().after)
    return {afterModule - 1, log.entries.back().visits.size() - 1};

  auto entry = std::find_if(log.entries.begin() + getFirstPossibleEntry(),
                            log.entries.end(), isSame);
  if (entry == log.entries.end())
    entry = log.entries.insert(entry, current);
  entry->visits.push_back({symbol, std::nullopt, std::nullopt});
  return {size_t(entry - log.entries.begin()), entry->visits.size() - 1};
}

LogIndexer::Position LogIndexer::addVisitInOrder() {
  StringRef symbol = symbols.empty() ? "" : symbols.front();
  auto add = [&](DumpLog::Entry entry, std::optional<size_t> after) {
    entry.visits = {{symbol, std::nullopt, after}};
    log.entries.push_back(std::move(entry));
  };
  bool isNews =
      std::exchange(digests[{current.opName, symbol}], digest) != digest;
  bool followsStart =
      !running.empty() && running.back() + 1 == log.entries.size();
  if (!isAfter && followsStart)
    log.entries.back().visits.front().after = dumps - 1;
  else if (!isAfter && !running.empty() && isNews)
    add(log.entries[running.back()], dumps - 1);
  if (!isAfter)
    running.push_back(log.entries.size());
  else if (!running.empty())
    running.pop_back();
  if (!isAfter || !followsStart)
    add(current, std::nullopt);
  return {log.entries.size() - 1, 0};
}

void LogIndexer::finishDump() {
  log.isCutOff = dumps && (isOpen || !sawOp);
  if (dumps == 0 || (!sawOp && current.opName.empty()))
    return;
  Position position = isComplete ? addVisitInOrder() : addVisit();
  if (isComplete)
    noteRun();
  noteDispatches(position.entry);
  DumpLog::Entry &entry = log.entries[position.entry];
  DumpLog::Visit &visit = entry.visits[position.visit];
  CG_ASSERT(!visit.after && "no dump of a visit follows the one after it");
  (isAfter ? visit.after : visit.before) = dumps - 1;
  entry.hasFailed |= current.hasFailed;
  log.startedStep =
      isAfter ? std::nullopt : std::optional<unsigned>(position.entry + 1);
  for (StringRef symbol : symbols)
    positions[symbol] = position;
  if (current.opName == "builtin.module")
    afterModule = std::max(afterModule, position.entry + 1);
}

llvm::Expected<DumpLog> DumpLog::read(StringRef path, StringRef name,
                                      bool isComplete) {
  DumpLog log;
  log.path = name;
  log.names = std::make_shared<llvm::BumpPtrAllocator>();
  LogIndexer indexer(log, isComplete);
  if (llvm::Error error = makeRereadable(path).moveInto(log.source))
    return error;
  if (llvm::Error error = scanLog(log.source, indexer))
    return error;
  indexer.finishDump();
  if (log.entries.empty())
    return llvm::createStringError("'" + name +
                                   "' holds no IR dump; make a log with "
                                   "-mlir-print-ir-after-all");
  return log;
}

Pipeline DumpLog::getPipeline() const {
  Pipeline pipeline;
  pipeline.steps.reserve(entries.size());
  llvm::StringMap<unsigned> uses;
  llvm::StringMap<std::shared_ptr<const Anchor>> anchors;
  for (const Entry &entry : entries) {
    Step &step = pipeline.steps.emplace_back();
    step.number = pipeline.steps.size();
    step.name = entry.pass;
    step.use = uses[entry.pass]++;
    llvm::SmallVector<StringRef> options;
    llvm::SplitString(
        entry.options.substr(1).drop_back(entry.options.size() > 1), options);
    step.options.assign(options.begin(), options.end());
    // A log shows only the innermost op.
    for (StringRef name :
         {StringRef(entry.opName == "gpu.func" ? "gpu.module" : ""),
          entry.opName}) {
      if (name.empty() || name == "builtin.module")
        continue;
      std::shared_ptr<const Anchor> &anchor = anchors[name];
      if (!anchor)
        anchor = std::make_shared<Anchor>(Anchor{name.str(), {}});
      step.nesting.push_back(anchor);
    }
  }
  return pipeline;
}

DumpLog::Selection DumpLog::findDumps(unsigned step, bool after) const {
  Selection selection;
  auto collect = [&](size_t number, bool side) {
    if (!selection.dumps.empty() || number < 1 || number > entries.size())
      return;
    llvm::SmallVector<std::pair<StringRef, size_t>> found;
    for (const Visit &visit : entries[number - 1].visits)
      if (std::optional<size_t> dump = side ? visit.after : visit.before)
        found.emplace_back(visit.symbol, *dump);
    // By name, so that the order of threads does not show.
    llvm::sort(found);
    selection = {llvm::to_vector(llvm::make_second_range(found)),
                 llvm::to_vector(llvm::make_first_range(found)),
                 entries[number - 1].showsModule};
  };
  collect(step, after);
  collect(after ? step + 1 : step - 1, !after);
  return selection;
}
