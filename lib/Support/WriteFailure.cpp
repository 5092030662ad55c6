#include "cg/Support/WriteFailure.h"

#include "cg/Support/Child.h"
#include "cg/Support/Files.h"
#include "llvm/ADT/SmallString.h"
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

void cg::watchForWriteFailures(std::string toolName, int exitStatus) {
  writeWatch = {std::move(toolName), exitStatus, getpid(),
                makeSharedWithChildren<std::atomic<int>>()};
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
  noteWriteFailure(error);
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
