// How one pipeline differs from another, as edits that can be made one by one.

#ifndef CG_PIPELINES_DIFFERENCE_H
#define CG_PIPELINES_DIFFERENCE_H

#include "cg/Pipelines/Pipeline.h"

namespace cg {

class PipelineDifference {
public:
  /// With both steps, it moves a step or changes its options.
  struct Edit {
    /// Indices into the baseline and into the pipeline.
    std::optional<size_t> removed, added;
    /// The index of the pipeline's first step that the edit bears on.
    size_t position = 0;
  };

  PipelineDifference(Pipeline baseline, Pipeline pipeline);

  /// In the order of their positions.
  llvm::ArrayRef<Edit> getEdits() const { return edits; }

  /// The baseline with the edits that have these indices.
  Pipeline apply(llvm::ArrayRef<size_t> chosen) const;

  /// Such as `step 3 (cse,0) is added`.
  std::string describe(const Edit &edit) const;

  /// The indices of the steps that both have, in order.
  llvm::ArrayRef<std::pair<size_t, size_t>> getCommonSteps() const {
    return common;
  }

  /// The part of the baseline that lies beside the pipeline's steps at the
  /// indices [begin, end).
  Pipeline sliceBaseline(size_t begin, size_t end) const;

private:
  void mergeEdits(llvm::function_ref<bool(const Edit &, const Edit &)> isPair);

  Pipeline baseline, pipeline;
  std::vector<std::pair<size_t, size_t>> common;
  /// The steps of both in one order; a common step has both indices.
  std::vector<Edit> alignment;
  std::vector<Edit> edits;
};

} // namespace cg

#endif // CG_PIPELINES_DIFFERENCE_H
