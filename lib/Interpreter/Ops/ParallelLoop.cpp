#include "ParallelLoop.h"

#include "Control.h"
#include "Dialect/CgDialect.h"
#include "Views.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace cg::interp {

bool mayReach(Operation *scope, function_ref<bool(Operation *)> matches) {
  SetVector<Operation *> scopes;
  scopes.insert(scope);
  auto visit = [&](Operation *op) {
    if (auto call = dyn_cast<CallOpInterface>(op))
      if (Operation *callee = call.resolveCallable())
        scopes.insert(callee);
    return op != scope && matches(op) ? WalkResult::interrupt()
                                      : WalkResult::advance();
  };
  for (size_t next = 0; next < scopes.size(); ++next)
    if (scopes[next]->walk(visit).wasInterrupted())
      return true;
  return false;
}

ParallelLoopCode::ParallelLoopCode(Decoder &d, Operation *op,
                                   const ParallelLoop &loop, Label body)
    : loop(loop), body(body),
      indexType(ScalarType::of(IndexType::get(op->getContext()))),
      cost(estimateSteps(op->getRegion(0).front())), written(loop.outputs),
      mayLaunch(mayReach(op, [](Operation *nested) {
        return isa<gpu::LaunchOp, gpu::LaunchFuncOp, DispatchOp>(nested);
      })) {
  for (Value capture : getCaptures(op)) {
    Type type = capture.getType();
    if (isa<BaseMemRefType>(type) && !isPrivateMemory(type) &&
        !(loop.isGrid && isWorkgroupMemory(type)) && mayWrite(capture, op))
      written.push_back(d.view(capture));
  }
}

bool ParallelLoopCode::getTrips(Thread &t, Indices &trips) const {
  trips.resize(loop.steps.size());
  for (auto [dim, count] : llvm::enumerate(trips))
    if (!countTrips(
            t, {loop.lowerBounds[dim], loop.upperBounds[dim], loop.steps[dim]},
            indexType, count))
      return false;
  return true;
}

void ParallelLoopCode::enterIteration(Thread &t,
                                      ArrayRef<int64_t> index) const {
  for (size_t dim = 0; dim < index.size(); ++dim)
    t.scalar(loop.inductionVars[dim]) = {t.scalar(loop.lowerBounds[dim]).bits +
                                         index[dim] *
                                             t.scalar(loop.steps[dim]).bits};
}

bool ParallelLoopCode::track(Thread &t, RaceScope &scope) const {
  return llvm::all_of(
      written, [&](ViewReg view) { return scope.track(t, t[view].buffer); });
}

ParallelLoopCode::Role ParallelLoopCode::getRole(const Thread &t) const {
  if (!t.machine.options.checks)
    return Role::Unchecked;
  if (t.workgroup)
    return t.workgroup->getThreadCount() == 1 && t.iterations.empty() &&
                   !loop.isGrid
               ? Role::Threads
               : Role::Unchecked;
  if (mayLaunch || t.iterations.size() > 1)
    return Role::Unchecked;
  return t.iterations.empty() ? Role::Groups : Role::Threads;
}

bool ParallelLoopCode::iterate(Thread &t, Role role,
                               ArrayRef<int64_t> trips) const {
  Indices values(trips.size());
  if (role != Role::Unchecked)
    t.iterations.push_back(&values);
  SyncGraph *graph = role == Role::Unchecked ? nullptr : t.worker.graph;
  SmallVector<SyncNode> ends = {t.point.node};
  int64_t number = 0;
  bool succeeded = forEachIndex(trips, [&](ArrayRef<int64_t> index) {
    for (auto [value, at, count] : llvm::zip(values, index, trips))
      value = graph && t.machine.plan.isReversed ? count - 1 - at : at;
    enterIteration(t, values);
    for (auto [value, reg] : llvm::zip(values, loop.inductionVars))
      value = t.scalar(reg).bits;
    if (loop.isGrid)
      t.worker.sharedBuffers.clear();
    // Iterations that share a number can only hide a race, not make one up.
    if (role == Role::Groups)
      t.accessor = {++t.worker.loopGroups};
    else if (role == Role::Threads)
      t.accessor.thread = number++ % Accessor::maxThreads;
    if (!graph)
      return t.runNested(body);
    t.point = {ends.front()};
    bool ran = t.runNested(body);
    ends.push_back(t.point.node);
    return ran;
  });
  if (graph)
    t.point = {graph->join(t, ends)};
  if (role != Role::Unchecked)
    t.iterations.pop_back();
  return succeeded;
}

bool ParallelLoopCode::run(Thread &t) const {
  Indices trips;
  if (!getTrips(t, trips) ||
      !t.expectSteps(getSaturatedProduct({getSaturatedProduct(trips), cost})))
    return false;
  Role role = getRole(t);
  if (role == Role::Unchecked)
    return iterate(t, role, trips);
  RaceScope scope;
  if (!track(t, scope))
    return false;
  // The loop's start and end order its iterations with the code around it.
  llvm::SaveAndRestore thread(t.accessor.thread);
  ++t.accessor.epoch;
  bool succeeded = iterate(t, role, trips);
  ++t.accessor.epoch;
  return succeeded;
}

void emitParallelLoop(Decoder &d, Operation *op, const ParallelLoop &loop,
                      function_ref<void()> decodeIteration) {
  d.emit(
      [code = ParallelLoopCode(d, op, loop, d.decodeNested(decodeIteration))](
          Thread &t) { return code.run(t); });
}

} // namespace cg::interp
