#include "Outline.h"

#include "Analysis/Kernels.h"
#include "Support/ScratchFolder.h"
#include "Support/Text.h"
#include "Trace/Message.h"

using namespace mlir;
using namespace cg;
using namespace cg::iree;
using analysis::isNamedAfter;
using llvm::Expected;
using Run = DumpLog::Run;

Lowerings iree::findLowerings(ArrayRef<Run> runs) {
  Lowerings lowerings;
  // The compile of constants, within a pass, has executables too.
  std::vector<StringRef> owners;
  std::vector<bool> isInner;
  for (auto [index, run] : llvm::enumerate(runs)) {
    isInner.push_back(run.parent &&
                      (isInner[*run.parent] ||
                       runs[*run.parent].pass != "iree-op-pipeline-adaptor"));
    bool starts =
        !isInner.back() && run.opName == "hal.executable" &&
        (run.pass.contains("-configure-") || run.pass.contains("-translate-"));
    owners.push_back(starts       ? run.symbol
                     : run.parent ? owners[*run.parent]
                                  : "");
    if (!owners.back().empty())
      lowerings[owners.back()].push_back(index);
  }
  return lowerings;
}

Expected<Outline> Outline::read(const CommandLine &line, const Limits &limits,
                                ScratchFolder &folder) {
  Outline outline;
  outline.binariesFolder = folder.makePath();
  Expected<CompleteLog> run = logAllPasses(
      withFlags(
          line.quiet,
          {"--mlir-print-skip-regions", "--mlir-print-op-generic",
           "--mlir-print-local-scope",
           "--iree-hal-dump-executable-binaries-to=" + outline.binariesFolder}),
      limits, folder);
  if (!run)
    return run.takeError();
  outline.log = std::move(run->dumps);
  outline.ending = std::move(run->ending);
  outline.lowerings = findLowerings(outline.log.runs);
  outline.executables.resize(outline.log.runs.size());
  for (const auto &[executable, runs] : outline.lowerings)
    for (size_t index : runs)
      outline.executables[index] = executable;
  outline.listSteps();
  return outline;
}

/// These change the program between the passes that they run, or run those on
/// another program. So each is one step.
static bool hidesItsPasses(const Run &run) {
  return run.pass == "inline" || run.pass == "iree-consteval-jit-globals";
}

void Outline::listSteps() {
  std::vector<bool> isHidden;
  for (auto [index, run] : llvm::enumerate(log.runs)) {
    isHidden.push_back(run.parent && (isHidden[*run.parent] ||
                                      hidesItsPasses(log.runs[*run.parent])));
    if (isHidden.back())
      continue;
    if (!run.after)
      unfinished = index;
    else if (run.pass != "iree-op-pipeline-adaptor")
      steps.push_back(index);
  }
  llvm::sort(steps, [&](size_t a, size_t b) {
    return log.runs[a].after < log.runs[b].after;
  });
  if (unfinished)
    steps.push_back(*unfinished);
}

bool Outline::endsCompile(size_t run) const {
  return run == unfinished ||
         (log.runs[run].hasFailed && ending.kind != Outcome::Kind::Passed);
}

Cut Outline::getCutBefore(size_t run) const {
  auto step = llvm::find(steps, run);
  bool ranSteps = step != steps.begin() && step[-1] > run;
  return {ranSteps ? step[-1] : run, ranSteps};
}

std::vector<std::string> Outline::getFunctions(StringRef executable) const {
  llvm::SetVector<StringRef> names;
  for (size_t index : lowerings.find(executable)->second)
    if (log.runs[index].opName == "func.func")
      names.insert(log.runs[index].symbol);
  // The others are what they call.
  auto isEntry = [&](StringRef name) { return isNamedAfter(name, executable); };
  if (llvm::any_of(names, isEntry))
    names.remove_if(std::not_fn(isEntry));
  return {names.begin(), names.end()};
}

Expected<Outline::Selection> Outline::select(StringRef function) const {
  function = function.substr(function.rfind('@') + 1);
  std::vector<std::string> known;
  SmallVector<StringRef> chosen;
  for (StringRef executable : llvm::make_first_range(lowerings)) {
    std::vector<std::string> names = getFunctions(executable);
    names.push_back(executable.str());
    if (llvm::any_of(names, [&](StringRef name) {
          return isNamedAfter(name, function);
        }))
      chosen.push_back(executable);
    llvm::append_range(known, names);
  }

  Selection selection{{}, /*isOfDispatches=*/!function.empty()};
  bool isKnown = function.empty() || !chosen.empty();
  for (size_t index : steps) {
    const Run &run = log.runs[index];
    bool isOfHost =
        run.opName == "util.func" && isNamedAfter(run.symbol, function);
    // Once they are lowered, executables are linked into others.
    bool isAround = run.opName == "builtin.module" ||
                    (run.opName.starts_with("hal.executable") &&
                     !lowerings.contains(run.symbol));
    bool isOwn = llvm::any_of(chosen, [&](StringRef executable) {
      return executables[index].empty() ? isNamedAfter(run.symbol, executable)
                                        : executables[index] == executable;
    });
    if (!function.empty() && !isOfHost && !isOwn &&
        !(isAround && executables[index].empty()))
      continue;
    isKnown |= isOfHost;
    selection.isOfDispatches &= !isOfHost;
    selection.steps.push_back(index);
    if (endsCompile(index))
      break;
  }
  if (!isKnown)
    return llvm::createStringError("the compile " +
                                   Twine(ending.kind == Outcome::Kind::Passed
                                             ? "has no"
                                             : "fails before it has a") +
                                   " function or dispatch called '" + function +
                                   "'" + suggestNames(function, known));
  return selection;
}

Pipeline Outline::makePipeline(ArrayRef<size_t> chosen,
                               StringRef scratchPath) const {
  DumpLog flat;
  for (size_t index : chosen) {
    const Run &run = log.runs[index];
    flat.entries.push_back(
        {run.pass, run.options, run.opName, false, false, {}});
  }
  Pipeline pipeline = flat.getPipeline();
  std::vector<std::shared_ptr<const Anchor>> levels;
  for (const char *name :
       {"hal.executable", "hal.executable.variant", "builtin.module"})
    levels.push_back(std::make_shared<Anchor>(Anchor{name, {}}));
  for (auto [step, index] : llvm::zip(pipeline.steps, chosen)) {
    // No flag could give such an option.
    llvm::erase_if(step.options, [&](StringRef option) {
      return option.ends_with("=unknown") || option.ends_with("=opaque") ||
             option.contains(scratchPath);
    });
    StringRef op = log.runs[index].opName;
    size_t depth = op == "hal.executable.variant"                         ? 1
                   : op == "hal.executable" || executables[index].empty() ? 0
                                                                          : 3;
    step.nesting.insert(step.nesting.begin(), levels.begin(),
                        levels.begin() + depth);
  }
  return pipeline;
}

Outcome Outline::findOutcome(ArrayRef<size_t> chosen) const {
  using Kind = Outcome::Kind;
  Outcome outcome{.kind = Kind::Passed,
                  .seconds = ending.seconds,
                  .peakBytes = ending.peakBytes};
  if (ending.kind == Kind::Passed)
    return outcome;
  if (chosen.empty() || !endsCompile(chosen.back())) {
    outcome.breaksOff = Outcome::Break::CutOff;
    return outcome;
  }
  const Run &run = log.runs[chosen.back()];
  if (run.after) {
    outcome.kind = Kind::Error;
    outcome.log = log.readDiagnostics(*run.after);
    outcome.messages = parseErrors(outcome.log);
  } else {
    outcome = ending;
    outcome.log.erase(0, outcome.log.rfind("\n\n") + 1);
  }
  outcome.step = chosen.size() - 1;
  if (run.opName.ends_with("func"))
    outcome.function = "@" + run.symbol.str();
  return outcome;
}
