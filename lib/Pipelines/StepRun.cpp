#include "cg/Pipelines/StepRun.h"

#include "PassAccess.h"
#include "cg/Pipelines/Place.h"
#include "cg/Support/Signals.h"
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

/// The function in `root` that holds an op at `location`, or null.
static Operation *findFunctionAt(Operation *root, Location location) {
  Operation *function = nullptr;
  if (isa<UnknownLoc>(location))
    return function;
  root->walk([&](Operation *op) {
    if (op->getLoc() != location)
      return WalkResult::advance();
    function = isa<FunctionOpInterface>(op)
                   ? op
                   : op->getParentOfType<FunctionOpInterface>();
    return function ? WalkResult::interrupt() : WalkResult::advance();
  });
  return function;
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
    if (!activity ||
        (failure && failure->step->number <= activity->step->number))
      return;
    failure = {*activity, hasSignalledFailure(*pass)
                              ? StepFailure::Kind::Error
                              : StepFailure::Kind::InvalidIR};
    if (!isa<FunctionOpInterface>(op))
      blameFunctionOfError(op);
  }

  void noteError(Location location) {
    std::scoped_lock lock(errorMutex);
    errorLocations.push_back(location);
  }

  /// Explains why the pass manager failed.
  StepFailure getFailure() const {
    if (failure)
      return *failure;
    if (!running.empty())
      return {*running.begin()->second, StepFailure::Kind::Crash};
    // After nested passes, their parent op is verified once more.
    if (!activities.empty())
      return {{activities.back().step, ""}, StepFailure::Kind::InvalidIR};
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

  void blameFunctionOfError(Operation *op) {
    std::scoped_lock lock(errorMutex);
    for (Location location : errorLocations) {
      if (Operation *function = findFunctionAt(op, location)) {
        failure->function = getSymbolPath(function);
        return;
      }
    }
  }

  function_ref<void(const StepActivity &)> onStart;
  DenseMap<const Pass *, const Step *> steps;
  DenseMap<const Pass *, const StepActivity *> running;
  DenseSet<Operation *> busyOps;
  /// Kept to the end, so that a signal handler never sees a dead one.
  std::deque<StepActivity> activities;
  std::optional<StepFailure> failure;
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
  return tracker.getFailure();
}
