#include "ScheduleRecorder.h"

#include "InnerKinds.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace cg;
using transform::TransformOpInterface;
namespace json = llvm::json;

ScheduleRecorder::ScheduleRecorder(StepRecorder &steps)
    : steps(steps),
      hook(&TransformOpInterface::Concept::apply,
           [this](Apply original, Operation *op, transform::TransformRewriter &,
                  Results &results, State &state) {
             return apply(original, op, results, state);
           }) {
  if (auto given = expectedToOptional(json::parse(steps.options.handles));
      given && given->getAsObject())
    givenHandles = std::move(*given->getAsObject());
}

void ScheduleRecorder::attach() {
  MLIRContext &context = steps.run.context;
  if (!context.getLoadedDialect<transform::TransformDialect>())
    return;
  ArrayRef<RegisteredOperationName> names = context.getRegisteredOperations();
  if (std::exchange(registeredOps, names.size()) != names.size())
    for (RegisteredOperationName name : names)
      hook.attach(name.getInterface<TransformOpInterface>());
}

/// Whether `outer` applies `op` only to see if it fits. It does that to each op
/// of the IR, and goes on where it does not.
static bool isTriedAsMatcher(Operation *outer, Operation *op) {
  if (auto dispatch = dyn_cast<transform::ForeachMatchOp>(outer))
    return llvm::any_of(dispatch.getMatchers().getAsRange<SymbolRefAttr>(),
                        [&](SymbolRefAttr matcher) {
                          return matcher.getLeafReference() ==
                                 op->getParentOp()->getAttr(
                                     SymbolTable::getSymbolAttrName());
                        });
  return isa<transform::CollectMatchingOp>(outer) ||
         outer->getName().getStringRef().contains(".match.");
}

DiagnosedSilenceableFailure ScheduleRecorder::apply(Apply original,
                                                    Operation *op,
                                                    Results &results,
                                                    State &state) {
  if (!steps.isFollowing() || isMatching)
    return original();
  if (frames.empty() || frames.back().depth != steps.running.size())
    return applyEntry(original, op, state);
  if (!isTriedAsMatcher(frames.back().op, op))
    return applyStep(original, op, results, state);
  llvm::SaveAndRestore matching(isMatching, true);
  return original();
}

/// The sequence with which a pass starts is no step of its own.
DiagnosedSilenceableFailure
ScheduleRecorder::applyEntry(Apply original, Operation *op, State &state) {
  ScopedDiagnosticHandler observer(op->getContext(), [&](Diagnostic &said) {
    if (said.getSeverity() == DiagnosticSeverity::Error)
      lastError = said.getLocation();
    return failure();
  });
  llvm::SaveAndRestore<std::vector<size_t>> outer(breaker, {});
  steps.noteOwnWork(state.getTopLevel());
  Result result = applyInFrame(original, op, state);
  if (!breaker.empty() && result.succeeded() && !steps.isGivenUp) {
    steps.writer.markFailed(breaker,
                            steps.changes.getPath(steps.running.back()));
    steps.isBroken = true;
  }
  return result;
}

DiagnosedSilenceableFailure
ScheduleRecorder::applyInFrame(Apply original, Operation *op, State &state) {
  frames.push_back({op, &state, steps.running.size()});
  llvm::scope_exit leave([&] { frames.pop_back(); });
  lastError.reset();
  Result result = original();
  if (result.succeeded() || frames.back().hasLatestFailed || steps.isGivenUp)
    return result;
  if (result.isDefiniteFailure()) {
    if (lastError)
      blameError(*lastError, /*isDefinite=*/true);
    return result;
  }
  SmallVector<Diagnostic> errors;
  result.takeDiagnostics(errors);
  blameError(errors.front().getLocation(), /*isDefinite=*/false);
  return Result::silenceableFailure(std::move(errors));
}

/// The interpreter checks the operands of an op before it applies that, and the
/// results after. Its error names the op.
void ScheduleRecorder::blameError(Location location, bool isDefinite) {
  Frame &frame = frames.back();
  if (isa<UnknownLoc>(location) || location == frame.op->getLoc())
    return;
  if (frame.latest && frame.latest->getLoc() == location)
    return steps.writer.markFailed(frame.latestPosition,
                                   steps.changes.getPath(steps.running.back()));
  Operation *schedule = SymbolTable::getNearestSymbolTable(frame.op);
  if (!isDefinite || !schedule)
    return;
  schedule->walk([&](TransformOpInterface refused) {
    if (refused.getLoc() != location)
      return WalkResult::advance();
    begin(refused);
    steps.writer.end(std::nullopt, /*seconds=*/0, /*hasFailed=*/true);
    return WalkResult::interrupt();
  });
}

std::vector<unsigned> ScheduleRecorder::begin(Operation *op) {
  Frame &outer = frames.back();
  outer.latest = op;
  Step step{.name = op->getName().getStringRef().str()};
  if (std::string place = formatLocation(op->getLoc()); !place.empty())
    step.options.push_back(scheduleOpOption.str() + place);
  std::vector<unsigned> number = steps.beginInner(
      step.getText(), steps.changes.getPath(steps.running.back()),
      [&] { return step; });
  outer.latestPosition = steps.writer.getPosition();
  outer.numbers[op] =
      llvm::formatv("{0:$[.]}", llvm::make_range(number.begin(), number.end()));
  return number;
}

DiagnosedSilenceableFailure ScheduleRecorder::applyStep(Apply original,
                                                        Operation *op,
                                                        Results &results,
                                                        State &state) {
  bool isSkipped = steps.isSkipped(begin(op));
  std::string number = frames.back().numbers[op];
  double start = steps.getSeconds();
  steps.running.push_back(steps.running.back());
  Result result = isSkipped || givenHandles.get(number)
                      ? bypass(op, number, results, state)
                      : applyInFrame(original, op, state);
  steps.running.pop_back();
  frames.back().hasLatestFailed = !result.succeeded();
  end(op, steps.getSeconds() - start, !result.succeeded());
  return result;
}

/// Nothing verifies between the ops of a schedule, so one may mend what another
/// has broken. The states between are not kept.
void ScheduleRecorder::end(Operation *op, double seconds, bool hasFailed) {
  auto pause = steps.pauseClock();
  Operation *scope = steps.running.back();
  size_t before = steps.changes.work;
  SmallVector<Operation *> changed = steps.changes.update(scope);
  Operation *unit =
      changed.size() == 1 && breaker.empty() ? changed.front() : scope;
  std::string ir;
  if (!changed.empty() && isValidSilently(unit)) {
    ir = steps.write(unit);
    breaker.clear();
  } else if (!changed.empty() && breaker.empty()) {
    breaker = steps.writer.getPosition();
  }
  steps.isPatched |= !changed.empty();
  steps.writer.end(changed.empty()
                       ? std::nullopt
                       : std::optional(Patch{steps.changes.getPath(unit), ir}),
                   seconds, hasFailed);
  // Only a loop applies an op again. To write a byte costs about as much as to
  // look at an op.
  if (!applied.insert(op).second)
    steps.spend(steps.changes.work - before + ir.size());
  // A schedule cannot loop forever, and recording it must not pass for a hang.
  constexpr double maxOverhead = 0.25;
  if (double overhead = getWallSeconds() - steps.getSeconds();
      overhead > overheadAtLap + maxOverhead) {
    overheadAtLap = overhead;
    steps.run.startLap();
  }
}

/// Unless its results are given, an op that is left out passes on the handle
/// that it would have consumed, and its other results are empty.
DiagnosedSilenceableFailure ScheduleRecorder::bypass(Operation *op,
                                                     StringRef number,
                                                     Results &results,
                                                     State &state) {
  auto skipped = cast<TransformOpInterface>(op);
  if (const json::Array *given = givenHandles.getArray(number)) {
    PayloadIndex index(steps.running.front());
    for (auto [handle, description] : llvm::zip(op->getResults(), *given)) {
      auto payload = index.resolve(handle, description);
      if (failed(payload))
        return Result::definiteFailure();
      results.setMappedValues(handle, *payload);
    }
  } else if (op->getNumOperands() && op->getNumResults()) {
    Value target = op->getOperand(0);
    OpResult first = op->getOpResult(0);
    if (isa<transform::TransformHandleTypeInterface>(target.getType()) &&
        transform::isHandleConsumed(target, skipped) &&
        (first.getType() == target.getType() ||
         isa<transform::AnyOpType>(first.getType())))
      results.set(first, state.getPayloadOps(target));
  }
  results.setRemainingToEmpty(skipped);
  return Result::success();
}

json::Object ScheduleRecorder::listHandles() const {
  json::Object handles;
  PayloadIndex index(steps.running.front());
  for (const Frame &frame : frames)
    for (const auto &[op, number] : frame.numbers) {
      Block *block = frame.latest->getBlock();
      if (op->getBlock() != block || !op->isBeforeInBlock(frame.latest))
        continue;
      auto isToCome = [&](Operation *user) {
        return !block->findAncestorOpInBlock(*user)->isBeforeInBlock(
            frame.latest);
      };
      if (llvm::none_of(op->getUsers(), isToCome))
        continue;
      json::Array results;
      for (Value handle : op->getResults())
        results.push_back(llvm::any_of(handle.getUsers(), isToCome)
                              ? index.describe(handle, *frame.state)
                              : json::Array());
      handles[number] = std::move(results);
    }
  return handles;
}
