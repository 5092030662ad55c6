// What plain and observed runs in a fork of this process have in common.

#ifndef CG_TRACE_FORKEDRUN_H
#define CG_TRACE_FORKEDRUN_H

#include "Runner.h"
#include "StackTrace.h"

namespace cg {

/// Text in memory that is shared with the parent.
template <size_t Capacity>
struct FixedText {
  void operator=(llvm::StringRef text) {
    size = std::min(text.size(), Capacity);
    std::copy_n(text.begin(), size, characters);
  }
  std::string str() const { return {characters, std::min(size, Capacity)}; }

  size_t size = 0;
  char characters[Capacity] = {};
};

/// What the child has got to; it outlives a crash.
struct Progress {
  std::optional<size_t> step;
  FixedText<256> function;
  /// Set when the run ends in an orderly way.
  std::optional<Outcome::Kind> kind;
  void *trace[maxTraceDepth] = {};
  int traceDepth = 0;
};

/// One run, in the child. Its standard output is the IR if it passes, and else
/// the errors, each ended by a zero byte.
class ForkedRun {
public:
  ForkedRun(mlir::MLIRContext &context, llvm::StringRef ir,
            llvm::StringRef inputName, Progress &progress,
            Container &container);

  /// Ends the run if that fails.
  mlir::Operation *read(Importer *importer);

  /// Runs steps of which the first has the index `first`. Returns how that
  /// ended.
  Outcome::Kind runPipeline(const Pipeline &steps, size_t first);

  /// Nothing is worth destructing.
  [[noreturn]] void finish(Outcome::Kind kind, llvm::StringRef ir = "");

  mlir::MLIRContext &context;
  Progress &progress;
  Container &container;
  /// Called after `finish` has told the parent all, in case it crashes.
  std::function<void()> afterFinish;

private:
  int resultPipe;
  std::shared_ptr<llvm::SourceMgr> sources;
  mlir::SourceMgrDiagnosticHandler printer;
  std::string errors;
  Input input;
};

/// Calls `body`, which has to call `finish`, in a contained child.
Outcome runForked(const ContextFactory &makeContext, llvm::StringRef ir,
                  const RunOptions &options,
                  llvm::function_ref<void(ForkedRun &)> body);

std::unique_ptr<History>
observeForked(const ContextFactory &makeContext, Importer *importer,
              std::shared_ptr<IRReader> reader, llvm::StringRef ir,
              const Pipeline &pipeline, const RunOptions &options);

} // namespace cg

#endif // CG_TRACE_FORKEDRUN_H
