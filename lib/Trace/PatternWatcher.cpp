#include "PatternWatcher.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace cg;

void PatternWatcher::startStep(ArrayRef<unsigned> number) {
  isWatching = !options.watchesRewritesIn || options.watchesRewritesIn(number);
  progress.pattern = "";
  hasFailed = false;
}

void PatternWatcher::operator()(function_ref<void()> transform,
                                const tracing::Action &action) {
  StringRef tag = action.getTag();
  if (tag == ApplyPatternAction::tag)
    return tryPattern(transform, action);
  llvm::SaveAndRestore saved(isInConversion,
                             isInConversion || tag == "apply-conversion");
  transform();
}

/// A pattern changes its op, what is in and around that, and its neighbours in
/// the data flow. To verify after all patterns would take quadratic time.
bool PatternWatcher::isNearWatchedOp(Operation *op) {
  auto isWatched = [&](Operation *other) {
    if (!other)
      return false;
    auto [entry, isNew] = isWatchedLocation.try_emplace(other->getLoc());
    if (isNew)
      entry->second = formatLocation(other->getLoc()) == options.verifyAt;
    return entry->second;
  };
  if (op->walk([&](Operation *inner) {
          return isWatched(inner) ? WalkResult::interrupt()
                                  : WalkResult::advance();
        }).wasInterrupted())
    return true;
  for (Operation *outer = op; outer; outer = outer->getParentOp())
    if (isWatched(outer))
      return true;
  return llvm::any_of(op->getUsers(), isWatched) ||
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return isWatched(operand.getDefiningOp());
         });
}

bool PatternWatcher::isWatchedOpInvalid(Operation *scope) const {
  bool isInvalid = false;
  ScopedDiagnosticHandler collector(
      scope->getContext(), [&](Diagnostic &diagnostic) {
        isInvalid |=
            formatLocation(diagnostic.getLocation()) == options.verifyAt;
      });
  return failed(verify(scope)) && isInvalid;
}

void PatternWatcher::tryPattern(function_ref<void()> transform,
                                const tracing::Action &action) {
  if (!isWatching)
    return transform();
  bool isGreedy = !isInConversion && !isInPattern;
  if (isGreedy && options.rewriteLimit &&
      greedyCount++ >= *options.rewriteLimit)
    return;
  auto *op = cast<Operation *>(action.getContextIRUnits().front());
  SmallString<256> printed;
  llvm::raw_svector_ostream os(printed);
  action.print(os);
  StringRef pattern = printed.str().split("pattern: ").second;
  if (pattern.empty())
    pattern = "(unnamed)";
  StringRef name = op->getName().getStringRef();
  std::string location = formatLocation(op->getLoc());
  if (options.listRewrites && (isGreedy || isInConversion))
    onListed({pattern.str(), {"", name.str(), location}, isGreedy});
  if (!hasFailed) {
    progress.pattern = pattern;
    progress.op = name;
    progress.location = location;
    progress.isWithinRewrite = true;
  }
  // The pattern may erase its op, but not the function around that.
  Operation *scope =
      isGreedy && !hasMissed && !options.verifyAt.empty() && isNearWatchedOp(op)
          ? op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>()
          : nullptr;
  // Then it was not a pattern near the op that broke it.
  if (scope && isWatchedOpInvalid(scope)) {
    hasMissed = true;
    scope = nullptr;
  }
  llvm::SaveAndRestore saved(isInPattern, true);
  transform();
  if (scope && isWatchedOpInvalid(scope))
    onInvalid();
  if (!hasFailed)
    progress.isWithinRewrite = saved.get();
}
