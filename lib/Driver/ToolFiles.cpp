#include "ToolFiles.h"

#include "cg/Support/Files.h"
#include "mlir/Support/FileUtilities.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

using namespace llvm;

Expected<std::unique_ptr<MemoryBuffer>> cg::readInputFile(StringRef name) {
  if (name == "-" && sys::Process::StandardInIsUserInput())
    errs() << "(reading the input from the terminal; end it with Ctrl-D)\n";
  std::string message;
  if (std::unique_ptr<MemoryBuffer> buffer =
          mlir::openInputFile(name, &message))
    return buffer;
  return createStringError(message);
}

Error cg::writeOutputFile(const std::string &name, StringRef contents) {
  outs().flush();
  if (std::error_code error = writeFileAtomically(name, contents))
    return createStringError("cannot write '" + name + "': " + error.message());
  return Error::success();
}

bool cg::isRereadable(StringRef name) {
  return name != "-" && !name.starts_with("/dev/std") &&
         !name.starts_with("/dev/fd/") && sys::fs::is_regular_file(name);
}
