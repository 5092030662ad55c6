// Choosing the steps of a pipeline that are to run.

#ifndef CG_PIPELINES_SLICE_H
#define CG_PIPELINES_SLICE_H

#include "cg/Pipelines/Pipeline.h"

namespace cg {

/// Each step is named by its number, or by `PASS[,K]` with K counting from 0.
struct SliceRequest {
  std::optional<std::string> startBefore, startAfter, stopBefore, stopAfter;
  std::vector<std::string> skip;

  bool hasStart() const { return startBefore || startAfter; }
  bool hasStop() const { return stopBefore || stopAfter; }
  bool isWhole() const { return !hasStart() && !hasStop() && skip.empty(); }
};

struct Slice {
  /// The steps from the start to the stop, and those after the stop. Neither
  /// has the skipped ones.
  Pipeline selected, remaining;
  /// The indices of the start and the stop in the whole pipeline.
  size_t begin = 0, end = 0;
  /// For the user: which step an ambiguous name was taken to mean.
  std::vector<std::string> notes;
};

llvm::Expected<Slice> slicePipeline(const Pipeline &pipeline,
                                    const SliceRequest &request);

} // namespace cg

#endif // CG_PIPELINES_SLICE_H
