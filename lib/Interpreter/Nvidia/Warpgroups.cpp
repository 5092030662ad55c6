// A product is computed when it is issued, but its sums are poison until it is
// waited for. To the race detector, its operands are read when it is committed
// and again when it is waited for, and they must not change in between.

#include "Warpgroups.h"

#include "AsyncUnits.h"
#include "Interpreter/Lowered/Pointers.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace cg::interp {

/// An address or a distance takes 14 bits, and counts chunks.
constexpr uint64_t descriptorField = (1 << 14) - 1;
constexpr std::array<uint64_t, 4> swizzleOfMode = {chunkBytes, 128, 64, 32};

MatrixDescriptor MatrixDescriptor::decode(uint64_t bits) {
  auto getBytesAt = [&](unsigned bit) {
    return (bits >> bit & descriptorField) * chunkBytes;
  };
  return {getBytesAt(0), getBytesAt(16), getBytesAt(32),
          swizzleOfMode[bits >> 62], bits >> 49 & 7};
}

uint64_t MatrixDescriptor::encode() const {
  auto count = [](uint64_t bytes) {
    return bytes / chunkBytes & descriptorField;
  };
  uint64_t mode =
      llvm::find(swizzleOfMode, swizzleBytes) - swizzleOfMode.begin();
  return count(start) | count(leadingBytes) << 16 | count(strideBytes) << 32 |
         firstLine << 49 | mode << 62;
}

/// The address of the chunk that lies `byte` bytes into the contiguous
/// direction, at index `across` in the other.
static uint64_t locateChunk(const MatrixDescriptor &matrix, bool isTransposed,
                            uint64_t across, uint64_t byte) {
  uint64_t span = matrix.swizzleBytes;
  uint64_t toNextSpan = matrix.leadingBytes, toNextEight = matrix.strideBytes;
  if (isTransposed && span == chunkBytes)
    std::swap(toNextSpan, toNextEight);
  return swizzleAddress(matrix.start + across / 8 * toNextEight +
                            across % 8 * span + byte / span * toNextSpan +
                            byte % span,
                        span, matrix.firstLine);
}

Holder locateInWarpgroup(int64_t row, int64_t column, int64_t perRegister) {
  constexpr int64_t warpRows = 16;
  Holder holder = locateInWarp(row % warpRows, column, warpRows, perRegister);
  return {row / warpRows * warpLanes + holder.lane, holder.element};
}

/// A factor from shared memory is dealt out to the threads, line by line.
static Holder locateDealt(int64_t line, int64_t along, int64_t k) {
  int64_t element = line * k + along;
  return {element % warpgroupLanes, element / warpgroupLanes};
}

static AsyncUnits::WarpgroupState &getWarpgroupState(Thread &t) {
  return AsyncUnits::of(t).warpgroups[t.linearId / warpgroupLanes];
}

static bool readDescriptor(Lanes threads, const WarpgroupFactor &factor,
                           MatrixDescriptor &matrix) {
  Thread &first = *threads.front();
  for (Thread *t : threads)
    for (Reg reg : {factor.descriptor, factor.start})
      if (reg.count &&
          !(t->requireDefined(t->scalar(reg), "as an address") &&
            (t->scalar(reg).bits == first.scalar(reg).bits ||
             t->fail(FailureKind::InvalidOperation,
                     "the threads disagree on the address of the matrix"))))
        return false;
  matrix = MatrixDescriptor::decode(first.scalar(factor.descriptor).bits);
  matrix.start = factor.start.count ? first.scalar(factor.start).bits
                                    : widenSharedAddress(first, matrix.start);
  return requireShared(first, {matrix.start}, "the matrix");
}

static bool dealFactor(Lanes threads, const WarpgroupFactor &factor,
                       int64_t lines, int64_t k) {
  if (!factor.descriptor.count)
    return true;
  Thread &t = *threads.front();
  MatrixDescriptor matrix{};
  View view;
  int64_t start = 0, bytes = factor.type.scalar.getWidth() / 8;
  if (!readDescriptor(threads, factor, matrix) ||
      !resolve(t, {matrix.start}, llvm::Log2_64(8 * bytes), view, start))
    return false;
  // A group is checked for races as a whole, since it reads whole rows.
  std::unique_ptr<RaceShadow> races = std::move(view.buffer->races);
  llvm::scope_exit restore([&] { view.buffer->races = std::move(races); });

  std::vector<ByteRange> &ranges = getWarpgroupState(t).open.operands;
  bool isTransposed = factor.isTransposed;
  SmallVector<Slot, chunkBytes> chunk(chunkBytes / bytes);
  for (int64_t line = 0; line < lines;
       line += isTransposed ? chunk.size() : 1) {
    for (int64_t along = 0; along < k;
         along += isTransposed ? 1 : chunk.size()) {
      int64_t own = factor.skippedLines + line;
      uint64_t address = isTransposed
                             ? locateChunk(matrix, true, along, own * bytes)
                             : locateChunk(matrix, false, own, along * bytes);
      int64_t distance = address - matrix.start;
      if (!load(t, view, start + distance / bytes, chunk))
        return false;
      if (races)
        ranges.push_back({address, chunkBytes});
      for (auto [i, element] : llvm::enumerate(chunk)) {
        Holder holder = isTransposed ? locateDealt(line + i, along, k)
                                     : locateDealt(line, along + i, k);
        (*threads[holder.lane])[factor.fragment][holder.element] = element;
      }
    }
  }
  return true;
}

static bool issueProduct(Lanes threads, const WarpgroupProduct &product) {
  Thread &first = *threads.front();
  AsyncUnits::WarpgroupState &state = getWarpgroupState(first);
  if (!state.isFenced && first.machine.options.checks)
    return first.fail(FailureKind::InvalidOperation,
                      "no 'wgmma.fence' comes before this product");
  if (!state.open.start)
    state.open.start = first.pc;
  state.open.isOfOneOp &= state.open.start->op == first.pc->op;
  state.open.needsProxyFence |= product.needsProxyFence;
  return dealFactor(threads, product.a, warpgroupRows, product.k) &&
         dealFactor(threads, product.b, product.n, product.k);
}

/// A product may add to sums that are not yet waited for.
static bool startSums(Thread &t, const WarpgroupProduct &product) {
  bool adds = true;
  if (product.addsSums.count) {
    if (!t.requireDefined(t.scalar(product.addsSums), "to decide a branch"))
      return false;
    adds = t.scalar(product.addsSums).bits;
  }
  for (auto [sum, result] : llvm::zip(t[product.sums], t[product.result])) {
    result = adds ? sum : Slot();
    if (llvm::is_contained(t.machine.unfinishedSums, result.taint))
      result.taint = 0;
  }
  return true;
}

static Taint getTaintOfGroup(const Thread &t, int64_t group) {
  return t.machine.unfinishedSums[group % t.machine.unfinishedSums.size()];
}

void emitWarpgroupProduct(Decoder &d, const WarpgroupProduct &given) {
  WarpgroupProduct product = given;
  int64_t n = product.n, k = product.k;
  bool holdsA = !product.a.descriptor.count;
  if (!holdsA)
    product.a.fragment = d.temporary(warpgroupRows * k / warpgroupLanes);
  product.b.fragment = d.temporary(llvm::divideCeil(n * k, warpgroupLanes));
  d.machine.hasSubgroupJoins = true;
  for (Taint &taint : d.machine.unfinishedSums)
    if (!taint)
      taint = d.machine.addOrigin(
          {FailureKind::Poison,
           {d.getCurrentOp()->getLoc(),
            "this or another product is not yet committed and waited for"}});

  d.setCost(product.a.fragment.count + product.b.fragment.count);
  d.emitCollective({Collective::Scope::Warpgroup, [=](Lanes threads) {
                      return issueProduct(threads, product) &&
                             llvm::all_of(threads, [&](Thread *t) {
                               return startSums(*t, product);
                             });
                    }});
  auto layoutA = [&](int64_t, int64_t row, int64_t column) {
    return holdsA ? locateInWarpgroup(row, column,
                                      countPerRegister(product.a.type.scalar))
                  : locateDealt(row, column, k);
  };
  auto layoutB = [&](int64_t, int64_t row, int64_t column) {
    return locateDealt(column, row, k);
  };
  auto layoutC = [](int64_t, int64_t row, int64_t column) {
    return locateInWarpgroup(row, column);
  };
  MatrixProduct matrices{warpgroupRows,
                         n,
                         k,
                         /*blocks=*/1,
                         warpgroupLanes,
                         getFactor(product.a.fragment, product.a.type, layoutA),
                         getFactor(product.b.fragment, product.b.type, layoutB),
                         {product.result, product.sumType, layoutC},
                         product.result};
  matrices.a.isNegated = product.a.isNegated;
  matrices.b.isNegated = product.b.isNegated;
  matrices.scope = Collective::Scope::Warpgroup;
  emitTensorCoreProduct(d, matrices, product.saturates);
  d.setCost(1);
  if (d.machine.options.checks)
    d.emit([result = product.result](Thread &t) {
      const AsyncUnits::WarpgroupState &state = getWarpgroupState(t);
      Taint taint =
          getTaintOfGroup(t, state.finishedGroups + state.committed.size());
      for (Slot &sum : t[result])
        sum.taint = sum.taint ? sum.taint : taint;
    });
}

static bool emitMmaAsync(Decoder &d, const PtxInstruction &ptx) {
  constexpr int64_t bitsAlongK = 256;
  if (!ptx.shape || ptx.types.size() != 3)
    return false;
  auto [m, n, k] = *ptx.shape;
  const PtxType &sumType = ptx.types[0];
  WarpgroupFactor a{ptx.types[1], ptx[1]}, b{ptx.types[2], ptx[2]};
  int64_t width = a.type.scalar.getWidth();
  bool holdsA = ptx.operands[1].size() > 1;
  // Floats have two signs, and those of 16 bits a flag for each descriptor.
  size_t flags = !a.type.scalar.isFloat() ? 0 : width != 16 ? 2 : 4 - holdsA;
  std::optional<Reg> sums = getElementSlots(d, ptx.operands[0], sumType.scalar);
  std::optional<Reg> held = getElementSlots(d, ptx.operands[1], a.type.scalar);
  if (m != warpgroupRows || n % 8 || k * width != bitsAlongK || width < 8 ||
      width != b.type.scalar.getWidth() || ptx.operands.size() != 4 + flags ||
      !sums || !held)
    return false;
  a.isNegated = ptx.getLiteral(4) == -1;
  b.isNegated = ptx.getLiteral(5) == -1;
  a.isTransposed = flags == 4 && *ptx.getLiteral(6);
  b.isTransposed = flags > 2 && *ptx.getLiteral(3 + flags);
  if (holdsA) {
    a.descriptor = {};
    a.fragment = *held;
    emitUnpack(d, ptx.operands[1], a.type.scalar, *held);
  }
  emitUnpack(d, ptx.operands[0], sumType.scalar, *sums);
  emitWarpgroupProduct(d, {n, k, a, b, sumType.scalar, *sums, *sums, ptx[3],
                           ptx.has("satfinite")});
  emitPack(d, *sums, sumType.scalar, ptx.operands[0]);
  return true;
}

static bool emitForWarpgroup(
    Decoder &d,
    std::function<bool(Lanes, AsyncUnits::WarpgroupState &)> action) {
  d.emitCollective({Collective::Scope::Warpgroup,
                    [action = std::move(action)](Lanes threads) {
                      return action(threads, getWarpgroupState(*threads[0]));
                    }});
  return true;
}

static bool emitProductFence(Decoder &d, const PtxInstruction &) {
  return emitForWarpgroup(d, [](Lanes, AsyncUnits::WarpgroupState &state) {
    state.isFenced = true;
    return true;
  });
}

static void mergeRanges(std::vector<ByteRange> &ranges) {
  llvm::sort(ranges,
             [](ByteRange a, ByteRange b) { return a.address < b.address; });
  std::vector<ByteRange> merged;
  for (ByteRange range : ranges)
    if (merged.empty() ||
        range.address > merged.back().address + merged.back().bytes)
      merged.push_back(range);
    else
      merged.back().bytes = range.address + range.bytes - merged.back().address;
  ranges = std::move(merged);
}

/// The first lane of each warp stands for it. Gives the operands' checksum.
static std::optional<uint64_t>
readOperands(Lanes threads, const AsyncUnits::ProductGroup &group) {
  uint64_t checksum = 0;
  for (ByteRange range : group.operands) {
    for (size_t lane = 0; lane < threads.size(); lane += warpLanes) {
      llvm::SaveAndRestore blameProduct(threads[lane]->pc, group.start);
      if (!checkRange(*threads[lane], range, AccessKind::Read))
        return std::nullopt;
    }
    checksum = std::rotl(checksum, 1) ^
               llvm::xxh3_64bits(getBytes(*threads.front(), range));
  }
  return checksum;
}

static bool commitProducts(Lanes threads, AsyncUnits::WarpgroupState &state) {
  AsyncUnits::ProductGroup &group =
      state.committed.emplace_back(std::exchange(state.open, {}));
  mergeRanges(group.operands);
  std::optional<uint64_t> checksum = readOperands(threads, group);
  if (!checksum)
    return false;
  group.checksum = *checksum;
  Thread &t = *threads.front();
  llvm::SaveAndRestore blameProduct(t.pc, group.start);
  return !group.needsProxyFence ||
         llvm::all_of(group.operands, [&](ByteRange range) {
           return checkAsyncRead(t, range);
         });
}

static bool emitProductCommit(Decoder &d, const PtxInstruction &) {
  return emitForWarpgroup(d, commitProducts);
}

/// Each thread comes after the reads of all four warps, and after nothing else.
static void orderAfterReads(Lanes threads) {
  Thread &first = *threads.front();
  SyncGraph *graph = first.worker.graph;
  if (!graph)
    return;
  SmallVector<SyncNode> reads;
  for (size_t lane = 0; lane < threads.size(); lane += warpLanes)
    reads.push_back(threads[lane]->point.node);
  SyncNode end = graph->join(first, reads);
  for (Thread *t : threads)
    t->point = {graph->join(*t, {t->point.node, end}), /*isOwn=*/true,
                t->point.found};
}

static void clearTaints(MutableArrayRef<Slot> slots, ArrayRef<Taint> taints) {
  for (Slot &slot : slots)
    if (slot.taint && llvm::is_contained(taints, slot.taint))
      slot.taint = 0;
}

/// Unless they are all in `results`, sums may have been copied anywhere.
static bool finishSums(Thread &t, ArrayRef<Taint> taints,
                       const std::optional<Regs> &results) {
  constexpr uint32_t slotsPerStep = 16;
  if (results) {
    for (Reg result : *results)
      clearTaints(t[result], taints);
    return true;
  }
  for (Frame *frame : {&t.getFrame(), t.getCallerFrame()})
    if (frame)
      clearTaints({frame->slots.get(), frame->function->slotCount}, taints);
  return t.spend(t.getFrame().function->slotCount / slotsPerStep);
}

static bool waitForProducts(Lanes threads, AsyncUnits::WarpgroupState &state,
                            size_t unfinished, const Regs &results) {
  Thread &first = *threads.front();
  SmallVector<Taint> taints;
  bool areOwn = unfinished == 0;
  for (; state.committed.size() > unfinished; state.committed.pop_front()) {
    const AsyncUnits::ProductGroup &group = state.committed.front();
    Taint taint = getTaintOfGroup(first, state.finishedGroups++);
    if (!group.start || !taint)
      continue;
    std::optional<uint64_t> checksum = readOperands(threads, group);
    if (!checksum)
      return false;
    if (*checksum != group.checksum)
      return first.fail(FailureKind::DataRace,
                        "shared memory is written while a product reads it",
                        {{group.start->op->getLoc(),
                          "the product starts here, and has not been waited "
                          "for"}});
    taints.push_back(taint);
    areOwn &= group.isOfOneOp && group.start->op == first.pc->op;
  }
  if (taints.empty())
    return true;
  orderAfterReads(threads);
  std::optional<Regs> places = areOwn ? std::optional(results) : std::nullopt;
  return llvm::all_of(
      threads, [&](Thread *t) { return finishSums(*t, taints, places); });
}

static bool emitProductWait(Decoder &d, const PtxInstruction &ptx) {
  return emitForWarpgroup(
      d, [unfinished = *ptx.getLiteral(0),
          results = d.regs(d.getCurrentOp()->getResults())](
             Lanes threads, AsyncUnits::WarpgroupState &state) {
        return waitForProducts(threads, state, unfinished, results);
      });
}

ArrayRef<PtxDefinition> getWarpgroupInstructions() {
  static const PtxDefinition definitions[] = {
      {"wgmma.commit_group", "", "sync aligned", emitProductCommit},
      {"wgmma.fence", "", "sync aligned", emitProductFence},
      {"wgmma.mma_async", "Dvss|nnnn", "sync aligned satfinite", emitMmaAsync},
      {"wgmma.wait_group", "n", "sync aligned", emitProductWait}};
  return definitions;
}

} // namespace cg::interp
