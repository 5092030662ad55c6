// Schedules the threads of a workgroup: each runs until it must wait for
// others. No result depends on that order, or a data race is reported.

#include "Workgroup.h"

using namespace mlir;

namespace cg::interp {

using Scope = Collective::Scope;

constexpr size_t subgroupsPerWarpgroup = 4;

Workgroup::Workgroup(Worker &worker, const Launch &launch, Thread &parent)
    : launch(launch), parent(parent),
      isReversed(worker.machine.plan.isReversed) {
  int64_t count = getSaturatedProduct(launch.workgroupSize);
  threads.reserve(count);
  for (int64_t linearId = 0; linearId < count; ++linearId) {
    Thread &thread = threads.emplace_back(worker);
    thread.workgroup = this;
    thread.linearId = linearId;
  }
}

bool Workgroup::start(Thread &thread, int64_t group) {
  thread.pc = launch.kernel->instructions.front().get();
  thread.state = Thread::State::Ready;
  thread.accessor = {group, static_cast<uint32_t>(thread.linearId), 0};
  thread.point = {};
  thread.pendingCopies.clear();
  if (!hasFrames && !thread.pushFrame(*launch.kernel))
    return false;
  copyValues(parent.getFrame(), launch.arguments, thread.getFrame(),
             launch.kernel->parameters);
  return true;
}

static bool isReady(const Thread &thread) {
  return thread.state == Thread::State::Ready;
}

static bool isWaiting(const Thread &thread) {
  return thread.state == Thread::State::Waiting;
}

bool Workgroup::run(int64_t number, int64_t group) {
  id = getCoordinates(number, launch.gridSize);
  Worker &worker = threads.front().worker;
  const Machine &machine = worker.machine;
  worker.sharedBuffers.clear();
  worker.addresses = worker.sharedAddresses = AddressTable();
  worker.asyncUnits.reset();
  if (launch.hasMbarriers && machine.options.checks && !machine.graph)
    worker.graph = &(graph = SyncGraph());
  // A long shadow run is not repeated in the other order.
  if (launch.hasMbarriers && machine.options.shadowing)
    isReversed = machine.plan.isReversed != (group % 2 == 1);
  for (Thread &thread : threads)
    if (!start(thread, group))
      return false;
  hasFrames = true;
  return schedule();
}

static bool startForked(Thread &thread, Thread &parent,
                        const Instruction *start) {
  const Frame &frame = parent.getFrame();
  const Function &function = *frame.function;
  thread.pc = start;
  if (!thread.spend(function.slotCount / 8 + function.viewCount) ||
      !thread.pushFrame(function))
    return false;
  std::copy_n(frame.slots.get(), function.slotCount,
              thread.getFrame().slots.get());
  llvm::copy(frame.views, thread.getFrame().views.begin());
  thread.accessor = parent.accessor;
  thread.accessor.thread = thread.linearId;
  thread.point = {parent.point.node};
  return true;
}

bool Workgroup::fork(Thread &parent, const Dim3 &size,
                     const Instruction *start) {
  Launch launch{nullptr, {}, {}, {1, 1, 1}, size, 0};
  if (parent.workgroup) {
    launch.gridSize = parent.workgroup->launch.gridSize;
    launch.dynamicSharedBytes = parent.workgroup->launch.dynamicSharedBytes;
  }
  Workgroup team(parent.worker, launch, parent);
  if (parent.workgroup)
    team.id = parent.workgroup->id;
  ++parent.accessor.epoch;
  auto starts = [&](Thread &t) { return startForked(t, parent, start); };
  if (!llvm::all_of(team.threads, starts) || !team.schedule()) {
    parent.state = Thread::State::Failed;
    return false;
  }

  SmallVector<Thread *> all = {&parent};
  for (Thread &thread : team.threads) {
    all.push_back(&thread);
    parent.accessor.epoch =
        std::max(parent.accessor.epoch, thread.accessor.epoch + 1);
    parent.accessor.sharedBarriers = std::max(parent.accessor.sharedBarriers,
                                              thread.accessor.sharedBarriers);
    for (PendingCopy &copy : thread.pendingCopies) {
      copy.group = parent.committedGroups;
      parent.pendingCopies.push_back(std::move(copy));
    }
  }
  SyncGraph::joinThreads(all);
  return true;
}

/// Calls `run` for each `size` of `threads` in turn, until it fails.
static bool runInTurns(MutableArrayRef<Thread> threads, size_t size,
                       bool isReversed,
                       function_ref<bool(MutableArrayRef<Thread>)> run) {
  size_t parts = llvm::divideCeil(threads.size(), size);
  return llvm::all_of(llvm::seq(parts), [&](size_t turn) {
    size_t first = (isReversed ? parts - 1 - turn : turn) * size;
    return run(threads.drop_front(first).take_front(size));
  });
}

bool Workgroup::schedule() {
  size_t size = subgroupsPerWarpgroup * parent.machine.subgroupSize;
  while (true) {
    if (!runInTurns(threads, size, isReversed,
                    [&](auto warpgroup) { return runWarpgroup(warpgroup); }))
      return false;
    if (llvm::any_of(threads, isReady))
      continue;
    auto leader = llvm::find_if(threads, isWaiting);
    if (leader == threads.end())
      return true;
    MutableArrayRef<Thread> others = threads;
    if (leader->waitingAt->scope == Scope::Warpgroup)
      others =
          others.drop_front(leader->linearId / size * size).take_front(size);
    if (!meet(*leader, others))
      return false;
  }
}

bool Workgroup::runWarpgroup(MutableArrayRef<Thread> warpgroup) {
  auto waitsForWarpgroup = [](const Thread &thread) {
    return isWaiting(thread) && thread.waitingAt->scope == Scope::Warpgroup;
  };
  while (true) {
    if (!runInTurns(warpgroup, parent.machine.subgroupSize, isReversed,
                    [&](auto subgroup) { return runSubgroup(subgroup); }))
      return false;
    if (!llvm::all_of(warpgroup, waitsForWarpgroup))
      return true;
    if (!meet(warpgroup.front(), warpgroup))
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
        lane.waitingAt->scope != Scope::Warpgroup &&
        (!leader || rank(lane) < rank(*leader)))
      leader = &lane;
  return leader;
}

bool Workgroup::runSubgroup(MutableArrayRef<Thread> subgroup) {
  while (true) {
    bool gaveWay = false;
    for (size_t turn = 0; turn < subgroup.size(); ++turn) {
      Thread &lane = subgroup[isReversed ? subgroup.size() - 1 - turn : turn];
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

/// Fails `waiting` because `absent` does not come to the op that it is at.
static bool failDivergent(Thread &waiting, const Thread &absent) {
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
  bool isWarpgroup = collective.scope == Scope::Warpgroup;
  size_t needed =
      parent.machine.subgroupSize * (isWarpgroup ? subgroupsPerWarpgroup : 1);
  if ((isWarpgroup || collective.scope == Scope::FullSubgroup) &&
      lanes.size() != needed)
    return leader.fail(FailureKind::DivergentBarrier,
                       "'" + leader.pc->op->getName().getStringRef() +
                           "' needs " + Twine(needed) + " lanes, but the " +
                           (isWarpgroup ? "warpgroup" : "subgroup") + " has " +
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

} // namespace cg::interp
