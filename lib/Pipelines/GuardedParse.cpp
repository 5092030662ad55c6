#include "GuardedParse.h"

#include "Support/Child.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Tools/ParseUtilities.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Demangle/Demangle.h"

#include <csignal>
#include <dlfcn.h>
#include <execinfo.h>
#include <mutex>
#include <unistd.h>

using namespace mlir;
using namespace cg;

namespace {
/// How far a parse has come. A child and its parent can share it.
struct ParseState {
  /// Most crashes follow an error that the parser has passed over.
  std::array<char, 256> error = {};
  unsigned line = 0, column = 0;
  /// The mangled name of the function that crashed.
  const char *crashed = nullptr;

  SmallVector<std::string> describeCrash() const {
    SmallVector<std::string> errors(error[0] ? 1 : 0, error.data());
    errors.push_back("the text of an op is wrong or cut off, and " +
                     StringRef(llvm::demangle(crashed)).split('(').first.str() +
                     " crashes on it");
    return errors;
  }
};
} // namespace

static std::optional<int> parserCrashStatus;
static thread_local function_ref<void(const char *parser)> onParserCrash;
static struct sigaction actionOutsideParse;

void cg::exitOnParserCrash(int status) { parserCrashStatus = status; }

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
  if (const char *parser = onParserCrash ? findCrashedParser() : nullptr) {
    onParserCrash(parser);
    _exit(parserCrashStatus.value_or(1));
  }
  // The access is tried again on return.
  sigaction(signal, &actionOutsideParse, nullptr);
}

OwningOpRef<Operation *>
cg::parseGuarded(const std::shared_ptr<llvm::SourceMgr> &sources,
                 const ParserConfig &config, bool implicitModule,
                 bool mustReturn) {
  MLIRContext *context = config.getContext();
  const llvm::MemoryBuffer &file = *sources->getMemoryBuffer(1);
  if (isBytecode(file))
    return parseSourceFileForTool(sources, config, implicitModule);

  // A process has one handler.
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  auto state = makeSharedWithChildren<ParseState>();
  ScopedDiagnosticHandler watcher(context, [&](Diagnostic &diagnostic) {
    auto place = dyn_cast<FileLineColLoc>(diagnostic.getLocation());
    if (place && !state->line &&
        diagnostic.getSeverity() == DiagnosticSeverity::Error) {
      diagnostic.str().copy(state->error.data(), state->error.size() - 1);
      state->line = place.getLine();
      state->column = place.getColumn();
    }
    return failure();
  });
  auto report = [&](const char *parser) {
    state->crashed = parser;
    // It holds the earlier pieces of a split file.
    llvm::outs().flush();
    for (const std::string &error : state->describeCrash())
      llvm::errs() << file.getBufferIdentifier() << ":" << state->line << ":"
                   << state->column << ": error: " << error << "\n";
  };
  onParserCrash = report;
  struct sigaction action = {};
  action.sa_handler = onBadAccessInParse;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGSEGV, &action, &actionOutsideParse);
  llvm::scope_exit restore([] {
    onParserCrash = nullptr;
    sigaction(SIGSEGV, &actionOutsideParse, nullptr);
  });

  // The text that crashed a parser is likely to be read again.
  static bool hasCrashed = false;
  if (mustReturn || hasCrashed || !parserCrashStatus)
    Child([&] {
      sigaction(SIGSEGV, &action, &actionOutsideParse);
      ParserConfig unverified(context, /*verifyAfterParse=*/false);
      return !parseSourceFileForTool(sources, unverified, implicitModule)
                  .release();
    }).wait();
  if (!state->crashed)
    return parseSourceFileForTool(sources, config, implicitModule);
  hasCrashed = true;
  for (const std::string &error : state->describeCrash())
    emitError(FileLineColLoc::get(context, file.getBufferIdentifier(),
                                  state->line, state->column),
              error);
  return nullptr;
}
