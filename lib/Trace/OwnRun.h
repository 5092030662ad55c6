// A run of this process's passes, in a fork of it unless the caller declines.

#ifndef CG_TRACE_OWNRUN_H
#define CG_TRACE_OWNRUN_H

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

/// What the run has got to; it outlives a crash.
struct Progress {
  std::optional<size_t> step;
  FixedText<256> function;
  /// Set when the run ends in an orderly way.
  std::optional<Outcome::Kind> kind;
  void *trace[maxTraceDepth] = {};
  int traceDepth = 0;
};

class OwnRun {
public:
  /// `container` is null in this process. `onEnd` gets the IR if the run
  /// passes, and else the errors, each ended by a zero byte.
  OwnRun(mlir::MLIRContext &context, llvm::StringRef ir,
         const RunOptions &options, Progress &progress, Container *container,
         std::function<void(llvm::StringRef)> onEnd);

  /// Null if that fails, which concludes the run.
  mlir::Operation *read(Importer *importer);

  /// Runs steps of which the first has the index `first`. Returns how that
  /// ended.
  Outcome::Kind runPipeline(const Pipeline &steps, size_t first);

  /// Starts the time limit anew.
  void startLap();

  /// After this, a crash makes no difference.
  void conclude(Outcome::Kind kind, llvm::StringRef ir = "");

  mlir::MLIRContext &context;
  Progress &progress;

private:
  Container *container;
  std::function<void(llvm::StringRef)> onEnd;
  std::shared_ptr<llvm::SourceMgr> sources;
  mlir::SourceMgrDiagnosticHandler printer;
  std::string errors;
  Input input;
  /// From `RunOptions::makeInstruments`.
  std::unique_ptr<Instruments> instruments;
};

/// Reads `ir` and calls `body`, which has to conclude the run.
Outcome
runOwnPasses(const ContextFactory &makeContext, Importer *importer,
             llvm::StringRef ir, const RunOptions &options,
             llvm::function_ref<void(OwnRun &, mlir::Operation *)> body);

Trace traceOwnPasses(const ContextFactory &makeContext, Importer *importer,
                     std::shared_ptr<IRReader> reader, llvm::StringRef ir,
                     const Pipeline &pipeline, const RunOptions &options);

} // namespace cg

#endif // CG_TRACE_OWNRUN_H
