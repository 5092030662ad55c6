#include "Thread.h"

#include "Workgroup.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace cg::interp {

constexpr size_t maxCallDepth = 4096;
constexpr int64_t stepsBetweenChecks = 1 << 16;

void Thread::pass(ViewReg from, View &to) const {
  if (from.lastUse)
    to = std::move((*this)[from]);
  else
    to = (*this)[from];
}

bool Thread::readIndices(ArrayRef<Reg> regs, Indices &values) {
  values.resize_for_overwrite(regs.size());
  for (size_t i = 0; i < regs.size(); ++i) {
    Slot slot = scalar(regs[i]);
    if (!requireDefined(slot, "as an address or a size"))
      return false;
    values[i] = slot.bits;
  }
  return true;
}

Taint Thread::getTaint(FailureKind kind, const char *reason) {
  if (!pc->taint && machine.options.checks)
    pc->taint = machine.addOrigin({kind, {pc->op->getLoc(), reason}});
  return pc->taint;
}

Taint Thread::getUninitializedTaint() {
  return getTaint(FailureKind::Uninitialized,
                  "the value was left uninitialized here");
}

Taint Thread::getPoisonTaint(const char *reason) {
  return getTaint(FailureKind::Poison, reason);
}

bool Thread::failUndefined(Taint taint, const char *use) {
  if (taint == skippedTaint) {
    worker.outcome.needsSkipped = true;
    return fail(FailureKind::Unsupported,
                Twine("a value from outside the sample is used ") + use);
  }
  Origin origin = machine.getOrigin(taint);
  return fail(origin.kind, Twine("it is used ") + use, {origin.note});
}

bool Thread::fail(FailureKind kind, const Twine &detail,
                  std::vector<Note> notes) {
  std::string who = describe();
  std::string text = detail.str() + (who.empty() ? "" : ", in " + who);
  worker.outcome.failure = {kind, pc->op->getLoc(), std::move(text),
                            std::move(notes)};
  state = State::Failed;
  return false;
}

bool Thread::failOutOfMemory(const Twine &what) {
  return fail(FailureKind::MemoryBudget,
              what + " does not fit in the limit of " +
                  Twine(machine.memory.limit) + " bytes");
}

bool Thread::failOutOfSteps(const Twine &what) {
  return fail(FailureKind::StepBudget, what + " the limit of " +
                                           Twine(machine.options.maxSteps) +
                                           " steps");
}

static std::string formatCoordinates(const Dim3 &id) {
  return llvm::formatv("({0}, {1}, {2})", id[0], id[1], id[2]);
}

std::string Thread::describe() const {
  SmallVector<std::string> parts;
  for (const Indices *iteration : llvm::reverse(iterations))
    parts.push_back("iteration " + formatIndex(*iteration));
  if (workgroup) {
    Dim3 id = getCoordinates(linearId, workgroup->launch.workgroupSize);
    parts.push_back("thread " + formatCoordinates(id));
    if (!workgroup->isForked())
      parts.push_back("workgroup " + formatCoordinates(workgroup->id));
    else if (std::string outer = workgroup->parent.describe(); !outer.empty())
      parts.push_back(outer);
  }
  return llvm::join(parts, " of ");
}

bool Thread::checkSteps() {
  int64_t left = worker.getStepsLeft();
  if (left < 0)
    return failOutOfSteps("the program has not ended within");
  worker.nextCheck = worker.steps + std::min(left + 1, stepsBetweenChecks);
  if (worker.isCancelled && worker.isCancelled()) {
    state = State::Failed;
    return false;
  }
  return true;
}

bool Thread::expectSteps(int64_t steps) {
  if (steps < stepsBetweenChecks || steps <= worker.getStepsLeft())
    return true;
  return failOutOfSteps("'" + pc->op->getName().getStringRef() +
                        "' would pass");
}

bool Thread::pushFrame(const Function &function) {
  if (frames.size() == maxCallDepth)
    return fail(FailureKind::MemoryBudget,
                "calls are nested " + Twine(maxCallDepth) + " deep");
  Frame frame;
  frame.function = &function;
  frame.reservation =
      Reservation(machine.memory, function.slotCount * sizeof(Slot) +
                                      function.viewCount * sizeof(View));
  if (frame.reservation)
    frame.slots = ZeroedArray<Slot>(function.slotCount);
  if (!frame.slots.get())
    return failOutOfMemory("the state of the threads");
  frame.views.resize(function.viewCount);
  slots = frame.slots.get();
  views = frame.views.data();
  for (auto [number, slot] : function.constants)
    slots[number] = slot;
  frames.push_back(std::move(frame));
  return true;
}

void Thread::popFrame() {
  frames.pop_back();
  slots = frames.back().slots.get();
  views = frames.back().views.data();
}

Frame *Thread::getCallerFrame() {
  return frames.size() > 1 ? &frames[frames.size() - 2] : nullptr;
}

void Thread::resume() {
  for (const Instruction *next = pc; next; next = next->run(*this)) {
    pc = next;
    if (!spend(next->cost))
      return;
  }
}

bool Thread::runNested(Label body) {
  const Instruction *caller = std::exchange(pc, *body);
  ++nesting;
  resume();
  --nesting;
  pc = caller;
  return state != State::Failed;
}

bool Thread::canPause() const {
  return nesting == 0 && workgroup && workgroup->getThreadCount() > 1;
}

void copyValues(const Frame &from, ArrayRef<Place> sources, Frame &to,
                ArrayRef<Place> destinations) {
  for (auto [source, destination] : llvm::zip(sources, destinations)) {
    if (source.view)
      to.views[destination.view->number] = from.views[source.view->number];
    else
      std::copy_n(from.slots.get() + source.reg.first, source.reg.count,
                  to.slots.get() + destination.reg.first);
  }
}

void moveValues(Frame &from, ArrayRef<Place> sources, Frame &to,
                ArrayRef<Place> destinations) {
  copyValues(from, sources, to, destinations);
  for (const Place &source : sources)
    if (source.view && source.view->lastUse)
      from.views[source.view->number].buffer.reset();
}

} // namespace cg::interp
