#include "Check.h"

#include "Support/Signals.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Expected;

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

static bool reportIfSame(const Finding &finding, const Finding &recorded,
                         raw_ostream &report) {
  Finding portable = finding.getPortable();
  bool isRecorded = finding.symptom == recorded.symptom;
  // One build may name the functions that another does not.
  bool lacksNames = portable.frames.empty() || recorded.frames.empty();
  if (lacksNames)
    portable.frames = recorded.frames;
  if (isRecorded && !portable.isSameFailure(recorded))
    return false;
  report << "still shows: " << finding.describe() << "\n";
  if (isRecorded && lacksNames && !finding.frames.empty())
    report << "  the stacks could not be compared, for want of names\n";
  return true;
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
    TestCase test(setup.reader, repro.ir, pipeline, setup.getFirstRunOptions());
    std::optional<Finding> finding = (*symptom)->find(test);
    if (getInterrupt())
      return createStringError("interrupted");
    if (!finding && test.isUndecidable)
      return createStringError(test.remark);
    if (!finding && test.getOutcome().kind == Outcome::Kind::Passed &&
        (!test.doubt.empty() || !test.notJudged.empty()))
      return createStringError("cannot tell whether it shows: " +
                               describeAbsence(test, setup));
    if (finding && reportIfSame(*finding, repro.finding, report))
      return true;
    absence = finding ? "there is another failure, " + finding->describe()
                      : describeAbsence(test, setup);
    // The file is as it was written, so what is broken or other is the tool.
    if (!finding && !pipeline.steps.empty() &&
        test.getOutcome().kind == Outcome::Kind::NotRun &&
        repro.computeDigest() == repro.digest)
      return createStringError(absence);
  }
  report << "does not show: " << absence << "\n";
  reportDifferences(repro, setup, report);
  return false;
}
