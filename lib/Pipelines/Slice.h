// Choosing the steps of a pipeline that are to run.

#ifndef CG_PIPELINES_SLICE_H
#define CG_PIPELINES_SLICE_H

#include "cg/Pipelines/Pipeline.h"

namespace cg {

/// Each step is named by its number, such as 2 or 2.5, or by `PASS[,K]` with K
/// counting from 0.
struct SliceRequest {
  std::optional<std::string> startBefore, startAfter, stopBefore, stopAfter;
  std::vector<std::string> skip;

  bool hasStart() const { return startBefore || startAfter; }
  bool hasStop() const { return stopBefore || stopAfter; }
  bool isWhole() const { return !hasStart() && !hasStop() && skip.empty(); }
  bool namesInnerStep() const;
};

/// Beside a pass that a step runs itself: 2 and 5, for step 2.5.
struct InnerCut {
  std::vector<unsigned> number;
  bool isAfter = false;
};

struct Slice {
  /// The steps from the start to the stop, and those after the stop. Neither
  /// has the skipped ones.
  Pipeline selected, remaining;
  /// The indices of the start and the stop in the whole pipeline.
  size_t begin = 0, end = 0;
  /// Whoever runs the steps has to see to these. `selected` has the steps that
  /// they are in.
  std::optional<InnerCut> innerStart, innerStop;
  std::vector<std::vector<unsigned>> innerSkips;
  /// For the user: which step an ambiguous name was taken to mean.
  std::vector<std::string> notes;
};

llvm::Expected<Slice> slicePipeline(const Pipeline &pipeline,
                                    const SliceRequest &request);

} // namespace cg

#endif // CG_PIPELINES_SLICE_H
