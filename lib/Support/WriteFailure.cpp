#include "WriteFailure.h"

#include "Child.h"
#include "Files.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

#include <atomic>
#include <unistd.h>

namespace {
struct Watch {
  std::string toolName;
  int exitStatus = 1;
  pid_t tool = 0;
  /// The `errno` of the failure, or 0.
  std::shared_ptr<std::atomic<int>> reason;
};
} // namespace

static Watch writeWatch;

/// The streams of LLVM and MLIR, as for logs and dumps, take a failed write for
/// a fatal error. That is no crash of the step that is running.
static void onFatalError(void *, const char *message, bool) {
  llvm::StringRef reason = message;
  if (!reason.consume_front("IO failure on output stream: ")) {
    cg::writeAll(STDERR_FILENO, "LLVM ERROR: " + reason.str() + "\n");
    return;
  }
  if (getpid() == writeWatch.tool)
    cg::writeAll(STDERR_FILENO, writeWatch.toolName +
                                    ": error: cannot write a log or a dump: " +
                                    reason.str() + "\n");
  else
    cg::noteWriteFailure(cg::findWriteFailure(reason));
  _exit(writeWatch.exitStatus);
}

void cg::watchForWriteFailures(std::string toolName, int exitStatus) {
  writeWatch = {std::move(toolName), exitStatus, getpid(),
                makeSharedWithChildren<std::atomic<int>>()};
  llvm::install_fatal_error_handler(onFatalError);
}

std::error_code cg::findWriteFailure(std::string_view log) {
  for (int number : {ENOSPC, EDQUOT, EFBIG})
    if (std::error_code error(number, std::generic_category());
        log.find(error.message()) != std::string_view::npos)
      return error;
  return {};
}

void cg::noteWriteFailure(std::error_code reason) {
  if (writeWatch.reason && reason)
    *writeWatch.reason = reason.value();
}

std::error_code cg::checkForRoom(const std::string &folder) {
  std::string probe = folder + "/cg-probe-XXXXXX";
  int descriptor = mkstemp(probe.data());
  std::error_code error(descriptor < 0 ? errno : 0, std::generic_category());
  if (!error) {
    unlink(probe.c_str());
    error = writeToFile(descriptor, "probe");
    close(descriptor);
  }
  return error;
}

void cg::exitOnWriteFailure() {
  if (!writeWatch.reason || *writeWatch.reason == 0)
    return;
  if (getpid() == writeWatch.tool) {
    llvm::SmallString<128> folder;
    llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
    llvm::outs().flush();
    llvm::WithColor::error(llvm::errs(), writeWatch.toolName)
        << "cannot write to the temporary folder '" << folder
        << "': " << std::generic_category().message(*writeWatch.reason)
        << "; TMPDIR names another\n";
  }
  _exit(writeWatch.exitStatus);
}
