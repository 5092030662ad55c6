#include "LogTrace.h"
#include "Support/Files.h"
#include "Support/WriteFailure.h"
#include "Trace/ToolCommand.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace cg;

/// The command, writing dumps in place of its output. The last use of a flag
/// wins.
static std::vector<std::string> askForDumps(ArrayRef<std::string> command) {
  std::vector<std::string> words(command);
  words.insert(words.end(),
               {"-o=/dev/null", "--mlir-disable-threading",
                "--mlir-print-ir-before-all", "--mlir-print-ir-after-all"});
  return words;
}

llvm::Expected<Log> cg::traceCommand(ArrayRef<std::string> command,
                                     const Limits &limits,
                                     const ContextFactory &makeContext,
                                     Importer *importer) {
  // The file has no name, and lasts as long as this process.
  int descriptor = -1;
  SmallString<128> path;
  if (std::error_code error =
          llvm::sys::fs::createTemporaryFile("cg-log", "", descriptor, path))
    return llvm::createFileError(path, error);
  std::ignore = llvm::sys::fs::remove(path);
  constexpr size_t keptBytes = 1 << 16;
  bool hasDumps = false;
  std::string lastWords;
  ContainedResult result = runContained(
      limits, [&](Container &) { return execute(askForDumps(command)); },
      [&](std::string &piece, bool isLog) {
        std::string text = std::exchange(piece, "");
        if (!isLog)
          return false;
        noteWriteFailure(writeToFile(descriptor, text));
        lastWords = StringRef(lastWords).take_back(keptBytes).str() + text;
        bool startsPass = StringRef(text).contains("IR Dump ");
        hasDumps |= startsPass;
        return startsPass;
      });
  result.log = std::move(lastWords);
  if (!hasDumps)
    return llvm::createStringError(
        "'" + command.front() + "' " + result.describeEnd() +
        " before it ran any pass" + (result.log.empty() ? "" : ":\n") +
        StringRef(result.log).rtrim());
  return readLog("/proc/self/fd/" + std::to_string(descriptor),
                 llvm::sys::path::filename(command.front()), makeContext,
                 importer, interpretToolRun(result));
}
