// Schedules the threads of a workgroup: each runs until it must wait for
// others. No result depends on that order, or a data race is reported.

#include "cg/Interpreter/Workgroup.h"

#include "cg/Interpreter/Memory.h"

using namespace mlir;

namespace cg::interp {

using Scope = Collective::Scope;

Workgroup::Workgroup(Worker &worker, const Launch &launch, Thread &host)
    : launch(launch), host(host) {
  int64_t count = getSaturatedProduct(launch.workgroupSize);
  threads.reserve(count);
  for (int64_t linearId = 0; linearId < count; ++linearId) {
    Thread &thread = threads.emplace_back(worker);
    thread.workgroup = this;
    thread.linearId = linearId;
  }
}

bool Workgroup::start(Thread &thread, uint32_t group) {
  thread.pc = launch.kernel->instructions.front().get();
  thread.state = Thread::State::Ready;
  thread.accessor = {group, static_cast<uint32_t>(thread.linearId), 0};
  thread.pendingCopies.clear();
  if (!hasFrames && !thread.pushFrame(*launch.kernel))
    return false;
  copyValues(host.getFrame(), launch.arguments, thread.getFrame(),
             launch.kernel->parameters);
  return true;
}

static bool isReady(const Thread &thread) {
  return thread.state == Thread::State::Ready;
}

static bool isWaiting(const Thread &thread) {
  return thread.state == Thread::State::Waiting;
}

bool Workgroup::run(int64_t number, uint32_t group) {
  id = getCoordinates(number, launch.gridSize);
  sharedBuffers.clear();
  for (Thread &thread : threads)
    if (!start(thread, group))
      return false;
  hasFrames = true;

  size_t subgroupSize = host.machine.subgroupSize;
  while (true) {
    for (size_t first = 0; first < threads.size(); first += subgroupSize)
      if (!runSubgroup(MutableArrayRef(threads).drop_front(first).take_front(
              subgroupSize)))
        return false;
    if (llvm::any_of(threads, isReady))
      continue;
    auto leader = llvm::find_if(threads, isWaiting);
    if (leader == threads.end())
      return true;
    if (!meet(*leader, threads))
      return false;
  }
}

/// The lane whose subgroup op is next, or null. Where lanes wait at different
/// ops, those that can do without the others go first, and may rejoin them.
static Thread *findLeader(MutableArrayRef<Thread> subgroup) {
  auto rank = [](const Thread &lane) {
    return std::pair(lane.waitingAt->scope != Scope::ActiveLanes,
                     lane.pc->order);
  };
  Thread *leader = nullptr;
  for (Thread &lane : subgroup)
    if (isWaiting(lane) && lane.waitingAt->scope != Scope::Workgroup &&
        (!leader || rank(lane) < rank(*leader)))
      leader = &lane;
  return leader;
}

bool Workgroup::runSubgroup(MutableArrayRef<Thread> subgroup) {
  while (true) {
    bool gaveWay = false;
    for (Thread &lane : subgroup) {
      if (isReady(lane))
        lane.resume();
      if (lane.state == Thread::State::Failed)
        return false;
      gaveWay |= isReady(lane);
    }
    Thread *leader = gaveWay ? nullptr : findLeader(subgroup);
    if (!leader)
      return true;
    if (!meet(*leader, subgroup))
      return false;
  }
}

bool failDivergent(Thread &waiting, const Thread &absent) {
  std::string what = absent.describe();
  what += isWaiting(absent) ? " waits here instead" : " has ended here";
  return waiting.fail(FailureKind::DivergentBarrier,
                      "not all threads reach this '" +
                          waiting.pc->op->getName().getStringRef() + "'",
                      {{absent.pc->op->getLoc(), what}});
}

/// Runs the op that `leader` is at, with those of `candidates` that are there.
bool Workgroup::meet(Thread &leader, MutableArrayRef<Thread> candidates) {
  const Collective &collective = *leader.waitingAt;
  SmallVector<Thread *, 64> lanes;
  for (Thread &thread : candidates) {
    bool isPresent = isWaiting(thread) && thread.pc == leader.pc;
    if (!isPresent && collective.scope != Scope::ActiveLanes)
      return failDivergent(leader, thread);
    lanes.push_back(isPresent ? &thread : nullptr);
  }
  int64_t subgroupSize = host.machine.subgroupSize;
  if (collective.scope == Scope::FullSubgroup &&
      std::ssize(lanes) != subgroupSize)
    return leader.fail(FailureKind::DivergentBarrier,
                       "'" + leader.pc->op->getName().getStringRef() +
                           "' needs " + Twine(subgroupSize) +
                           " lanes, but the subgroup has " +
                           Twine(lanes.size()));
  if (!collective.action(lanes))
    return false;
  for (Thread *lane : lanes) {
    if (lane) {
      lane->state = Thread::State::Ready;
      lane->pc = lane->pc->next;
    }
  }
  return true;
}

const Instruction *Workgroup::arrive(Thread &thread,
                                     const Collective &collective) {
  thread.state = Thread::State::Waiting;
  thread.waitingAt = &collective;
  if (thread.canPause())
    return nullptr;
  if (threads.size() == 1)
    return meet(thread, threads) ? thread.pc : nullptr;
  thread.fail(FailureKind::Unsupported,
              "'" + thread.pc->op->getName().getStringRef() +
                  "' within a parallel loop or the body of a structured op");
  return nullptr;
}

bool Workgroup::getSharedBuffer(Thread &thread, const void *key, View &view,
                                ElementLayout element,
                                ArrayRef<int64_t> shape) {
  View &shared = sharedBuffers[key];
  if (!shared.buffer.get()) {
    if (!allocate(thread, shared, element, shape, Storage::Workgroup))
      return false;
    if (thread.machine.options.checks &&
        !RaceShadow::attach(thread, *shared.buffer))
      return false;
  }
  if (ArrayRef(shared.sizes) == shape) {
    view = shared;
    return true;
  }
  if (threads.size() > 1)
    return thread.fail(FailureKind::Unsupported,
                       "shared memory whose shape changes from " +
                           formatShape(shared.sizes) + " to " +
                           formatShape(shape));
  sharedBuffers.erase(key);
  return getSharedBuffer(thread, key, view, element, shape);
}

} // namespace cg::interp
