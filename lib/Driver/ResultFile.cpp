#include "ResultFile.h"

#include "Support/CommandFiles.h"
#include "ToolFiles.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace cg;
using llvm::Error;
using llvm::StringRef;

ResultFile::ResultFile(StringRef inputName, std::string name)
    : outputName(std::move(name)) {
  uint64_t size = 0;
  if (outputName.empty())
    stem = inputName == "-" ? "repro"
                            : llvm::sys::path::stem(inputName).str() + ".repro";
  else if (!isRereadable(outputName) &&
           (outputName == "-" || llvm::sys::fs::exists(outputName)))
    isStream = true;
  else if (llvm::sys::fs::file_size(outputName, size) || size == 0)
    savedName = outputName;
  else
    stem = outputName + ".unfinished";
}

Error ResultFile::save(StringRef contents) {
  latest = contents;
  if (isStream)
    return Error::success();
  return savedName.empty() ? writeNewFile(stem, contents).moveInto(savedName)
                           : writeOutputFile(savedName, contents);
}

llvm::Expected<std::string> ResultFile::finish(bool isSuccess) {
  if (!isStream &&
      (outputName.empty() || outputName == savedName || !isSuccess))
    return savedName;
  if (Error error = writeOutputFile(outputName, latest))
    return error;
  if (!savedName.empty())
    std::ignore = llvm::sys::fs::remove(savedName);
  return outputName;
}
