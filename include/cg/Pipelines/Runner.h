// Running steps where they cannot hurt: a crash or a hang is a result.

#ifndef CG_PIPELINES_RUNNER_H
#define CG_PIPELINES_RUNNER_H

#include "cg/Pipelines/Outcome.h"
#include "cg/Pipelines/Pipeline.h"
#include "cg/Support/Contained.h"

namespace cg {
class Importer;

struct PrintOptions {
  bool generic = false;
  bool locations = false;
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
};

class Runner {
public:
  virtual ~Runner();

  /// Reads and verifies `ir`, then runs the steps on one thread, verifying
  /// after each.
  virtual Outcome run(llvm::StringRef ir, const Pipeline &pipeline,
                      const RunOptions &options) const = 0;

  /// One line that tells this build of the passes from others.
  virtual std::string getVersion() const = 0;
};

/// Makes a context with no threads, in which nothing has been read yet.
using ContextFactory = std::function<std::unique_ptr<mlir::MLIRContext>()>;

/// Runs the passes of this process, in a fork of it.
std::unique_ptr<Runner> createForkRunner(ContextFactory makeContext,
                                         std::string version,
                                         Importer *importer = nullptr);

/// Runs an opt-style tool. `command` is its name and its own arguments.
std::unique_ptr<Runner> createToolRunner(std::vector<std::string> command);

/// Splits a command line as a shell would, with no expansions, and checks that
/// its first word can be run. `role` names it in errors.
llvm::Expected<std::vector<std::string>> parseCommand(llvm::StringRef line,
                                                      llvm::StringRef role);

/// Prints IR so that it reads back the same.
std::string printIR(mlir::Operation *root, PrintOptions options);

} // namespace cg

#endif // CG_PIPELINES_RUNNER_H
