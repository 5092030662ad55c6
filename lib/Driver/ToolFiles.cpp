#include "ToolFiles.h"

#include "cg/Support/Files.h"
#include "cg/Support/InputFile.h"
#include "cg/Support/Limits.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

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

bool cg::isRereadable(StringRef name) {
  return name != "-" && !name.starts_with("/dev/std") &&
         !name.starts_with("/dev/fd/") && llvm::sys::fs::is_regular_file(name);
}
