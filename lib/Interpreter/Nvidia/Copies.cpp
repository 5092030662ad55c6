// `cp.async`, and the bulk copies of the copy engine (TMA).
//
// A bulk copy to shared memory writes at once and then releases its mbarrier,
// so whoever reads there without having waited is in a race with it.

#include "AsyncUnits.h"
#include "Barriers.h"
#include "Interpreter/Lowered/Pointers.h"
#include "TensorMaps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace cg::interp {

/// Copies `bytes`, of which the first `read` come from `source`, and the rest
/// are zero.
static bool startCpAsync(Thread &t, const Slot &destination, const Slot &source,
                         int64_t bytes, const Slot &read) {
  if (!t.requireDefined(read, "as a size"))
    return false;
  if (std::cmp_greater(read.bits, bytes))
    return t.fail(FailureKind::InvalidOperation, "a copy of " + Twine(bytes) +
                                                     " bytes is to read " +
                                                     Twine(read.bits));
  PendingCopy copy{t.pc, {}, {}, 0, 0, 0, {}, t.committedGroups};
  if (!checkPointerAlignment(t, destination, bytes, 1) ||
      !resolveGranules(t, destination, copy.destination, copy.position) ||
      (read.bits &&
       !(checkPointerAlignment(t, source, bytes, 1) &&
         resolveGranules(t, source, copy.source, copy.sourcePosition))))
    return false;
  unsigned log2Bits =
      std::max(copy.destination.element.log2Bits, copy.source.element.log2Bits);
  int64_t scalarBytes = (1 << log2Bits) / 8;
  if (bytes % scalarBytes || read.bits % scalarBytes)
    return t.fail(FailureKind::Unsupported, "a copy of a part of an element");
  copy.scalars.resize(bytes / scalarBytes);
  copy.sourceCount = read.bits / scalarBytes;
  if (copy.sourceCount &&
      !(resolve(t, source, log2Bits, copy.source, copy.sourcePosition) &&
        load(t, copy.source, copy.sourcePosition,
             MutableArrayRef(copy.scalars).take_front(copy.sourceCount),
             AccessKind::SourceStart)))
    return false;
  if (!resolve(t, destination, log2Bits, copy.destination, copy.position) ||
      !checkAccess(t, copy.destination, copy.position, copy.scalars.size(),
                   AccessKind::CopyStart))
    return false;
  t.pendingCopies.push_back(std::move(copy));
  return true;
}

static bool emitCpAsync(Decoder &d, const PtxInstruction &ptx) {
  int64_t bytes = *ptx.getLiteral(2);
  if (!llvm::is_contained({4, 8, 16}, bytes) ||
      (ptx[3].count && ptx.operands[3].front().type.getWidth() == 1))
    return false;
  d.setCost(bytes);
  d.emit([=, to = ptx[0], from = ptx[1],
          read = ptx[3].count ? ptx[3] : ptx[2]](Thread &t) {
    return startCpAsync(t, readAddress(t, to), t.scalar(from), bytes,
                        t.scalar(read));
  });
  return true;
}

/// Ends the copies of `t` that belong to a group before `end`.
static bool finishCopies(Thread &t, int64_t end) {
  auto copy = t.pendingCopies.begin();
  for (; copy != t.pendingCopies.end() && copy->group < end; ++copy) {
    llvm::SaveAndRestore blameCopy(t.pc, copy->start);
    if (copy->sourceCount &&
        !checkAccess(t, copy->source, copy->sourcePosition, copy->sourceCount,
                     AccessKind::SourceEnd))
      return false;
    if (!store(t, copy->destination, copy->position, copy->scalars,
               AccessKind::CopyEnd))
      return false;
  }
  t.pendingCopies.erase(t.pendingCopies.begin(), copy);
  return true;
}

static bool emitCopyCommit(Decoder &d, const PtxInstruction &) {
  d.emit([](Thread &t) { ++t.committedGroups; });
  return true;
}

static bool emitCopyWait(Decoder &d, const PtxInstruction &ptx) {
  if (ptx.has("wait_all"))
    emitCopyCommit(d, ptx);
  d.emit([unfinished = ptx.getLiteral(0).value_or(0)](Thread &t) {
    return finishCopies(t, t.committedGroups - unfinished);
  });
  return true;
}

static bool emitArriveAfterCopies(Decoder &d, const PtxInstruction &ptx) {
  d.emit([address = ptx[0], arrivals = ptx.has("noinc")](Thread &t) {
    return runDetached(t, [&] {
      return finishCopies(t, INT64_MAX) &&
             advanceMbarrier(t, readAddress(t, address), arrivals, 0);
    });
  });
  return true;
}

namespace {
/// Elements that lie in a row in shared memory, and in runs in global memory.
struct BulkCopy {
  struct Run {
    uint64_t address;
    /// Among the elements.
    size_t first, count;
  };

  bool describeBytes(Thread &t, const Slot &global, const Slot &bytes);
  bool describeBox(Thread &t, const Slot &mapAddress, ArrayRef<Reg> origin,
                   bool isStore);
  bool loadToShared(Thread &t, const Slot &barrier);
  bool storeToGlobal(Thread &t);

  Slot shared;
  int64_t elementBytes = 1, swizzleBytes = chunkBytes;
  std::vector<Slot> elements = {};
  std::vector<Run> runs = {};

private:
  bool makeRoom(Thread &t, int64_t count, Slot fill, int64_t alignment);
  ByteRange getSharedRange() const {
    return {shared.bits, std::ssize(elements) * elementBytes};
  }
  void swizzleElements();
};
} // namespace

/// Checks the place in shared memory first, since that bounds the count.
bool BulkCopy::makeRoom(Thread &t, int64_t count, Slot fill,
                        int64_t alignment) {
  if (!requireShared(t, shared, "one end of the copy") ||
      !checkPointerAlignment(t, shared, alignment, 1))
    return false;
  if (count * elementBytes > (*findBuffer(t, shared.bits))->bits / 8)
    return checkRange(t, {shared.bits, count * elementBytes}, AccessKind::Read);
  elements.assign(count, fill);
  return t.spend(count / 4);
}

bool BulkCopy::describeBytes(Thread &t, const Slot &global, const Slot &bytes) {
  if (!t.requireDefined(bytes, "as a size") ||
      !checkPointerAlignment(t, global, chunkBytes, 1))
    return false;
  int64_t size = static_cast<uint32_t>(bytes.bits);
  if (size % chunkBytes)
    return t.fail(FailureKind::InvalidOperation,
                  "a bulk copy of " + Twine(size) +
                      " bytes is no multiple of 16");
  for (uint64_t address : {global.bits, shared.bits})
    if (const BufferRef *buffer = findBuffer(t, address))
      elementBytes =
          std::max<int64_t>(elementBytes, (1 << (*buffer)->log2Granule) / 8);
  if (!makeRoom(t, size / elementBytes, Slot(), chunkBytes))
    return false;
  runs.push_back({global.bits, 0, elements.size()});
  return true;
}

bool BulkCopy::describeBox(Thread &t, const Slot &mapAddress,
                           ArrayRef<Reg> origin, bool isStore) {
  constexpr int64_t boxAlignment = 128;
  // The copy engine writes this for a float of any width.
  constexpr uint64_t fillNan = 0x7ff77ff77ff77ff7;
  TiledMap map{};
  Indices first;
  if (!readTensorMap(t, mapAddress, map) || !t.readIndices(origin, first))
    return false;
  if (map.needsAcquire && t.machine.options.checks &&
      !llvm::is_contained(AsyncUnits::of(t).acquiredMaps, mapAddress.bits))
    return t.fail(FailureKind::DataRace,
                  "read of a tensor map that no 'fence.proxy.tensormap' has "
                  "acquired from the host");
  if (first.size() != map.rank)
    return t.fail(FailureKind::InvalidOperation,
                  "the tensor map has " + Twine(unsigned(map.rank)) +
                      " dimensions, not " + Twine(first.size()));
  for (int64_t &coordinate : first)
    coordinate = static_cast<int32_t>(coordinate);
  elementBytes = map.elementBytes;
  swizzleBytes = map.swizzleBytes;
  int64_t width = map.box[0];
  if (first[0] * elementBytes % chunkBytes)
    return t.fail(FailureKind::Misaligned,
                  "a box must start at a multiple of 16 bytes into its row");
  if (isStore && *llvm::min_element(first) < 0)
    return t.fail(FailureKind::InvalidOperation,
                  "a box is stored at a negative coordinate");
  if (swizzleBytes > chunkBytes && swizzleBytes != width * elementBytes)
    return t.fail(FailureKind::Unsupported,
                  "a box whose rows are shorter than their swizzle");
  Indices box(map.box.begin(), map.box.begin() + map.rank);
  Slot fill{
      getIntegerType(t, 8 * elementBytes).wrap(map.fillsWithNan ? fillNan : 0)};
  if (!makeRoom(t, getSaturatedProduct(box), fill, boxAlignment))
    return false;

  int64_t begin = std::max<int64_t>(first[0], 0);
  int64_t end = std::min(first[0] + width, map.sizes[0]);
  for (int64_t row = 0; begin < end && row < std::ssize(elements) / width;
       ++row) {
    uint64_t address = map.address + begin * elementBytes;
    bool isInside = true;
    for (int64_t dim = 1, rest = row; dim < map.rank; rest /= box[dim++]) {
      int64_t index = first[dim] + rest % box[dim] * map.steps[dim];
      isInside &= index >= 0 && index < map.sizes[dim];
      address += index * map.strides[dim];
    }
    if (isInside)
      runs.push_back({address, size_t(row * width + begin - first[0]),
                      size_t(end - begin)});
  }
  return true;
}

/// Moves the chunks to their places in shared memory, or back.
void BulkCopy::swizzleElements() {
  int64_t perChunk = chunkBytes / elementBytes;
  for (int64_t first = 0; first < std::ssize(elements); first += perChunk) {
    uint64_t address = shared.bits + first * elementBytes;
    int64_t other =
        (swizzleAddress(address, swizzleBytes) - shared.bits) / elementBytes;
    if (other > first)
      std::swap_ranges(&elements[first], &elements[first] + perChunk,
                       &elements[other]);
  }
}

bool BulkCopy::loadToShared(Thread &t, const Slot &barrier) {
  if (elements.empty())
    return true;
  ScalarType type = getIntegerType(t, 8 * elementBytes);
  for (const Run &run : runs)
    if (!loadFrom(t, {run.address}, type,
                  MutableArrayRef(elements).slice(run.first, run.count)))
      return false;
  swizzleElements();
  return runDetached(t, [&] {
    if (!storeTo(t, shared, type, elements))
      return false;
    noteAsyncWrite(t, getSharedRange());
    return advanceMbarrier(t, barrier, 0, -getSharedRange().bytes);
  });
}

bool BulkCopy::storeToGlobal(Thread &t) {
  if (elements.empty())
    return true;
  ScalarType type = getIntegerType(t, 8 * elementBytes);
  if (!loadFrom(t, shared, type, elements, AccessKind::SourceStart) ||
      !checkAsyncRead(t, getSharedRange()))
    return false;
  swizzleElements();
  AsyncUnits::ThreadState &state = AsyncUnits::of(t).threads[t.linearId];
  state.stores.push_back({t.pc, state.committedStores, {getSharedRange()}, {}});
  for (const Run &run : runs) {
    if (!storeTo(t, {run.address}, type,
                 ArrayRef(elements).slice(run.first, run.count),
                 AccessKind::CopyStart))
      return false;
    state.stores.back().destinations.push_back(
        {run.address, int64_t(run.count) * elementBytes});
  }
  return true;
}

/// `global` is an address and then a size, or a map and then coordinates.
static void emitBulkCopy(Decoder &d, const PtxInstruction &ptx, Reg shared,
                         Reg global, const PtxOperand &extent, Reg barrier) {
  d.emit([=, isTensor = ptx.has("tensor"),
          numbers = llvm::map_to_vector(
              extent, [](const PtxRegister &r) { return r.reg; })](Thread &t) {
    bool isStore = !barrier.count;
    BulkCopy copy{readAddress(t, shared)};
    if (!(isTensor
              ? copy.describeBox(t, t.scalar(global), numbers, isStore)
              : copy.describeBytes(t, t.scalar(global), t.scalar(numbers[0]))))
      return false;
    return isStore ? copy.storeToGlobal(t)
                   : copy.loadToShared(t, readAddress(t, barrier));
  });
}

/// What it takes for the mask of a multicast to name only the own workgroup.
static void emitOwnWorkgroupCheck(Decoder &d, Reg mask) {
  d.emit([=](Thread &t) {
    return (t.workgroup && t.scalar(mask).bits == 1 &&
            getSaturatedProduct(t.workgroup->launch.clusterSize) == 1) ||
           t.fail(FailureKind::Unsupported, "a copy to other workgroups");
  });
}

static bool emitBulk(Decoder &d, const PtxInstruction &ptx) {
  bool isTensor = ptx.has("tensor"), isStore = ptx.has("bulk_group");
  bool isMulticast = ptx.has("multicast::cluster");
  size_t count = (isStore ? 3 : 4) + isMulticast + ptx.has("L2::cache_hint");
  // Only the coordinates are a list.
  size_t extent = isTensor && isStore ? 1 : 2;
  if (!ptx.has("global") || ptx.operands.size() != count ||
      (isStore && isMulticast) ||
      (isTensor && !ptx.has(std::to_string(ptx.operands[extent].size()) + "d")))
    return false;
  if (isMulticast)
    emitOwnWorkgroupCheck(d, ptx[4]);
  if (isStore)
    emitBulkCopy(d, ptx, ptx[3 - extent], ptx[0], ptx.operands[extent], Reg());
  else
    emitBulkCopy(d, ptx, ptx[0], ptx[1], ptx.operands[extent], ptx[3]);
  return true;
}

static bool emitBulkCommit(Decoder &d, const PtxInstruction &) {
  d.emit([](Thread &t) {
    ++AsyncUnits::of(t).threads[t.linearId].committedStores;
  });
  return true;
}

static bool endAccesses(Thread &t, std::vector<ByteRange> &ranges,
                        AccessKind kind) {
  return llvm::all_of(std::exchange(ranges, {}), [&](ByteRange range) {
    return checkRange(t, range, kind);
  });
}

static bool emitBulkWait(Decoder &d, const PtxInstruction &ptx) {
  d.emit([unfinished = *ptx.getLiteral(0),
          onlyForReads = ptx.has("read")](Thread &t) {
    AsyncUnits::ThreadState &state = AsyncUnits::of(t).threads[t.linearId];
    auto store = state.stores.begin();
    for (; store != state.stores.end() &&
           store->group < state.committedStores - unfinished;
         ++store) {
      llvm::SaveAndRestore blameCopy(t.pc, store->start);
      if (!endAccesses(t, store->sources, AccessKind::SourceEnd) ||
          (!onlyForReads &&
           !endAccesses(t, store->destinations, AccessKind::CopyEnd)))
        return false;
    }
    // What only a later wait ends stays, and costs time here.
    int64_t visited = store - state.stores.begin();
    if (!onlyForReads)
      state.stores.erase(state.stores.begin(), store);
    return t.spend(visited);
  });
  return true;
}

ArrayRef<PtxDefinition> getCopyInstructions() {
  constexpr StringRef onCopy =
      "shared shared::cta global L2::64B L2::128B L2::256B";
  static const PtxDefinition definitions[] = {
      {"cp.async.bulk", "svv|sss",
       "tensor 1d 2d 3d 4d 5d tile shared::cta shared::cluster global "
       "mbarrier::complete_tx::bytes bulk_group multicast::cluster "
       "L2::cache_hint",
       emitBulk},
      {"cp.async.bulk.commit_group", "", "", emitBulkCommit},
      {"cp.async.bulk.wait_group", "n", "read", emitBulkWait},
      {"cp.async.ca", "ssn|s", onCopy, emitCpAsync},
      {"cp.async.cg", "ssn|s", onCopy, emitCpAsync},
      {"cp.async.commit_group", "", "", emitCopyCommit},
      {"cp.async.mbarrier.arrive", "s", "noinc shared shared::cta",
       emitArriveAfterCopies},
      {"cp.async.wait_all", "", "", emitCopyWait},
      {"cp.async.wait_group", "n", "", emitCopyWait}};
  return definitions;
}

} // namespace cg::interp
