#include "cg/Reduce/Check.h"

#include "cg/Support/Signals.h"
#include "cg/Support/Text.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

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

static void reportDifferences(const Repro &repro, const Setup &setup,
                              raw_ostream &report) {
  if (repro.symptom.empty())
    return;
  report << "  recorded: " << repro.finding.describe() << "\n";
  if (std::string version = setup.runner.getVersion(); version != repro.version)
    report << "  the version differs: it was " << repro.version << ", and is "
           << version << "\n";
  if (repro.computeDigest() != repro.digest)
    report << "  the IR or the pipeline has been edited\n";
}

Expected<bool> cg::checkRepro(const Repro &repro, const Pipeline &pipeline,
                              Setup setup, raw_ostream &report) {
  if (setup.symptom.empty())
    setup.symptom = repro.symptom;
  if (!setup.timeoutSeconds)
    setup.timeoutSeconds = repro.timeoutSeconds;
  Expected<std::unique_ptr<Symptom>> symptom =
      parseSymptom(setup.symptom, setup.conditions);
  if (!symptom)
    return symptom.takeError();

  // One miss of a flaky failure would be a wrong answer, and not just a lost
  // gain.
  unsigned runs =
      setup.repeats.value_or(repro.repeats > 1 ? 4 * repro.repeats : 1);
  std::string absence;
  for (unsigned run = 0; run < runs; ++run) {
    Trial trial(setup.reader, repro.ir, pipeline, setup.getFirstRunOptions());
    std::optional<Finding> finding = (*symptom)->find(trial);
    if (getInterrupt())
      return createStringError("interrupted");
    if (!finding && trial.isUndecidable)
      return createStringError(trial.remark);
    bool isRecorded = finding && finding->symptom == repro.finding.symptom;
    if (finding &&
        (!isRecorded || finding->getPortable().isSameFailure(repro.finding))) {
      report << "still shows: " << finding->describe() << "\n";
      return true;
    }
    absence = finding ? "there is another failure, " + finding->describe()
                      : describeAbsence(trial, setup);
  }
  report << "does not show: " << absence << "\n";
  reportDifferences(repro, setup, report);
  return false;
}
