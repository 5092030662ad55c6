// cg-opt's work on one piece of input.

#ifndef CG_DRIVER_OPTRUN_H
#define CG_DRIVER_OPTRUN_H

#include "PipelineFlags.h"
#include "cg/Driver/OptMain.h"
#include "cg/Pipelines/Input.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

namespace cg {

/// In place of an exit status: the command line is at fault, and so the other
/// pieces of the input need not be tried.
constexpr int usageFailure = -1;

/// What the command line asks for.
struct OptRequest {
  const Tool &tool;
  const mlir::MlirOptMainConfig &config;
  const PipelineFlags &pipelineFlags;
  /// What --json writes.
  llvm::json::Object &json;
  /// The command line, in a form that can be run again.
  std::vector<std::string> arguments;
  std::string inputName;
  /// Null to print the IR.
  FinalAction *action = nullptr;
  std::string snapshotFile;
  bool listSteps = false;
};

/// Prints the selected steps; `reproducer` may hold the pipeline.
int listSteps(const OptRequest &request, mlir::MLIRContext &context,
              const ReproducerInfo &reproducer, llvm::raw_ostream &os);

/// Reads the last buffer of `sources`, runs the steps and writes the result.
/// Returns the exit status.
int runOnBuffer(const OptRequest &request,
                const std::shared_ptr<llvm::SourceMgr> &sources,
                mlir::MLIRContext &context, llvm::raw_ostream &os);

} // namespace cg

#endif // CG_DRIVER_OPTRUN_H
