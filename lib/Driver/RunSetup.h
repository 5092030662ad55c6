// What the opt tool and the reducer both need in order to judge symptoms: who
// runs the steps, which ones, and under what conditions.

#ifndef CG_DRIVER_RUNSETUP_H
#define CG_DRIVER_RUNSETUP_H

#include "PipelineFlags.h"
#include "Reduce/Repro.h"

namespace cg {

/// Declares these, the data flags and the interpreter's.
struct RunFlags {
  RunFlags();

  std::optional<double> getTimeout() const { return getIfGiven(timeout); }
  llvm::Error check() const;

  llvm::cl::opt<std::string> tool, baseline, device, dataSet, json;
  llvm::cl::opt<double> timeout;
};

/// The symptoms, for --help.
llvm::StringRef getSymptomHelp();

class RunSetup {
public:
  /// `optName` is the project's opt tool. With `allowsAnyOp`, it is for someone
  /// else to say which ops exist.
  static llvm::Expected<RunSetup> create(const Tool &tool,
                                         llvm::StringRef optName,
                                         const mlir::MlirOptMainConfig &config,
                                         const PipelineFlags &pipelineFlags,
                                         const RunFlags &flags,
                                         bool allowsAnyOp);

  /// Whether the command line has the text of a pipeline.
  bool hasPipelineText() const {
    return pipelineFlags->getText() || toolPipeline;
  }

  struct Selection {
    Slice slice;
    Conditions conditions;
  };
  /// What the command line leaves open is taken from `repro`.
  llvm::Expected<Selection> select(const Repro &repro) const;

  /// As whoever runs the steps takes it.
  llvm::Expected<Pipeline> parse(llvm::StringRef text) const;

  ContextFactory makeContext;
  /// The command of the tool that runs the steps; empty if this process does.
  std::string toolCommand;
  /// They differ in that `reader` has the importer, if there is one.
  std::shared_ptr<Runner> runner, reader;

private:
  llvm::Expected<Pipeline> buildPipeline(const Repro &repro) const;
  llvm::Expected<Pipeline> buildBaseline(const Pipeline &whole,
                                         const Slice &slice) const;

  const Tool *tool = nullptr;
  const mlir::MlirOptMainConfig *config = nullptr;
  const PipelineFlags *pipelineFlags = nullptr;
  const RunFlags *flags = nullptr;
  /// The pipeline that stood in the command of --tool.
  std::optional<std::string> toolPipeline;
};

/// The text of a symptom with its command, if it names one, anchored.
llvm::Expected<std::string> anchorSymptom(llvm::StringRef symptom);

} // namespace cg

#endif // CG_DRIVER_RUNSETUP_H
