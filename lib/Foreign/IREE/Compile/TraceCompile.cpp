#include "Compile.h"
#include "Cuts.h"
#include "Foreign/BinaryFiles.h"
#include "Foreign/IREE/PushConstants.h"
#include "Support/ScratchFolder.h"
#include "Trace/IRStore.h"
#include "Trace/Message.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace cg;
using namespace cg::iree;
using llvm::Expected;

/// The form in which states are read.
static constexpr PrintOptions exactForm = {.generic = true, .locations = true};

static Version getVersion(Cut cut) { return 2 * cut.run + cut.isAfter; }
static Cut getCut(Version version) { return {version / 2, version % 2 == 1}; }

static bool makesBinaries(const DumpLog::Run &run) {
  return run.pass == "iree-hal-serialize-target-executables" && run.after &&
         !run.hasFailed;
}

/// Their names have that of the target, as in `_vulkan_spirv_fb`.
static Words listBinaries(const Outline &outline, size_t run) {
  StringRef target = outline.log.runs[run]
                         .options.split(" target=")
                         .second.take_while(llvm::isAlnum);
  Words files = listFiles(outline.binariesFolder);
  llvm::erase_if(files, [&](StringRef file) {
    return !file.rsplit('/').second.contains("_" + target.str());
  });
  return files;
}

namespace {
/// A version is a cut. After serialization it shows the code objects.
class CompileStore final : public IRStore {
public:
  CompileStore(std::shared_ptr<Dumps> dumps, std::shared_ptr<IRReader> reader)
      : IRStore(std::move(reader)), dumps(std::move(dumps)) {}

  std::optional<std::string> getText(Version version,
                                     PrintOptions form) override {
    Cut cut = getCut(version);
    if (cut.isAfter && makesBinaries(dumps->outline.log.runs[cut.run]))
      if (auto text = llvm::expectedToOptional(
              describeBinaries(listBinaries(dumps->outline, cut.run), kernels,
                               reader->getContext())))
        return text;
    // Another form takes another run, and nobody reads so much.
    constexpr size_t largeStateBytes = 1 << 20;
    std::optional<std::string> exact = dumps->read(cut, exactForm);
    if (form == exactForm || !exact || exact->size() > largeStateBytes)
      return exact;
    return dumps->read(cut, form);
  }
  std::optional<std::string> getBytes(Version version) override {
    std::optional<std::string> text = getText(version, exactForm);
    digests[version] = text ? llvm::xxh3_64bits(*text) : version;
    return text;
  }
  bool isWhole(Version) const override { return false; }
  bool areEqual(Version first, Version second) override {
    return first == second || getDigest(first) == getDigest(second);
  }

  std::shared_ptr<Dumps> dumps;
  /// If not empty, those that the code objects are to show.
  std::vector<std::string> kernels;

private:
  uint64_t getDigest(Version version) {
    if (!digests.contains(version))
      getBytes(version);
    return digests[version];
  }

  std::map<Version, uint64_t> digests;
};
} // namespace

/// In a selection of dispatches, the steps around them show those as they last
/// were, and the input is the source of the first.
static Trace makeTrace(const Dumps &dumps, const Outline::Selection &selection,
                       const std::shared_ptr<CompileStore> &store) {
  const Outline &outline = dumps.outline;
  const auto lowered = llvm::find_if(selection.steps, [&](size_t run) {
    return !outline.getExecutable(run).empty();
  });
  bool showsOnlyDispatches =
      selection.isOfDispatches && lowered != selection.steps.end();
  Version input = getVersion({showsOnlyDispatches ? *lowered : 0, false});
  Pipeline pipeline = outline.makePipeline(selection.steps, dumps.folder->path);
  Outcome outcome = outline.findOutcome(selection.steps);
  std::vector<TraceNode> nodes;
  Version latest = input;
  llvm::SetVector<StringRef> executables;
  for (auto [step, run] : llvm::zip(pipeline.steps, selection.steps)) {
    TraceNode &node = nodes.emplace_back(std::move(step));
    node.hasFailed = outcome.step == nodes.size() - 1;
    StringRef executable = outline.getExecutable(run);
    if (!showsOnlyDispatches || !executable.empty() || node.hasFailed ||
        makesBinaries(outline.log.runs[run]))
      latest = getVersion({run, true});
    if (outline.log.runs[run].after)
      node.after = latest;
    if (node.hasFailed)
      node.messages = parseMessages(outcome.log);
    if (showsOnlyDispatches && !executable.empty() &&
        executables.insert(executable))
      llvm::append_range(store->kernels, outline.getFunctions(executable));
  }
  return {pipeline.root, input, std::move(nodes), std::move(outcome), store};
}

static Strands listStrands(Dumps &dumps, const Outline::Selection &selection,
                           const Trace &trace, const CompileStore &whole) {
  const Outline &outline = dumps.outline;
  llvm::MapVector<StringRef, std::vector<size_t>> steps;
  for (auto [step, run] : llvm::enumerate(selection.steps))
    if (!outline.getExecutable(run).empty() ||
        (!selection.isOfDispatches && dumps.isOnTensors(run, exactForm)))
      steps[outline.getExecutable(run)].push_back(step);
  Strands strands;
  for (const auto &[executable, own] : steps)
    for (const std::string &function :
         executable.empty() ? Words{""} : outline.getFunctions(executable)) {
      std::vector<TraceNode> nodes;
      for (size_t step : own)
        if (const DumpLog::Run &run = outline.log.runs[selection.steps[step]];
            function.empty() || !run.opName.ends_with("func") ||
            run.symbol == function)
          nodes.push_back(trace.getNode(step));
      auto store = std::make_shared<CompileStore>(whole.dumps, whole.reader);
      Version input = getVersion({selection.steps[own.front()], false});
      strands.parts.push_back(
          {function, makeStrandTrace(trace, input, std::move(nodes), store),
           [&dumps, function, store] {
             return findPushConstants(dumps.getHostCode(), function, *store);
           }});
    }
  strands.isOfDispatches = selection.isOfDispatches;
  strands.makeRunner = [&dumps]() -> Expected<Words> {
    std::string module = dumps.folder->makePath(".vmfb");
    if (!dumps.run(withFlags(dumps.line.quiet, {"-o=" + module})))
      return llvm::createStringError("--device needs a compile that passes");
    return Words{dumps.line.findSibling("iree-run-module"),
                 "--module=" + module};
  };
  return strands;
}

static Expected<int> steer(Dumps &dumps, ArrayRef<size_t> steps,
                           const Slice &slice, bool startsAfter,
                           const std::string &input) {
  std::vector<size_t> skipped = steps.slice(slice.begin);
  for (const Step &step : llvm::reverse(slice.selected.steps))
    skipped.erase(skipped.begin() + (step.number - 1 - slice.begin));
  std::optional<StepCut> start;
  if (!input.empty())
    start = {steps[slice.begin - startsAfter], startsAfter};
  return runCommand(dumps, start, input, skipped);
}

Expected<Log> iree::traceCompile(const Words &command, StringRef function,
                                 const Limits &limits,
                                 std::shared_ptr<IRReader> reader) {
  Expected<std::shared_ptr<ScratchFolder>> folder = ScratchFolder::create();
  if (!folder)
    return folder.takeError();
  Expected<CommandLine> line = CommandLine::parse(command, **folder);
  if (!line)
    return line.takeError();
  Expected<Outline> outline = Outline::read(*line, limits, **folder);
  if (!outline)
    return outline.takeError();
  auto dumps =
      std::make_shared<Dumps>(*line, std::move(*outline), limits, *folder);
  Outline::Selection selection;
  if (llvm::Error error = dumps->outline.select(function).moveInto(selection))
    return error;
  auto store = std::make_shared<CompileStore>(dumps, std::move(reader));
  Trace trace = makeTrace(*dumps, selection, store);
  return Log{
      trace,
      [=](unsigned step, bool after, raw_ostream &os) {
        return printCut(*dumps, {selection.steps[step - 1], after}, os);
      },
      [=] { return listStrands(*dumps, selection, trace, *store); },
      [=](const Slice &slice, bool startsAfter, const std::string &input) {
        return steer(*dumps, selection.steps, slice, startsAfter, input);
      },
      line->findSibling("iree-opt"),
      line->input,
      line->readsStandardInput};
}
