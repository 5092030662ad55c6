// A command of iree-compile, run on other inputs than its own.

#ifndef CG_FOREIGN_IREE_COMPILE_COMPILERUNNER_H
#define CG_FOREIGN_IREE_COMPILE_COMPILERUNNER_H

#include "CommandLine.h"
#include "Trace/Runner.h"

namespace cg::iree {

/// The whole command is one step, which is named after the pass that is to
/// fail. A failure in another pass refuses the input. Any other pipeline is run
/// by iree-opt.
class CompileRunner final : public Runner {
public:
  /// `standIn` is for a command whose own input need not be there.
  static llvm::Expected<std::shared_ptr<CompileRunner>>
  create(const Words &command, const std::string &standIn,
         std::shared_ptr<IRReader> reader);
  CompileRunner(CommandLine line, std::shared_ptr<ScratchFolder> folder,
                std::shared_ptr<IRReader> reader);

  static Pipeline getPipeline(llvm::StringRef failingPass);

  /// Runs the command on `ir` to find that pass. Later runs then end with the
  /// lowering, if it comes no later.
  llvm::Expected<Pipeline> findPipeline(llvm::StringRef ir,
                                        const Limits &limits);

  /// The command with `%s` for its input, less the flags without which `shows`
  /// still holds of this runner.
  Words dropFlags(llvm::function_ref<bool(const Runner &)> shows) const;

  Outcome run(llvm::StringRef ir, const Pipeline &pipeline,
              const RunOptions &options) const override;
  /// It has no IR.
  Trace trace(llvm::StringRef ir, const Pipeline &pipeline,
              const RunOptions &options) const override;
  std::string getVersion() const override;

  CommandLine line;

private:
  struct Ending {
    Outcome outcome;
    /// Empty unless a pass has failed.
    std::string pass = {};
    bool isAfterLowering = false;
  };
  Ending compile(llvm::StringRef ir, const Limits &limits) const;

  std::shared_ptr<ScratchFolder> folder;
  std::shared_ptr<IRReader> reader;
  std::shared_ptr<Runner> tool;
  bool endsWithLowering = false;
};

} // namespace cg::iree

#endif // CG_FOREIGN_IREE_COMPILE_COMPILERUNNER_H
