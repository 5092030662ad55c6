// Pipeline text, in upstream's syntax or as people paste it.

#ifndef CG_PIPELINES_PIPELINETEXT_H
#define CG_PIPELINES_PIPELINETEXT_H

#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Error.h"

namespace cg {

/// A pass with its options, or an anchor with what is nested in it.
struct PipelineElement {
  std::string name;
  std::string options;
  bool isAnchor = false;
  std::vector<PipelineElement> children;
};

/// Parses text to its root anchor. Beyond upstream's syntax this accepts a
/// leading `--pass-pipeline=`, quotes around the whole, `//` and `#` comments,
/// line breaks (with a backslash or not, with a comma or not) and passes
/// written as flags.
///
/// Text that is not one anchor gets a root with an empty name. So does one
/// anchor other than `builtin.module` or `any`, unless `anyOpMayBeRoot`.
llvm::Expected<PipelineElement> parsePipelineText(llvm::StringRef text,
                                                  bool anyOpMayBeRoot = false);

/// Builds the registered passes and pipelines that the text names. Where it has
/// no root, the root is `builtin.module` and passes nest themselves.
llvm::Expected<mlir::OpPassManager> parsePipeline(llvm::StringRef text,
                                                  bool anyOpMayBeRoot = false);

/// Splits what stands between a pass's braces into single options.
std::vector<std::string> splitPassOptions(llvm::StringRef options);

} // namespace cg

#endif // CG_PIPELINES_PIPELINETEXT_H
