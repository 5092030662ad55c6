#include "Synchronization.h"

#include "Thread.h"

using namespace mlir;

namespace cg::interp {

/// Makes a node dear enough that the step budget also bounds the graph's size.
constexpr int64_t stepsPerNode = 32;
/// About the time that an access to an ordered buffer takes.
constexpr int64_t stepsPerAccess = 4;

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
  SyncGraph *graph = threads.front()->worker.graph;
  if (!graph)
    return;
  SyncNode joined = graph->join(
      *threads.front(),
      llvm::map_to_vector(threads, [](Thread *t) { return t->point.node; }));
  for (Thread *thread : threads)
    thread->point = {joined, /*isOwn=*/false, thread->point.found};
}

SyncNode SyncGraph::getOwnNode(Thread &thread) {
  if (!thread.point.isOwn)
    thread.point = {join(thread, thread.point.node), /*isOwn=*/true,
                    thread.point.found};
  return thread.point.node;
}

bool SyncGraph::precedes(SyncNode node, Thread &thread) {
  if (node != 0 && llvm::is_contained(thread.point.found, node))
    return true;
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
  if (reachedBy[node] != searches)
    return false;
  SyncNode earliest = thread.point.found[1];
  thread.point.found = {node, earliest ? std::min(earliest, node) : node};
  return true;
}

std::optional<OrderedHistory::Span> OrderedHistory::getSpan(int64_t begin,
                                                            int64_t end) {
  int64_t block = begin / blockGranules, first = block * blockGranules;
  if (splitBlocks.contains(block))
    return Span{begin, begin + 1};
  if (begin == first && end - begin >= blockGranules)
    return Span{begin, begin + blockGranules};
  splitBlocks.insert(block);
  if (auto whole = blocks.find(block); whole != blocks.end()) {
    for (int64_t granule : llvm::seq(first, first + blockGranules)) {
      Past &past = granules[granule];
      past = {whole->second.list};
      if (!charge(past))
        return std::nullopt;
    }
    blocks.erase(whole);
  }
  return Span{begin, begin + 1};
}

OrderedHistory::Past &OrderedHistory::getPast(Span span) {
  return span.end - span.begin == 1 ? granules[span.begin]
                                    : blocks[span.begin / blockGranules];
}

bool OrderedHistory::charge(Past &past) {
  size_t size = past.list->size();
  if (size <= past.charged)
    return true;
  // A table and a list each take up to about twice what they hold.
  size_t added = 2 * (size - past.charged + (past.charged == 0));
  past.charged = size;
  return reservation.grow(added * sizeof(Access));
}

/// The order that the graph lacks. A barrier for shared memory alone is not in
/// it. And a subgroup loads or stores a matrix as one, when all its lanes have
/// come. That orders two such accesses, and one with what a lane reads before
/// it or writes after a load. To see what another lane wrote takes a barrier.
static bool isOrderedOtherwise(const OrderedHistory::Access &access,
                               const Accessor &later, int64_t subgroupSize) {
  const Accessor &earlier = access.accessor;
  if (earlier.group != later.group)
    return false;
  if (earlier.sharedBarriers != later.sharedBarriers &&
      earlier.epoch != later.epoch)
    return true;
  int matrixAccesses = earlier.actsForSubgroup + later.actsForSubgroup;
  return earlier.thread / subgroupSize == later.thread / subgroupSize &&
         matrixAccesses >= (access.mode == Reading ? 1 : 2);
}

const OrderedHistory::Access *
OrderedHistory::findRace(Thread &thread, const Accessor &who, Span span,
                         AccessMode mode, bool isRepeat) {
  thread.worker.steps += stepsPerAccess;
  const List &list = getPast(span).list;
  if (!list)
    return nullptr;
  ArrayRef<Access> earlier = *list;
  // Mostly one write comes first, and then only reads, or only atomics.
  if (getConflict(earlier.back().laterModes | mode) == Conflict::Never)
    earlier = earlier.take_front();
  thread.worker.steps += earlier.size() / 4;
  for (const Access &access : earlier) {
    Conflict conflict = getConflict(access.mode | mode);
    if (conflict == Conflict::Never ||
        (conflict == Conflict::IfValuesDiffer && isRepeat))
      continue;
    if (!isOrderedOtherwise(access, who, thread.machine.subgroupSize) &&
        !thread.worker.graph->precedes(access.node, thread))
      return &access;
  }
  return nullptr;
}

OrderedHistory::List OrderedHistory::extend(List list, const Access &access,
                                            bool replaces) {
  auto endsInAccess = [&](const List &other) {
    return other && other->back().node == access.node &&
           other->back().mode == access.mode &&
           other->back().accessor.epoch == access.accessor.epoch &&
           other->back().accessor.actsForSubgroup ==
               access.accessor.actsForSubgroup;
  };
  if (!replaces && endsInAccess(list))
    return list;
  if (list == lastCopy.before && replaces == lastCopy.replaces &&
      endsInAccess(lastCopy.after))
    return lastCopy.after;
  lastCopy = {};
  if (list.use_count() != 1) {
    List copy = std::make_shared<List::element_type>();
    if (list && !replaces)
      *copy = *list;
    lastCopy = {std::exchange(list, copy), copy, replaces};
  }
  if (replaces)
    list->clear();
  uint8_t laterModes =
      list->empty() ? 0 : list->back().laterModes | access.mode;
  list->emplace_back(access).laterModes = laterModes;
  return list;
}

bool OrderedHistory::add(Thread &thread, const Accessor &who, Span span,
                         AccessMode mode, bool isRepeat) {
  Past &past = getPast(span);
  SyncNode node = thread.worker.graph->getOwnNode(thread);
  // Such a write comes after all the others, and so stands for them.
  bool replaces = mode == Writing && !isRepeat;
  past.list = extend(std::move(past.list), {who, node, mode, 0}, replaces);
  return charge(past);
}

void OrderedHistory::acquire(Thread &thread, int64_t granule) {
  thread.point = {thread.worker.graph->join(
                      thread, {thread.point.node, released.lookup(granule)}),
                  /*isOwn=*/true, thread.point.found};
}

void OrderedHistory::release(Thread &thread, int64_t granule) {
  SyncNode &last = released[granule];
  last = thread.worker.graph->join(thread, {thread.point.node, last});
  thread.point.isOwn = false;
}

} // namespace cg::interp
