#include "Logging.h"

#include "Support/Files.h"
#include "Support/ScratchFolder.h"
#include "Support/WriteFailure.h"
#include "Trace/ToolCommand.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace cg;
using llvm::Expected;
namespace fs = llvm::sys::fs;

Words cg::withFlags(Words command, const Words &flags) {
  llvm::append_range(command, flags);
  return command;
}

Expected<Words> cg::expandResponseFiles(const Words &command) {
  llvm::BumpPtrAllocator allocator;
  auto words = llvm::map_to_vector(
      command, [](const std::string &word) { return word.c_str(); });
  if (llvm::Error error = llvm::cl::ExpansionContext(
                              allocator, llvm::cl::TokenizeGNUCommandLine)
                              .expandResponseFiles(words))
    return error;
  return Words(words.begin(), words.end());
}

/// A setting of the variable in which `value` follows what that holds now.
static std::string extendVariable(StringRef name, StringRef value) {
  std::optional<std::string> now = llvm::sys::Process::GetEnv(name);
  return (name + "=" + (now ? *now + ":" : "") + value).str();
}

Words cg::withPreload(const Words &command, const Words &variables) {
  std::string library =
      llvm::sys::path::parent_path(fs::getMainExecutable("", nullptr)).str() +
      "/../lib/cg/libcg-preload.so";
  Words words = withFlags({"env"}, variables);
  // A program that embeds the driver may not have it.
  if (fs::exists(library))
    words.insert(words.end(),
                 {extendVariable("LD_PRELOAD", library),
                  extendVariable("ASAN_OPTIONS", "verify_asan_link_order=0")});
  return withFlags(words, command);
}

ContainedResult cg::runForLog(const Words &command, const Limits &limits,
                              const std::string &log) {
  constexpr size_t keptBytes = 1 << 16;
  int descriptor = -1;
  noteWriteFailure(fs::openFileForWrite(log, descriptor));
  std::string lastWords;
  Words words = withPreload(withFlags(command, {"--mlir-disable-threading"}));
  ContainedResult result = runContained(
      limits, [&](Container &) { return execute(words); },
      [&](std::string &piece, bool isLog) {
        std::string text = std::exchange(piece, "");
        if (!isLog)
          return false;
        noteWriteFailure(writeToFile(descriptor, text));
        lastWords += text;
        if (lastWords.size() > 4 * keptBytes)
          lastWords.erase(0, lastWords.size() - keptBytes);
        return StringRef(text).contains("IR Dump ");
      });
  std::ignore = fs::closeFile(descriptor);
  result.log = std::move(lastWords);
  return result;
}

Expected<CompleteLog> cg::logAllPasses(const Words &command,
                                       const Limits &limits,
                                       ScratchFolder &folder) {
  std::string path = folder.makePath(".log");
  ContainedResult result = runForLog(
      withFlags(command, {"-o=/dev/null", "--mlir-print-ir-before-all",
                          "--mlir-print-ir-after-all"}),
      limits, path);
  Expected<DumpLog> dumps = DumpLog::read(
      path, llvm::sys::path::filename(command.front()), /*isComplete=*/true);
  if (dumps)
    return CompleteLog{std::move(*dumps), interpretToolRun(result)};
  llvm::consumeError(dumps.takeError());
  return llvm::createStringError(
      "'" + command.front() + "' " + result.describeEnd() +
      " before it ran any pass" + (result.log.empty() ? "" : ":\n") +
      StringRef(result.log).rtrim());
}

Expected<Log> cg::traceCommand(const Words &command, const Limits &limits,
                               std::shared_ptr<IRReader> reader,
                               const ContextFactory &makeContext) {
  Expected<std::shared_ptr<ScratchFolder>> folder = ScratchFolder::create();
  if (!folder)
    return folder.takeError();
  Expected<CompleteLog> run = logAllPasses(command, limits, **folder);
  if (!run)
    return run.takeError();
  run->dumps.owner = *folder;
  return traceLog(std::move(run->dumps), std::move(reader), makeContext,
                  run->ending);
}
