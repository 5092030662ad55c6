// The name of a step on one line, and then the text of a pipeline. The steps
// that it flattens to are printed and read again as the same steps.

#include "Pipelines/Slice.h"
#include "Target.h"
#include "mlir/Transforms/Passes.h"

using namespace cg;
using namespace cg::fuzz;
using namespace llvm;

static void checkSlices(const Pipeline &pipeline, StringRef step) {
  SliceRequest request;
  request.stopAfter = step;
  Expected<Slice> slice = slicePipeline(pipeline, request);
  if (isAccepted(slice))
    require(slice->selected.steps.size() + slice->remaining.steps.size() ==
                pipeline.steps.size(),
            "a stop loses no step");
  request.startBefore = "1";
  request.skip = {step.str()};
  isAccepted(slicePipeline(pipeline, request).takeError());
}

static bool tryPipeline(StringRef bytes) {
  [[maybe_unused]] static const bool isRegistered =
      (mlir::registerTransformsPasses(), true);
  auto [step, text] = bytes.split('\n');
  if (Expected<Pipeline> own = Pipeline::parse(text); isAccepted(own))
    checkSlices(*own, step);
  Expected<Pipeline> foreign = Pipeline::parseForeign(text);
  if (!isAccepted(foreign))
    return false;
  checkSlices(*foreign, step);
  // Options in flag form, and comments within names, need not survive.
  if (text.find_first_of("=#/\\\"'`") == StringRef::npos) {
    Expected<Pipeline> again = Pipeline::parseForeign(foreign->getText());
    require(isAccepted(again) && again->steps.size() == foreign->steps.size(),
            "printed steps read as the same steps");
  }
  return true;
}

static const fuzz::Target pipelineTarget(tryPipeline);
