// The IR and the remaining steps are the whole state of a run, but for a
// transform library, which upstream keeps in the context.

#ifndef CG_PIPELINES_RESUME_H
#define CG_PIPELINES_RESUME_H

#include "cg/Pipelines/Pipeline.h"

namespace cg {

inline bool loadsTransformLibrary(const Step &step) {
  return step.name == "transform-preload-library";
}

/// The steps at indices [begin, end), for a run that starts there. If they may
/// apply a schedule, the earlier steps that load a library come first. Those do
/// not change the IR.
inline Pipeline sliceToResume(const Pipeline &pipeline, size_t begin,
                              size_t end) {
  Pipeline part = pipeline.slice(begin, end);
  if (llvm::any_of(part.steps, [](const Step &step) {
        return llvm::StringRef(step.getText()).contains("transform-");
      }))
    for (const Step &step :
         llvm::reverse(llvm::ArrayRef(pipeline.steps).take_front(begin)))
      if (loadsTransformLibrary(step))
        part.steps.insert(part.steps.begin(), step);
  return part;
}

} // namespace cg

#endif // CG_PIPELINES_RESUME_H
