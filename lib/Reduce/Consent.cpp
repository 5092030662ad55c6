// What a stranger's repro may not do unasked.

#include "Check.h"
#include "Support/Text.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;

std::optional<std::string> cg::findPathOption(StringRef pipelineText) {
  Pipeline pipeline =
      llvm::expectedToOptional(Pipeline::parseForeign(pipelineText))
          .value_or(Pipeline());
  for (const Step &step : pipeline.steps)
    for (StringRef option : step.options)
      for (StringRef mark :
           {"/", "toolkit=", "file=", "filename=", "path=", "paths=", "dir="})
        if (option.contains(mark) && !option.ends_with("="))
          return option.str();
  return std::nullopt;
}

static Error refusePaths(const std::optional<std::string> &text,
                         StringRef flag) {
  if (!text)
    return Error::success();
  if (Error error = Pipeline::parseForeign(*text).takeError())
    return error;
  if (std::optional<std::string> option = findPathOption(*text))
    return createStringError("the repro's pipeline names a path, in '" +
                             *option + "'; if you trust it, add " + flag + "=" +
                             shellQuote(*text));
  return Error::success();
}

Error cg::requireConsent(const Repro &repro, const Setup &setup,
                         bool isPipelineGiven, bool isBaselineGiven) {
  if (!repro.command.empty() && setup.command.empty())
    return createStringError(
        "the repro was made with a command, which is not run unasked; if you "
        "trust it, add -- " +
        repro.command);
  if (!repro.tool.empty() && !setup.isForeign())
    return createStringError(
        "the repro was made with another tool, which is not run unasked; if "
        "you trust it, add --tool=" +
        shellQuote(repro.tool));
  if (getSymptomTraits(repro.symptom).namesCommand && setup.symptom.empty())
    return createStringError(
        "the repro's symptom is a script, which is not run unasked; if you "
        "trust it, add --symptom=" +
        shellQuote(repro.symptom));
  return joinErrors(refusePaths(isPipelineGiven ? std::nullopt : repro.pipeline,
                                "--pass-pipeline"),
                    refusePaths(isBaselineGiven ? std::nullopt : repro.baseline,
                                "--baseline-pipeline"));
}
