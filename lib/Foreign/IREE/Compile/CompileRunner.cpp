#include "CompileRunner.h"

#include "Outline.h"
#include "Support/Files.h"
#include "Support/ScratchFolder.h"
#include "Support/WriteFailure.h"
#include "Trace/IRStore.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace cg;
using namespace cg::iree;
using llvm::Expected;

static constexpr StringLiteral rootOfCommand = "command";

Expected<std::shared_ptr<CompileRunner>>
CompileRunner::create(const Words &command, const std::string &standIn,
                      std::shared_ptr<IRReader> reader) {
  Expected<std::shared_ptr<ScratchFolder>> folder = ScratchFolder::create();
  if (!folder)
    return folder.takeError();
  Expected<CommandLine> line = CommandLine::parse(command, **folder, standIn);
  if (!line)
    return line.takeError();
  return std::make_shared<CompileRunner>(*line, *folder, std::move(reader));
}

CompileRunner::CompileRunner(CommandLine line,
                             std::shared_ptr<ScratchFolder> folder,
                             std::shared_ptr<IRReader> reader)
    : line(std::move(line)), folder(std::move(folder)), reader(reader),
      tool(createToolRunner({this->line.findSibling("iree-opt")},
                            std::move(reader))) {}

Pipeline CompileRunner::getPipeline(StringRef failingPass) {
  return {rootOfCommand.str(), {{.number = 1, .name = failingPass.str()}}};
}

CompileRunner::Ending CompileRunner::compile(StringRef ir,
                                             const Limits &limits) const {
  std::string path = folder->makePath(".mlir");
  noteWriteFailure(writeFileAtomically(path, ir));
  CommandLine own = line;
  own.quiet = withFlags({"env", "LLVM_DISABLE_SYMBOLIZATION=1"},
                        line.replaceInput(line.quiet, path));
  if (endsWithLowering)
    own.quiet.emplace_back("--compile-to=executable-targets");
  Expected<Outline> outline = Outline::read(own, limits, *folder);
  std::ignore = llvm::sys::fs::remove(path);
  if (!outline)
    return {{.log = toString(outline.takeError())}};
  std::vector<size_t> steps = llvm::cantFail(outline->select("")).steps;
  Ending ending{outline->findOutcome(steps)};
  if (ending.outcome.step) {
    ending.pass = outline->log.runs[steps.back()].pass;
    ending.isAfterLowering =
        !outline->lowerings.empty() &&
        steps.back() > outline->lowerings.back().second.back();
    ending.outcome.step = 0;
  }
  std::ignore = llvm::sys::fs::remove(outline->log.source);
  std::ignore = llvm::sys::fs::remove_directories(outline->binariesFolder);
  return ending;
}

Expected<Pipeline> CompileRunner::findPipeline(StringRef ir,
                                               const Limits &limits) {
  Ending ending = compile(ir, limits);
  if (ending.outcome.kind == Outcome::Kind::NotRun)
    return llvm::createStringError(ending.outcome.log);
  endsWithLowering = !ending.pass.empty() && !ending.isAfterLowering &&
                     llvm::none_of(line.given, [](StringRef word) {
                       return word.contains("-compile-");
                     });
  return getPipeline(ending.pass.empty() ? line.program : ending.pass);
}

Outcome CompileRunner::run(StringRef ir, const Pipeline &pipeline,
                           const RunOptions &options) const {
  if (pipeline.root != rootOfCommand || pipeline.steps.empty())
    return tool->run(ir, pipeline, options);
  Ending ending = compile(ir, options.limits);
  if (!ending.pass.empty() && ending.pass != pipeline.steps.front().name)
    return {.log = "the command fails in another pass, " + ending.pass + "\n" +
                   ending.outcome.log};
  if (ending.outcome.breaksOff)
    return {.log = "the command fails outside its passes"};
  return ending.outcome;
}

namespace {
struct EmptyStore final : IRStore {
  using IRStore::IRStore;
  std::optional<std::string> getText(Version, PrintOptions) override {
    return std::nullopt;
  }
  std::optional<std::string> getBytes(Version) override { return std::nullopt; }
};
} // namespace

Trace CompileRunner::trace(StringRef ir, const Pipeline &pipeline,
                           const RunOptions &options) const {
  if (pipeline.root != rootOfCommand || pipeline.steps.empty())
    return tool->trace(ir, pipeline, options);
  Outcome outcome = run(ir, pipeline, options);
  TraceNode node{.step = pipeline.steps.front(),
                 .after = 0,
                 .hasFailed = outcome.step.has_value()};
  return {pipeline.root,
          0,
          {node},
          std::move(outcome),
          std::make_shared<EmptyStore>(reader)};
}

std::string CompileRunner::getVersion() const {
  return createToolRunner({line.program}, reader)->getVersion();
}

Words CompileRunner::dropFlags(function_ref<bool(const Runner &)> shows) const {
  CompileRunner fewer = *this;
  Words kept;
  for (const std::string &word : line.given) {
    if (word == line.input || !StringRef(word).starts_with("-")) {
      kept.push_back(word == line.input ? "%s" : word);
      continue;
    }
    // The others are about outputs.
    if (!llvm::is_contained(fewer.line.quiet, word))
      continue;
    Words before = fewer.line.quiet;
    llvm::erase(fewer.line.quiet, word);
    if (!shows(fewer)) {
      fewer.line.quiet = std::move(before);
      kept.push_back(word);
    }
  }
  return withFlags(kept, {"-o", "/dev/null"});
}
