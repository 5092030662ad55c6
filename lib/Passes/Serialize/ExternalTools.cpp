// Finding and running the parts of a vendor's toolchain.

#include "Serialization.h"
#include "Support/Files.h"
#include "Support/WriteFailure.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace cg;

namespace {
/// A file that lasts as long as this object.
class ScratchFile {
public:
  explicit ScratchFile(StringRef suffix)
      : error(llvm::sys::fs::createTemporaryFile("cg", suffix, path)),
        remover(path, /*deleteIt=*/!error) {}

  std::string read() const {
    auto buffer = llvm::MemoryBuffer::getFile(path);
    return buffer ? (*buffer)->getBuffer().str() : "";
  }

  SmallString<64> path;
  std::error_code error;

private:
  llvm::FileRemover remover;
};
} // namespace

std::optional<std::string>
cg::findToolchainFile(StringRef file, StringRef chosen,
                      ArrayRef<std::string> usualFolders) {
  SmallVector<std::string> folders(usualFolders);
  if (!chosen.empty())
    folders = {chosen.str()};
  for (const std::string &folder : folders) {
    std::string path = (folder + "/" + file).str();
    if (!folder.empty() && llvm::sys::fs::exists(path))
      return path;
  }
  return std::nullopt;
}

FailureOr<std::string> cg::runAssembler(ArrayRef<StringRef> command,
                                        StringRef contents, StringRef inputKind,
                                        gpu::BinaryOp binary) {
  StringRef program = command.front();
  ScratchFile input(inputKind), output("out"), log("log");
  auto refuse = [&](std::error_code error) {
    noteWriteFailure(error);
    return emitError(binary.getLoc()) << "cannot write a temporary file for "
                                      << program << ": " << error.message();
  };
  for (const ScratchFile *file : {&input, &output, &log})
    if (file->error)
      return refuse(file->error);
  if (std::error_code error =
          writeFileAtomically(std::string(input.path), contents))
    return refuse(error);

  SmallVector<StringRef> words(command);
  words.append({input.path, "-o", output.path});
  std::string problem;
  int status = llvm::sys::ExecuteAndWait(
      program, words,
      /*Env=*/std::nullopt,
      {StringRef(), StringRef(log.path), StringRef(log.path)},
      /*SecondsToWait=*/0, /*MemoryLimit=*/0, &problem);
  // Out of room, an assembler may leave half of its output and say nothing.
  if (std::error_code error =
          checkForRoom(llvm::sys::path::parent_path(output.path).str()))
    return refuse(error);
  if (std::error_code error = findWriteFailure(log.read());
      error && status != 0)
    return refuse(error);
  if (status == 0)
    return output.read();
  // Blame and a repro keep the first line only, so the reason starts there.
  std::string reason = StringRef(log.read()).trim().str();
  InFlightDiagnostic failure = emitError(binary.getLoc());
  failure << llvm::sys::path::filename(program) << " failed on '"
          << binary.getName() << "' ("
          << (status < 0 ? problem : "exit code " + std::to_string(status))
          << ")" << (reason.empty() ? "" : ": ") << reason;
  failure.attachNote() << "stop before this step with --emit=" << inputKind
                       << " to get the input of " << program;
  return failure;
}
