#include "ToolFiles.h"

#include "Support/CommandFiles.h"
#include "Support/Files.h"
#include "Support/InputFile.h"
#include "Support/PastedText.h"
#include "cg/Support/Limits.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using llvm::StringRef;

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
cg::readInputFile(StringRef name) {
  if (name == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs()
        << "(reading the input from the terminal; end it with Ctrl-D)\n";
  auto buffer = readFileWithin(name, maxInputBytes);
  if (!buffer)
    return llvm::createStringError("cannot open input file '" + name +
                                   "': " + toString(buffer.takeError()));
  if (mlir::isBytecode(**buffer))
    return buffer;
  if (auto exceeded = checkTextLimits((*buffer)->getBuffer()))
    return llvm::createStringError((*buffer)->getBufferIdentifier() + ":" +
                                   llvm::Twine(exceeded->line) + ": " +
                                   exceeded->message);
  return buffer;
}

llvm::Error cg::writeOutputFile(const std::string &name, StringRef contents) {
  llvm::outs().flush();
  if (std::error_code error = writeFileAtomically(name, contents))
    return llvm::createStringError("cannot write '" + name +
                                   "': " + error.message());
  return llvm::Error::success();
}

llvm::Error cg::flushStandardOutput() {
  llvm::outs().flush();
  std::error_code error = llvm::outs().error();
  llvm::outs().clear_error();
  return error ? llvm::createStringError("cannot write to standard output: " +
                                         error.message())
               : llvm::Error::success();
}

llvm::Error cg::writeJsonFile(const std::string &name,
                              llvm::json::Object result) {
  if (name.empty())
    return llvm::Error::success();
  result["format"] = 1;
  return writeOutputFile(
      name,
      llvm::formatv("{0:2}\n", llvm::json::Value(std::move(result))).str());
}

llvm::Expected<std::string> cg::readPipelineFile(StringRef name) {
  auto buffer = readFileWithin(name, maxPipelineBytes);
  if (!buffer)
    return llvm::createStringError("cannot read pipeline file '" + name +
                                   "': " + toString(buffer.takeError()));
  return cleanPastedText((*buffer)->getBuffer());
}

StringRef cg::getFolderForSaving() {
  static llvm::SmallString<128> folder;
  if (folder.empty())
    llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  return folder;
}

std::string cg::getPathForSaving(StringRef toolName, StringRef contents) {
  llvm::SmallString<128> path = getFolderForSaving();
  llvm::sys::path::append(path,
                          llvm::formatv("{0}-{1}-{2:x-}", toolName, getuid(),
                                        llvm::xxh3_64bits(contents)));
  return findEqualFile(path, contents)
      .value_or(std::string(chooseUnusedName(path)));
}

bool cg::savePrivately(const char *path, StringRef contents) {
  int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
  if (struct stat status; descriptor < 0)
    return lstat(path, &status) == 0 && status.st_uid == geteuid() &&
           size_t(status.st_size) == contents.size();
  bool saved = !writeToFile(descriptor, contents);
  saved &= close(descriptor) == 0;
  if (!saved)
    unlink(path);
  return saved;
}

bool cg::isRereadable(StringRef name) {
  return name != "-" && !name.starts_with("/dev/std") &&
         !name.starts_with("/dev/fd/") && llvm::sys::fs::is_regular_file(name);
}
