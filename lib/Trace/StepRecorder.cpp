#include "StepRecorder.h"

#include "mlir/IR/Verifier.h"

#include <chrono>

using namespace mlir;
using namespace cg;

double cg::getWallSeconds() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

bool cg::isValidSilently(Operation *op) {
  ScopedDiagnosticHandler silence(op->getContext(), [](Diagnostic &) {});
  return succeeded(verify(op));
}

void StepRecorder::noteOwnWork(Operation *next) {
  auto pause = pauseClock();
  size_t before = changes.work;
  for (Operation *unit : changes.update(running.back())) {
    isPatched = true;
    writer.addOwnWork({changes.getPath(unit), write(unit)},
                      changes.getPath(running.back()));
  }
  if (next != running.back())
    spend(changes.work - before);
}

void StepRecorder::spend(size_t work) {
  constexpr size_t maxWork = 20'000'000;
  spent += work;
  if (spent > maxWork && !std::exchange(isGivenUp, true))
    writer.giveUpInnerSteps();
}

std::vector<unsigned> StepRecorder::beginInner(StringRef key, StringRef path,
                                               function_ref<Step()> describe) {
  std::vector<unsigned> number = writer.beginInner(key, path, describe);
  number.insert(number.begin(), stepNumber);
  patterns.startStep(number);
  onBegin(number);
  return number;
}
