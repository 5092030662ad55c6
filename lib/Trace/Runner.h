// Running steps where they cannot hurt: a crash or a hang is a result.

#ifndef CG_TRACE_RUNNER_H
#define CG_TRACE_RUNNER_H

#include "IRReader.h"
#include "Support/Contained.h"

namespace cg {

/// What a command line adds to pass managers, such as dumps and timers. It
/// lives in the process that runs the steps, for as long as they run.
class Instruments {
public:
  virtual ~Instruments() = default;
  virtual mlir::LogicalResult attachTo(mlir::PassManager &manager) = 0;
};

struct RunOptions {
  /// Each step is a lap.
  Limits limits;
  /// Asks for the IR that the steps leave.
  std::optional<PrintOptions> print;
  /// If set, the caller cares for no other failure, and a runner may save the
  /// work of finding which step such a one belongs to. Its messages are
  /// normalized.
  std::shared_ptr<const Outcome> expected;

  // These are for the one run that the user watches.
  /// Whether this process's passes run in a fork. Otherwise no limit holds, and
  /// a crash is ours.
  bool isolates = true;
  /// Passes on what goes to standard error, as it comes.
  bool showsLog = false;
  std::function<std::unique_ptr<Instruments>()> makeInstruments = {};

  // The rest is for traces.
  /// What locations call the input.
  std::string inputName = "input.mlir";
  /// Asks for `Outcome::rewrites`.
  bool listRewrites = false;
  /// Of the greedy rewrites on that list, only the first so many are tried.
  std::optional<size_t> rewriteLimit = std::nullopt;
  /// A location. If a greedy rewrite leaves an op there invalid, a runner that
  /// can tell ends the run at once.
  std::string verifyAt = {};

  // These are for traces of our own passes. Given 2 and 5, a function says
  // whether it means step 2.5.
  using InnerChoice = std::function<bool(llvm::ArrayRef<unsigned>)>;
  /// The inner steps to leave out.
  InnerChoice skipsInner = {};
  /// If set, rewrites are listed and limited only within these.
  InnerChoice watchesRewritesIn = {};
  /// Asks for the handles of a transform schedule, as they are when the first
  /// of these begins. They come as the last note of the outermost step.
  InnerChoice listsHandlesAt = {};
  /// Such a list. It gives the results of the ops that are left out.
  std::string handles = {};
  /// Whether the passes of LLVM's optimizer are inner steps.
  bool tracesLlvm = false;
};

class Runner {
public:
  virtual ~Runner() = default;

  /// Reads and verifies `ir`, then runs the steps on one thread, verifying
  /// after each.
  virtual Outcome run(llvm::StringRef ir, const Pipeline &pipeline,
                      const RunOptions &options) const = 0;

  /// Likewise, but each step has ended on all of the IR before the next starts,
  /// and what each leaves and says is kept.
  virtual Trace trace(llvm::StringRef ir, const Pipeline &pipeline,
                      const RunOptions &options) const = 0;

  /// One line that tells this build of the passes from others.
  virtual std::string getVersion() const = 0;
};

/// Runs the passes of this process.
std::unique_ptr<Runner> createOwnRunner(ContextFactory makeContext,
                                        std::string version,
                                        Importer *importer = nullptr);

/// Runs an opt-style tool. `command` is its name and its own arguments.
/// `reader` reads what the tool prints.
std::unique_ptr<Runner> createToolRunner(std::vector<std::string> command,
                                         std::shared_ptr<IRReader> reader);

} // namespace cg

#endif // CG_TRACE_RUNNER_H
