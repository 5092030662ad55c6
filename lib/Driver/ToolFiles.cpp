#include "ToolFiles.h"

#include "cg/Support/Files.h"
#include "mlir/Support/FileUtilities.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

using llvm::StringRef;

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
cg::readInputFile(StringRef name) {
  if (name == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs()
        << "(reading the input from the terminal; end it with Ctrl-D)\n";
  std::string message;
  if (std::unique_ptr<llvm::MemoryBuffer> buffer =
          mlir::openInputFile(name, &message))
    return buffer;
  return llvm::createStringError(message);
}

llvm::Error cg::writeOutputFile(const std::string &name, StringRef contents) {
  llvm::outs().flush();
  if (std::error_code error = writeFileAtomically(name, contents))
    return llvm::createStringError("cannot write '" + name +
                                   "': " + error.message());
  return llvm::Error::success();
}

bool cg::isRereadable(StringRef name) {
  return name != "-" && !name.starts_with("/dev/std") &&
         !name.starts_with("/dev/fd/") && llvm::sys::fs::is_regular_file(name);
}
