// The value of --symptom or --blame. Nothing is judged, so nothing is run.

#include "Symptoms/Symptom.h"
#include "Target.h"

using namespace cg;
using namespace cg::fuzz;

static bool trySymptom(llvm::StringRef bytes) {
  llvm::Expected<std::unique_ptr<Symptom>> symptom = parseSymptom(bytes);
  if (!isAccepted(symptom))
    return false;
  require(symptom->get(), "accepted text gives a symptom");
  require(getSymptomTraits(bytes).namesCommand == bytes.starts_with("script"),
          "only a script runs a command");
  return true;
}

static const fuzz::Target symptomTarget(trySymptom);
