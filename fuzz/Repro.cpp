// A repro. What is read is written and read again as the same repro.

#include "Reduce/Repro.h"
#include "Target.h"

using namespace cg;
using namespace cg::fuzz;

static bool tryRepro(llvm::StringRef bytes) {
  llvm::Expected<Repro> repro = parseRepro(bytes);
  if (!isAccepted(repro))
    return false;
  llvm::Expected<Repro> again = parseRepro(printRepro(*repro, {}));
  require(isAccepted(again), "a written repro reads");
  require(again->pipeline == repro->pipeline &&
              again->symptom == repro->symptom && again->tool == repro->tool,
          "it reads as what was written");
  return true;
}

static const fuzz::Target reproTarget(tryRepro);
