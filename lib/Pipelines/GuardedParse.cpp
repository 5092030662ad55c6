#include "GuardedParse.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Tools/ParseUtilities.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <csetjmp>
#include <csignal>
#include <dlfcn.h>
#include <execinfo.h>
#include <mutex>

using namespace mlir;
using namespace cg;

namespace {
struct ParseGuard {
  sigjmp_buf escape;
  /// The mangled name of the function that crashed.
  const char *volatile parser = nullptr;
};
} // namespace

static thread_local ParseGuard *activeParseGuard = nullptr;
static struct sigaction actionOutsideParse;

/// The innermost `parse` function on the stack, if all from there to the crash
/// is upstream's code.
static const char *findCrashedParser() {
  std::array<void *, 32> frames;
  int count = backtrace(frames.data(), frames.size());
  bool isPastHandler = false;
  for (void *frame : ArrayRef(frames).take_front(count)) {
    Dl_info info{};
    StringRef library = dladdr(frame, &info) ? info.dli_fname : "";
    bool isRuntime = library.contains("/libc.so");
    if (!isPastHandler || isRuntime) {
      isPastHandler |= isRuntime;
      continue;
    }
    if (!library.contains("/libMLIR") && !library.contains("/libLLVM"))
      return nullptr;
    if (StringRef(info.dli_sname).contains("5parseER"))
      return info.dli_sname;
  }
  return nullptr;
}

static void onBadAccessInParse(int signal) {
  if (const char *parser = activeParseGuard ? findCrashedParser() : nullptr) {
    activeParseGuard->parser = parser;
    siglongjmp(activeParseGuard->escape, 1);
  }
  // The access is tried again on return.
  sigaction(signal, &actionOutsideParse, nullptr);
}

OwningOpRef<Operation *>
cg::parseGuarded(const std::shared_ptr<llvm::SourceMgr> &sources,
                 const ParserConfig &config, bool implicitModule) {
  // A process has one handler.
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  ParseGuard guard;
  struct sigaction action = {};
  action.sa_handler = onBadAccessInParse;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGSEGV, &action, &actionOutsideParse);
  activeParseGuard = &guard;
  llvm::scope_exit restore([] {
    activeParseGuard = nullptr;
    sigaction(SIGSEGV, &actionOutsideParse, nullptr);
  });
  const void *crashNotes = llvm::SavePrettyStackState();
  if (sigsetjmp(guard.escape, /*savemask=*/1) == 0)
    return parseSourceFileForTool(sources, config, implicitModule);

  llvm::RestorePrettyStackState(crashNotes);
  StringRef file =
      sources->getMemoryBuffer(sources->getMainFileID())->getBufferIdentifier();
  std::string parser = llvm::demangle(guard.parser);
  emitError(FileLineColLoc::get(config.getContext(), file, 0, 0))
      << "the text of an op is wrong or cut off, and "
      << StringRef(parser).split('(').first << " crashes on it";
  return nullptr;
}
