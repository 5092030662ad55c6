// The flags that say which steps to run.

#ifndef CG_DRIVER_PIPELINEFLAGS_H
#define CG_DRIVER_PIPELINEFLAGS_H

#include "Pipelines/Slice.h"
#include "ToolFiles.h"
#include "cg/Driver/Tool.h"

namespace mlir {
class MlirOptMainConfig;
} // namespace mlir

namespace cg {

/// Construct before `registerStockFlags`; call `load` after the command line is
/// parsed.
class PipelineFlags {
public:
  PipelineFlags();

  /// Reads the pipeline's text, and takes --pass-pipeline and
  /// --dump-pass-pipeline out of upstream's hands.
  llvm::Error load();

  /// The text of --pass-pipeline or --pipeline-file.
  const std::optional<std::string> &getText() const { return text; }

  /// The flags of the command line, with the pipeline's text in place of a file
  /// that cannot be read again.
  std::vector<std::string>
  makeRepeatable(std::vector<std::string> arguments) const;
  SliceRequest getSliceRequest() const;

  /// Fills `manager` as mlir-opt would: the text wins over the pipeline of a
  /// reproducer, and passes given as flags are appended to the latter.
  llvm::Error build(mlir::PassManager &manager,
                    const mlir::MlirOptMainConfig &config,
                    const std::optional<std::string> &reproducerText) const;

private:
  llvm::cl::opt<std::string> file, startBefore, startAfter, stopBefore,
      stopAfter;
  llvm::cl::list<std::string> skip;
  std::optional<std::string> text;
};

/// Slices, and shows the user the notes on that.
llvm::Expected<Slice> sliceAndNote(const Tool &tool, const Pipeline &pipeline,
                                   const SliceRequest &request);

/// What --list-steps prints.
void printSteps(const Pipeline &pipeline, llvm::raw_ostream &os);

/// Warns of each step that its text does not describe in full.
void warnOfLossyText(const Tool &tool, const Pipeline &pipeline);

} // namespace cg

#endif // CG_DRIVER_PIPELINEFLAGS_H
