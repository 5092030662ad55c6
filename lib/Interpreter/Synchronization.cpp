#include "cg/Interpreter/Synchronization.h"

#include "cg/Interpreter/Thread.h"

using namespace mlir;

namespace cg::interp {

/// Makes a node dear enough that the step budget also bounds the graph's size.
constexpr int64_t stepsPerNode = 32;

ArrayRef<SyncNode> SyncGraph::getEdges(SyncNode node) const {
  return ArrayRef(edges).slice(edgeStarts[node],
                               edgeStarts[node + 1] - edgeStarts[node]);
}

SyncNode SyncGraph::join(Thread &thread, ArrayRef<SyncNode> earlier) {
  for (SyncNode node : earlier)
    if (node && (edges.size() == edgeStarts.back() || edges.back() != node))
      edges.push_back(node);
  edgeStarts.push_back(edges.size());
  reachedBy.push_back(0);
  thread.worker.steps += stepsPerNode;
  return reachedBy.size() - 1;
}

void SyncGraph::joinThreads(ArrayRef<Thread *> threads) {
  SyncGraph *graph = threads.front()->machine.graph.get();
  if (!graph)
    return;
  SyncNode joined = graph->join(
      *threads.front(),
      llvm::map_to_vector(threads, [](Thread *t) { return t->point.node; }));
  for (Thread *thread : threads)
    thread->point = {joined};
}

SyncNode SyncGraph::getOwnNode(Thread &thread) {
  if (!thread.point.isOwn)
    thread.point = {join(thread, thread.point.node), /*isOwn=*/true};
  return thread.point.node;
}

bool SyncGraph::precedes(SyncNode node, Thread &thread) {
  // The threads that leave a barrier then share one search.
  SyncNode start = thread.point.node;
  if (start > node && getEdges(start).size() == 1)
    start = getEdges(start).front();
  if (start <= node)
    return start == node;
  if (start != searchStart) {
    searchStart = start;
    ++searches;
    frontier = {};
    frontier.push(start);
  }
  while (reachedBy[node] != searches && !frontier.empty() &&
         frontier.top() > node) {
    ArrayRef<SyncNode> earlier = getEdges(frontier.top());
    frontier.pop();
    thread.worker.steps += 1 + earlier.size();
    for (SyncNode next : earlier)
      if (std::exchange(reachedBy[next], searches) != searches)
        frontier.push(next);
  }
  return reachedBy[node] == searches;
}

const OrderedHistory::Access *OrderedHistory::findRace(Thread &thread,
                                                       int64_t granule,
                                                       AccessMode mode,
                                                       bool isRepeat) {
  auto entry = accesses.find(granule);
  if (entry == accesses.end())
    return nullptr;
  ArrayRef<Access> earlier = entry->second;
  thread.worker.steps += earlier.size() / 4;
  for (const Access &access : earlier) {
    Conflict conflict = getConflict(access.mode | mode);
    if (conflict == Conflict::Never ||
        (conflict == Conflict::IfValuesDiffer && isRepeat))
      continue;
    if (!thread.machine.graph->precedes(access.node, thread))
      return &access;
  }
  return nullptr;
}

bool OrderedHistory::add(Thread &thread, int64_t granule, AccessMode mode,
                         bool isRepeat) {
  auto [entry, isNew] = accesses.try_emplace(granule);
  SmallVector<Access, 1> &list = entry->second;
  SyncNode node = thread.machine.graph->getOwnNode(thread);
  // Such a write comes after all the others, and so stands for them.
  if (mode == Writing && !isRepeat)
    list.clear();
  if (!list.empty() && list.back().node == node && list.back().mode == mode)
    return true;
  // A table and a list each take up to about twice what they hold.
  if ((isNew || list.size() == list.capacity()) &&
      !reservation.grow(sizeof(Access) * (list.size() + 3)))
    return false;
  list.push_back({thread.accessor, node, mode});
  return true;
}

void OrderedHistory::acquire(Thread &thread, int64_t granule) {
  thread.point = {thread.machine.graph->join(
                      thread, {thread.point.node, released.lookup(granule)}),
                  /*isOwn=*/true};
}

void OrderedHistory::release(Thread &thread, int64_t granule) {
  SyncNode &last = released[granule];
  last = thread.machine.graph->join(thread, {thread.point.node, last});
  thread.point.isOwn = false;
}

} // namespace cg::interp
