#include "CommandLine.h"

#include "Compile.h"
#include "Support/Files.h"
#include "Support/InputFile.h"
#include "Support/ScratchFolder.h"
#include "cg/Support/Limits.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace cg;
using namespace cg::iree;
using llvm::Expected;
namespace path = llvm::sys::path;

static StringRef getFlagName(StringRef word) {
  return word.starts_with("-") ? word.ltrim('-').split('=').first : "";
}

static bool namesCompiler(StringRef word) {
  static const llvm::Regex name("iree[-_]compile");
  return !word.starts_with("-") && !word.contains(' ') &&
         !word.contains(".mlir") && name.match(path::filename(word));
}

bool iree::isCompileCommand(ArrayRef<std::string> command) {
  // A wrapper may have any name.
  return llvm::any_of(command, namesCompiler) ||
         (!path::filename(command.front()).contains("opt") &&
          llvm::any_of(command, [](StringRef word) {
            return getFlagName(word).starts_with("iree-hal-target-");
          }));
}

static bool namesOutputFile(StringRef flag) {
  static const llvm::Regex pattern(
      "^o$|dump.*-(to|file)$|dotgraph-to$|export-parameters$|parameter-export$|"
      "output-(file|path)$|source-listing$|parameter-splat$|splat-parameters$");
  return pattern.match(flag);
}

/// Such a flag would change the dumps that we ask for, or only costs time.
static bool asksForPrinting(StringRef flag) {
  static const llvm::Regex pattern(
      "^mlir-(print|elide|pretty|timing|pass|disable-threading)|-actions-to$");
  return pattern.match(flag);
}

/// Of the flags whose value may be a file, or that are not passed on.
static bool needsValue(StringRef flag) {
  static const llvm::Regex pattern(
      "-(path|file|filename|library|dir|to|from|mode|with|larger|display|"
      "parameters|import|crash-reproducer)$|^mlir-print-ir-(before|after)$");
  return namesOutputFile(flag) || pattern.match(flag);
}

static Expected<Words> joinValues(const Words &command) {
  Expected<Words> expanded = expandResponseFiles(command);
  if (!expanded)
    return expanded;
  Words words;
  for (StringRef word : *expanded) {
    if (!words.empty() && needsValue(getFlagName(words.back())) &&
        !StringRef(words.back()).contains('='))
      words.back() += "=" + word.str();
    else
      words.push_back(word.str());
  }
  return words;
}

static Expected<std::string> saveStandardInput(ScratchFolder &folder) {
  if (llvm::sys::Process::StandardInIsUserInput())
    return llvm::createStringError("the command names no file that is there");
  auto buffer = readFileWithin("-", maxInputBytes);
  if (!buffer)
    return buffer.takeError();
  if ((*buffer)->getBuffer().empty())
    return llvm::createStringError(
        "the command names no file that is there, and standard input is empty");
  std::string file = folder.makePath(".mlir");
  if (std::error_code error = writeFileAtomically(file, (*buffer)->getBuffer()))
    return llvm::createFileError(file, error);
  return file;
}

Expected<CommandLine> CommandLine::parse(const Words &command,
                                         ScratchFolder &folder,
                                         const std::string &standIn) {
  CommandLine line;
  if (llvm::Error error = joinValues(command).moveInto(line.given))
    return error;
  auto compiler = llvm::find_if(line.given, namesCompiler);
  compiler = compiler == line.given.end() ? line.given.begin() : compiler;
  line.program = *compiler;
  auto input = std::find_if(compiler + 1, line.given.end(), [](StringRef word) {
    return !word.starts_with("-") &&
           (llvm::sys::fs::is_regular_file(word) ||
            path::extension(word).starts_with(".mlir") || word == "%s");
  });
  if (input != line.given.end()) {
    line.input = *input;
  } else {
    line.input = standIn;
    line.readsStandardInput = true;
    if (llvm::Error error = standIn.empty()
                                ? saveStandardInput(folder).moveInto(line.input)
                                : llvm::Error::success())
      return error;
    llvm::erase(line.given, "-");
    line.given.push_back(line.input);
  }

  for (StringRef word : line.given) {
    StringRef flag = getFlagName(word);
    auto [setting, value] = word.rsplit('=');
    line.startsAtSource &=
        flag != "compile-from" && (flag != "compile-mode" || value == "std");
    if (flag == "o")
      line.writesToStandardOutput = value == "-" || value == "/dev/stdout";
    if (namesOutputFile(flag))
      line.quiet.push_back(
          (setting + "=" + folder.makePath(path::extension(value))).str());
    else if (!asksForPrinting(flag))
      line.quiet.push_back(word.str());
  }
  return line;
}

Words CommandLine::replaceInput(Words words, const std::string &file) const {
  *llvm::find(words, input) = file;
  return words;
}

std::string CommandLine::findSibling(StringRef name) const {
  SmallString<128> beside(path::parent_path(program));
  path::append(beside, name);
  return llvm::sys::fs::can_execute(beside) ? beside.str().str() : name.str();
}
