#include "Dumps.h"

#include "Support/Lexer.h"
#include "Support/ScratchFolder.h"
#include "Trace/ToolCommand.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace cg;
using namespace cg::iree;

static const Words elisionFlags = {
    "--mlir-elide-elementsattrs-if-larger=1024",
    "--mlir-elide-resource-strings-if-larger=4096"};
/// Where only the dumps of a run are wanted, this is the cheaper output.
static const std::string bytecodeFlag = "--emit-mlir-bytecode";

bool Dumps::run(const Words &command) const {
  return runContained({.time = {}, .memoryBytes = limits.memoryBytes},
                      [&](Container &) { return execute(command); })
      .hasSucceeded();
}

std::string Dumps::findSource(StringRef executable) {
  if (!sources) {
    std::string path = folder->makePath();
    run(withFlags(line.quiet,
                  {"--compile-to=executable-sources", "--mlir-print-debuginfo",
                   "--iree-hal-dump-executable-sources-to=" + path,
                   bytecodeFlag, "-o=/dev/null"}));
    sources.emplace();
    for (const std::string &file : listFiles(path))
      if (auto text = llvm::MemoryBuffer::getFile(file))
        (*sources)[findDefinedSymbol((*text)->getBuffer().split('\n').first)] =
            file;
  }
  return sources->lookup(executable);
}

StringRef Dumps::getHostCode() {
  if (!hostCode) {
    Words command = withFlags(withFlags(line.quiet, elisionFlags),
                              {"--compile-to=executable-sources", "-o=-"});
    hostCode =
        runContained({}, [&](Container &) { return execute(command); }).output;
  }
  return *hostCode;
}

Words Dumps::getCommand(Kind kind, StringRef executable) {
  // Each of hundreds of dumps would have the weights.
  constexpr uint64_t largeInputBytes = 1 << 18;
  uint64_t bytes = 0;
  std::ignore = llvm::sys::fs::file_size(line.input, bytes);
  Words words = bytes > largeInputBytes ? withFlags(line.quiet, elisionFlags)
                                        : line.quiet;
  switch (kind) {
  case Kind::Tensors:
    return withFlags(words, {"--compile-to=dispatch-creation",
                             "--mlir-print-ir-module-scope", bytecodeFlag});
  case Kind::BeforeLowering:
    return withFlags(words, {"--compile-to=executable-sources", bytecodeFlag});
  case Kind::Lowering:
    words = line.replaceInput(line.quiet, findSource(executable));
    words.emplace_back("--mlir-print-ir-module-scope");
    return withFlags(words, loweringFlags);
  case Kind::AfterLowering: {
    std::string lowered = folder->makePath(".mlirbc");
    run(withFlags(line.quiet, {"--compile-to=executable-targets", bytecodeFlag,
                               "-o=" + lowered}));
    words = withFlags(line.replaceInput(line.quiet, lowered), elisionFlags);
    return withFlags(words, {"--compile-from=executable-targets"});
  }
  case Kind::Whole:
    break;
  }
  if (!line.startsAtSource)
    words.emplace_back("--mlir-print-ir-module-scope");
  return words;
}

/// The runs are paired for as long as they agree.
void Dumps::matchRuns(Part &part, Kind kind, StringRef executable) const {
  auto wanted =
      llvm::to_vector_of<size_t, 0>(llvm::seq(outline.log.runs.size()));
  auto own = llvm::to_vector_of<size_t, 0>(llvm::seq(part.log.runs.size()));
  if (kind == Kind::Lowering) {
    wanted.assign(ArrayRef(outline.lowerings.lookup(executable)));
    own.assign(ArrayRef(findLowerings(part.log.runs).lookup(executable)));
  } else if (kind == Kind::AfterLowering) {
    // It starts with some passes that the whole compile has earlier.
    std::ranges::reverse(wanted);
    std::ranges::reverse(own);
  }
  for (auto [first, second] : llvm::zip(wanted, own)) {
    const DumpLog::Run &a = outline.log.runs[first], &b = part.log.runs[second];
    if (a.pass != b.pass || a.opName != b.opName ||
        (a.opName != "builtin.module" && !b.symbol.empty() &&
         a.symbol != b.symbol))
      return;
    part.runs[first] = second;
  }
}

const Dumps::Part &Dumps::getPart(Kind kind, PrintOptions form,
                                  StringRef executable) {
  constexpr size_t mostParts = 8;
  form.elidesConstants = false;
  auto cached = llvm::find_if(parts, [&](const CachedPart &other) {
    return other.kind == kind && other.form == form &&
           other.executable == executable;
  });
  if (cached != parts.end()) {
    parts.splice(parts.begin(), parts, cached);
    return parts.front().part;
  }
  if (parts.size() == mostParts) {
    std::ignore = llvm::sys::fs::remove(parts.back().part.log.source);
    parts.pop_back();
  }
  Part &part = parts.emplace_front(kind, form, executable, Part()).part;
  Words command = withFlags({"env", "LLVM_DISABLE_SYMBOLIZATION=1"},
                            getCommand(kind, executable));
  if (auto logged = llvm::expectedToOptional(logAllPasses(
          withFlags(command, getPrintFlags(form)), limits, *folder))) {
    part.log = std::move(logged->dumps);
    matchRuns(part, kind, executable);
  }
  return part;
}

const Dumps::Part &Dumps::getLowering(StringRef executable, PrintOptions form) {
  return getPart(Kind::Lowering, form, executable);
}

bool Dumps::isOnTensors(size_t run, PrintOptions form) {
  return line.startsAtSource && getPart(Kind::Tensors, form).runs.contains(run);
}

static std::optional<std::string> readDump(const DumpLog &log,
                                           std::optional<size_t> dump) {
  if (!dump || *dump >= log.offsets.size())
    return std::nullopt;
  auto texts = llvm::expectedToOptional(log.readDumps(*dump));
  return texts ? std::optional(std::move(texts->front())) : std::nullopt;
}

std::optional<std::string> Dumps::read(Cut cut, PrintOptions form) {
  const Lowerings &lowerings = outline.lowerings;
  if (cut.run == 0 && !cut.isAfter && line.startsAtSource)
    return readProgram(cut, form,
                       withFlags(elisionFlags, {"--compile-to=input"}));
  SmallVector<Kind> kinds;
  if (isInLowering(cut.run) &&
      !findSource(outline.getExecutable(cut.run)).empty())
    kinds = {Kind::Lowering};
  else if (line.startsAtSource &&
           (lowerings.empty() || cut.run < lowerings.front().second.front()))
    kinds = {Kind::Tensors, Kind::BeforeLowering};
  else if (line.startsAtSource && cut.run > lowerings.back().second.back())
    kinds = {Kind::AfterLowering};
  kinds.push_back(Kind::Whole);
  for (Kind kind : kinds) {
    const Part &part =
        getPart(kind, form,
                kind == Kind::Lowering ? outline.getExecutable(cut.run) : "");
    if (auto found = part.runs.find(cut.run); found != part.runs.end()) {
      const DumpLog::Run &run = part.log.runs[found->second];
      std::optional<std::string> text =
          readDump(part.log, cut.isAfter ? run.after : run.before);
      // The module around an executable is located in our copy of its source.
      if (text && kind == Kind::Lowering)
        text = llvm::join(
            llvm::split(*text, findSource(outline.getExecutable(cut.run))), "");
      return text;
    }
  }
  return std::nullopt;
}

std::optional<std::string> Dumps::readProgram(Cut cut, PrintOptions form,
                                              const Words &flags) {
  const DumpLog::Run &wanted = outline.log.runs[cut.run];
  size_t earlier = llvm::count_if(outline.log.runs, [&](const auto &run) {
    return run.pass == wanted.pass &&
           (cut.isAfter ? run.after && run.after < wanted.after
                        : run.before < wanted.before);
  });
  Words words = withFlags(withFlags(line.quiet, flags), getPrintFlags(form));
  words.insert(words.end(), {"--mlir-print-ir-module-scope", "-o=/dev/null",
                             (cut.isAfter ? "--mlir-print-ir-after="
                                          : "--mlir-print-ir-before=") +
                                 wanted.pass.str()});
  std::string path = folder->makePath(".log");
  runForLog(words, {}, path);
  auto log = llvm::expectedToOptional(
      DumpLog::read(path, line.program, /*isComplete=*/false));
  std::optional<std::string> text =
      log ? readDump(*log, earlier) : std::nullopt;
  std::ignore = llvm::sys::fs::remove(path);
  return text;
}
