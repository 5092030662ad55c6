// A compile is resumed by putting the IR of the cut in the place of its source,
// and leaving out the passes that the IR has been through.

#include "Cuts.h"

#include "Foreign/Log/LogScanner.h"
#include "Support/Files.h"
#include "Support/InputFile.h"
#include "Support/Lexer.h"
#include "Support/ScratchFolder.h"
#include "Support/Text.h"
#include "cg/Support/Limits.h"

using namespace mlir;
using namespace cg;
using namespace cg::iree;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

static constexpr StringLiteral markOfCut = "// cg: resume with ";

static Cut locate(const Outline &outline, StepCut cut) {
  return cut.isAfter ? Cut{cut.step, true} : outline.getCutBefore(cut.step);
}

/// The flags that name the cut, whatever else the command compiles or dumps.
/// `fromNeighbour` names it by the step on its other side; empty if there is
/// none.
static std::string describe(const Outline &outline, StepCut cut,
                            bool fromNeighbour = false) {
  StringRef executable = outline.getExecutable(cut.step);
  std::vector<size_t> steps = llvm::cantFail(outline.select(executable)).steps;
  size_t index = llvm::find(steps, cut.step) - steps.begin();
  if (fromNeighbour)
    index += std::exchange(cut.isAfter, !cut.isAfter) ? 1 : -1;
  if (index >= steps.size())
    return "";
  StringRef pass = outline.log.runs[steps[index]].pass;
  return llvm::formatv(
      "{}--start-{}={},{}",
      executable.empty() ? "" : "--function=" + shellQuote(executable) + " ",
      cut.isAfter ? "after" : "before", pass,
      llvm::count_if(ArrayRef(steps).take_front(index), [&](size_t run) {
        return outline.log.runs[run].pass == pass;
      }));
}

/// The code objects hold the locations.
static PrintOptions getFormOfCut() {
  return {.generic = OpPrintingFlags().shouldPrintGenericOpForm(),
          .locations = true};
}

static Expected<std::string> readCut(Dumps &dumps, Cut cut) {
  std::optional<std::string> text =
      dumps.isInLowering(cut.run) ? dumps.read(cut, getFormOfCut())
                                  : dumps.readProgram(cut, getFormOfCut());
  if (text)
    return std::move(*text);
  return createStringError("the compiler does not print the IR " +
                           Twine(cut.isAfter ? "after " : "before ") +
                           dumps.outline.log.runs[cut.run].pass);
}

Error iree::printCut(Dumps &dumps, StepCut cut, raw_ostream &os) {
  Expected<std::string> text = readCut(dumps, locate(dumps.outline, cut));
  if (!text)
    return text.takeError();
  os << markOfCut << describe(dumps.outline, cut) << "\n" << *text;
  return Error::success();
}

static Expected<std::string> save(Dumps &dumps, StringRef text) {
  std::string path = dumps.folder->makePath(".mlir");
  if (std::error_code error = writeFileAtomically(path, text))
    return llvm::createFileError(path, error);
  return path;
}

/// None if there is no such file, as after a compile that fails.
static std::optional<std::string> readOutput(const std::string &path) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  return buffer ? std::optional((*buffer)->getBuffer().str()) : std::nullopt;
}

static std::string planResumption(ArrayRef<DumpLog::Run> runs, Cut cut) {
  return planSkips(runs,
                   [&](size_t run) { return hasEndedAt(runs, run, cut); });
}

/// The architectures and the functions that have bodies. Passes are left out by
/// their places among those that ran on such.
static Words listLandmarks(StringRef text) {
  llvm::SetVector<StringRef> architectures;
  Words functions;
  for (StringRef line : llvm::split(text, '\n')) {
    StringRef op = getTopLevelOp(line);
    if ((op.ends_with("func") || op.ends_with(".executable")) &&
        line.rtrim().ends_with("{"))
      functions.push_back("@" + findDefinedSymbol(line).str());
    if (StringRef rest = line.split("<arch = \"").second; !rest.empty())
      architectures.insert(rest.split('"').first);
  }
  return withFlags({architectures.begin(), architectures.end()}, functions);
}

/// Text does not keep the order of a value's uses, on which a pass may depend.
/// Nor does every op read back as it was printed.
static Error checkResumption(Dumps &dumps, Cut cut, StringRef edited) {
  const CommandLine &line = dumps.line;
  std::string text, unedited;
  if (Error error = readCut(dumps, cut).moveInto(text))
    return error;
  if (Error error = save(dumps, text).moveInto(unedited))
    return error;
  if (Words now = listLandmarks(edited), was = listLandmarks(text); now != was)
    return createStringError(
        "an edit has to keep the target and the functions, in their order; the "
        "file has " +
        llvm::join(now, ", ") + ", and the compile " + llvm::join(was, ", "));
  Words plain = line.quiet;
  std::string plan = planResumption(dumps.outline.log.runs, cut);
  bool isOfExecutable = dumps.isInLowering(cut.run);
  StringRef executable = dumps.outline.getExecutable(cut.run);
  if (isOfExecutable) {
    const Dumps::Part &part = dumps.getLowering(executable, getFormOfCut());
    if (!part.runs.contains(cut.run))
      return createStringError("by itself, its executable is lowered by "
                               "other passes");
    plan = planResumption(part.log.runs, {part.runs.at(cut.run), cut.isAfter});
    plain = withFlags(plain, loweringFlags);
  }
  std::string expected = dumps.folder->makePath(),
              resumed = dumps.folder->makePath();
  if (Error error = runSteered(withFlags(line.replaceInput(plain, unedited),
                                         {"-o=" + resumed}),
                               plan, *dumps.folder, /*isQuiet=*/true)
                        .takeError())
    return error;
  dumps.run(withFlags(
      isOfExecutable ? line.replaceInput(plain, dumps.findSource(executable))
                     : plain,
      {"-o=" + expected}));
  // LLVM makes the same of IR that differs in the order of its ops.
  if (isOfExecutable && readOutput(expected) != readOutput(resumed))
    for (std::string *path : {&expected, &resumed}) {
      std::string lowered = std::exchange(*path, dumps.folder->makePath());
      dumps.run(withFlags(line.replaceInput(line.quiet, lowered),
                          {"--compile-from=executable-targets",
                           "--compile-mode=hal-executable", "-o=" + *path}));
    }
  if (readOutput(expected) == readOutput(resumed))
    return Error::success();
  return createStringError(
      Twine("read back unedited, the IR there ") +
      (readOutput(resumed) ? "compiles to another binary"
                           : "does not compile") +
      "; try a step nearby, or --mlir-print-op-generic in both commands");
}

/// The line that `printCut` wrote must be about this cut, if it is still there.
static Error checkMark(const Outline &outline, StepCut cut, StringRef text) {
  if (!text.consume_front(markOfCut))
    return Error::success();
  StringRef flags = text.split('\n').first.rtrim();
  if (flags == describe(outline, cut) ||
      flags == describe(outline, cut, /*fromNeighbour=*/true))
    return Error::success();
  return createStringError(
      "the file is from another cut, " + flags +
      "; to start it here all the same, delete its first line");
}

/// The command, with the file `input` in the place of what it lowers.
static Expected<Words> substitute(Dumps &dumps, StepCut start,
                                  std::string input) {
  Cut cut = locate(dumps.outline, start);
  auto file = readFileWithin(input, maxInputBytes);
  if (!file)
    return llvm::createFileError(input, file.takeError());
  StringRef text = (*file)->getBuffer();
  if (Error error = checkMark(dumps.outline, start, text))
    return error;
  if (Error error = checkResumption(dumps, cut, text))
    return error;
  // IREE takes a file of any other name for a code object.
  if (!StringRef(input).ends_with(".mlir"))
    if (Error error = save(dumps, text).moveInto(input))
      return error;
  if (!dumps.isInLowering(cut.run))
    return dumps.line.replaceInput(dumps.line.given, input);
  return withFlags(
      dumps.line.given,
      {llvm::formatv("--iree-hal-substitute-executable-source={}={}",
                     dumps.outline.getExecutable(cut.run), input)});
}

/// Finds out, before any output is written, whether the compiler can be
/// steered.
static Error checkSteering(Dumps &dumps) {
  Words command = withFlags(dumps.line.quiet, {"-o=/dev/null"});
  if (dumps.line.startsAtSource)
    command.emplace_back("--compile-to=input");
  return runSteered(
             command,
             planSkips(dumps.outline.log.runs, [](size_t) { return false; }),
             *dumps.folder, /*isQuiet=*/true)
      .takeError();
}

Expected<int> iree::runCommand(Dumps &dumps, std::optional<StepCut> start,
                               const std::string &input,
                               ArrayRef<size_t> skipped) {
  const Outline &outline = dumps.outline;
  Words command = dumps.line.given;
  if (Error error = start ? substitute(dumps, *start, input).moveInto(command)
                          : checkSteering(dumps))
    return error;
  ArrayRef<DumpLog::Run> runs = outline.log.runs;
  Cut cut = start ? locate(outline, *start) : Cut{0, false};
  auto skips = [&](size_t run) {
    return llvm::is_contained(skipped, run) ||
           (hasEndedAt(runs, run, cut) &&
            (!dumps.isInLowering(cut.run) ||
             outline.getExecutable(run) == outline.getExecutable(cut.run)));
  };
  // The offsets in a module would count what MLIR tells its debugger there.
  std::string output = dumps.folder->makePath();
  if (dumps.line.writesToStandardOutput)
    command.push_back("-o=" + output);
  Expected<int> status =
      runSteered(command, planSkips(runs, skips), *dumps.folder,
                 /*isQuiet=*/false);
  if (status)
    llvm::outs() << readOutput(output).value_or("");
  return status;
}
