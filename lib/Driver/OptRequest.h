// What the opt tool's command line asks for.

#ifndef CG_DRIVER_OPTREQUEST_H
#define CG_DRIVER_OPTREQUEST_H

#include "RunSetup.h"
#include "cg/Driver/OptMain.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

namespace cg {

struct OptRequest {
  /// Whether the steps are not ours to run, but those of a log or a command.
  bool isOfOtherRun() const { return log || !command.empty(); }

  /// Whether more is wanted of the run than its end, or another program runs
  /// it.
  bool needsTrace() const {
    return blame || !viewers.empty() || isOfOtherRun() ||
           flags.tool.getNumOccurrences() ||
           flags.baseline.getNumOccurrences() ||
           pipelineFlags.getSliceRequest().namesInnerStep();
  }

  /// Fails if it asks for what does not go together.
  llvm::Error check() const;

  const Tool &tool;
  const mlir::MlirOptMainConfig &config;
  const PipelineFlags &pipelineFlags;
  const RunFlags &flags;
  /// What --json writes.
  llvm::json::Object &json;
  std::string inputName, outputName, snapshotFile;
  bool listSteps = false;
  /// Whether the passes are to run in a child process, if the user has said.
  std::optional<bool> isolates = {};
  /// The symptom, under --blame.
  std::optional<std::string> blame = {};
  std::optional<std::string> log = {};
  /// The words after `--`, if there are several.
  std::vector<std::string> command = {};
  std::optional<std::string> baselineCommand = {};
  /// The words before, in a form that can be run again.
  std::vector<std::string> arguments = {};
  /// Null to print the IR.
  FinalAction *action = nullptr;
  /// Only those that are requested.
  std::vector<RunViewer *> viewers = {};
};

} // namespace cg

#endif // CG_DRIVER_OPTREQUEST_H
