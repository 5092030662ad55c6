#include "StepRun.h"

#include "Pipelines/PassAccess.h"
#include "Support/Signals.h"
#include "cg/Trace/OpSite.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/PassInstrumentation.h"

#include <atomic>
#include <deque>
#include <mutex>

using namespace mlir;
using namespace cg;

static thread_local const StepActivity *threadActivity = nullptr;
/// For the threads that a pass starts by itself.
static std::atomic<const StepActivity *> latestActivity = nullptr;

const StepActivity *cg::getCurrentActivity() {
  const StepActivity *latest = latestActivity;
  return latest && threadActivity ? threadActivity : latest;
}

/// The only function defined in `op`, or else `op`.
static Operation *narrowToFunction(Operation *op) {
  Operation *found = nullptr;
  WalkResult result =
      op->walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
        if (!function.isExternal() && std::exchange(found, function))
          return WalkResult::interrupt();
        return WalkResult::skip();
      });
  return found && !result.wasInterrupted() ? found : op;
}

static bool holdsLocation(Operation *op, Location location) {
  auto isThere = [&](Operation *nested) {
    return nested->getLoc() == location ? WalkResult::interrupt()
                                        : WalkResult::advance();
  };
  return !isa<UnknownLoc>(location) && op->walk(isThere).wasInterrupted();
}

/// The last function in `root` that holds an op at `location`, or null. A
/// function that was outlined follows the one that shares its locations.
static Operation *findFunctionAt(Operation *root, Location location) {
  Operation *found = nullptr;
  root->walk([&](FunctionOpInterface function) {
    if (holdsLocation(function, location))
      found = function;
  });
  return found;
}

static void zeroSerializationTimes(Operation *root) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](DictionaryAttr dictionary) -> Attribute {
    NamedAttrList entries(dictionary);
    for (StringRef key : {"LLVMIRToISATimeInMs", "ISAToBinaryTimeInMs"})
      if (auto time = dictionary.getAs<IntegerAttr>(key))
        entries.set(key, IntegerAttr::get(time.getType(), 0));
    return entries.getDictionary(dictionary.getContext());
  });
  root->walk([&](Operation *op) {
    if (op->getName().getStringRef() == "gpu.binary")
      replacer.replaceElementsIn(op);
  });
}

namespace {
/// The pass manager serializes the calls of its instrumentations.
class StepTracker final : public PassInstrumentation {
public:
  StepTracker(const Pipeline &pipeline, PassManager &manager,
              function_ref<void(const StepActivity &)> onStart)
      : onStart(onStart) {
    for (auto [step, pass] :
         llvm::zip_equal(pipeline.steps, getStepPasses(manager)))
      steps[pass] = &step;
  }

  void runBeforePass(Pass *pass, Operation *op) override {
    installSignalStack();
    const Step *step = findStep(pass, op);
    if (!step)
      return;
    busyOps.insert(op);
    activities.push_back({step, getSymbolPath(narrowToFunction(op))});
    latestActivity = threadActivity = running[pass] = &activities.back();
    if (onStart)
      onStart(activities.back());
  }

  void runAfterPass(Pass *pass, Operation *op) override {
    if (takeActivity(pass, op) && pass->getArgument() == "gpu-module-to-binary")
      zeroSerializationTimes(op);
  }

  void runAfterPassFailed(Pass *pass, Operation *op) override {
    const StepActivity *activity = takeActivity(pass, op);
    if (!activity) {
      if (!getNestedManager(*pass) && !hasSignalledFailure(*pass))
        for (; op; op = op->getParentOp())
          brokenWithin.insert(op);
      return;
    }
    StepFailure failure = {*activity, hasSignalledFailure(*pass) &&
                                              !brokenWithin.contains(op)
                                          ? Outcome::Kind::Error
                                          : Outcome::Kind::InvalidIR};
    if (!isa<FunctionOpInterface>(op))
      blameFunctionOfError(failure, op);
    failures.emplace_back(std::move(failure), op);
  }

  void noteError(Location location) {
    std::scoped_lock lock(errorMutex);
    errorLocations.push_back(location);
  }

  /// Explains why the pass manager failed.
  StepFailure getFailure(Operation *root) {
    if (!failures.empty())
      return mergeFailures(root);
    if (!running.empty())
      return {*running.begin()->second, Outcome::Kind::Crash};
    // After nested passes, their parent op is verified once more.
    if (!activities.empty())
      return {{activities.back().step, ""}, Outcome::Kind::InvalidIR};
    return {};
  }

private:
  /// Threads run copies of the passes, one more for each level of nesting. Null
  /// for the passes that a step runs by itself, whose originals may be gone.
  const Step *findStep(const Pass *pass, Operation *op) const {
    for (; op; op = op->getParentOp())
      if (busyOps.contains(op))
        return nullptr;
    while (pass && !steps.contains(pass))
      pass = pass->getThreadingSibling();
    return steps.lookup(pass);
  }

  const StepActivity *takeActivity(Pass *pass, Operation *op) {
    const StepActivity *activity = running.lookup(pass);
    if (running.erase(pass)) {
      busyOps.erase(op);
      threadActivity = nullptr;
    }
    return activity;
  }

  /// The first failure, in an order that does not depend on the threads.
  StepFailure mergeFailures(Operation *root) {
    DenseMap<Operation *, size_t> positions;
    root->walk(
        [&](Operation *op) { positions.try_emplace(op, positions.size()); });
    llvm::sort(failures, [&](const auto &a, const auto &b) {
      return std::pair(a.first.step->number, positions.lookup(a.second)) <
             std::pair(b.first.step->number, positions.lookup(b.second));
    });
    StepFailure first = failures.front().first;
    for (auto &[failure, op] : failures)
      if (op->getParentOp() == root)
        first.symbols.emplace_back(failure.step, op);
    if (failures.front().second == root && root->getNumRegions() == 1)
      for (Operation &op : root->getRegion(0).getOps())
        if (llvm::any_of(errorLocations, [&](Location location) {
              return holdsLocation(&op, location);
            }))
          first.symbols.emplace_back(first.step, &op);
    return first;
  }

  void blameFunctionOfError(StepFailure &failure, Operation *op) {
    std::scoped_lock lock(errorMutex);
    for (Location location : errorLocations) {
      if (Operation *function = findFunctionAt(op, location)) {
        failure.function = getSymbolPath(function);
        return;
      }
    }
  }

  function_ref<void(const StepActivity &)> onStart;
  DenseMap<const Pass *, const Step *> steps;
  DenseMap<const Pass *, const StepActivity *> running;
  DenseSet<Operation *> busyOps;
  /// The ops in which a pass that a step ran has left invalid IR.
  DenseSet<Operation *> brokenWithin;
  /// Kept to the end, so that a signal handler never sees a dead one.
  std::deque<StepActivity> activities;
  /// With the op that the step ran on.
  std::vector<std::pair<StepFailure, Operation *>> failures;
  std::mutex errorMutex;
  std::vector<Location> errorLocations;
};
} // namespace

std::optional<StepFailure>
cg::runSteps(const Pipeline &pipeline, PassManager &manager, Operation *root,
             function_ref<void(const StepActivity &)> onStart) {
  auto owner = std::make_unique<StepTracker>(pipeline, manager, onStart);
  StepTracker &tracker = *owner;
  manager.addInstrumentation(std::move(owner));
  ScopedDiagnosticHandler observer(
      root->getContext(), [&](Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
          tracker.noteError(diagnostic.getLocation());
        return failure();
      });
  LogicalResult result = manager.run(root);
  latestActivity = threadActivity = nullptr;
  if (succeeded(result))
    return std::nullopt;
  return tracker.getFailure(root);
}
