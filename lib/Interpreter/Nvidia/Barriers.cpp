// Barriers, mbarriers and fences. To the race detector an mbarrier is an
// atomic: arrivals release, and waits acquire.

#include "Barriers.h"

#include "AsyncUnits.h"
#include "Interpreter/Core/RawAccess.h"
#include "Interpreter/Lowered/Pointers.h"
#include "Interpreter/Numerics/ShadowArithmetic.h"
#include "Interpreter/Ops/Control.h"

using namespace mlir;

namespace cg::interp {

/// The bound on the arrivals of a phase, and on its bytes.
constexpr int64_t maxMbarrierCount = (1 << 20) - 1;

namespace {
/// What the 64 bits of an mbarrier hold here.
struct MbarrierState {
  int64_t count : 21, missing : 21, bytes : 21;
  uint64_t phase : 1;
};

class Mbarrier {
public:
  explicit Mbarrier(Thread &t) : t(t) {}

  bool find(const Slot &pointer) {
    return requireShared(t, pointer, "the barrier") &&
           checkPointerAlignment(t, pointer, 8, 8) &&
           resolve(t, pointer, /*log2Bits=*/6, view, position);
  }

  bool read(AccessKind kind) {
    Slot bits;
    if (!load(t, view, position, bits, kind) ||
        !t.requireDefined(bits, "as a barrier"))
      return false;
    state = std::bit_cast<MbarrierState>(bits.bits);
    return true;
  }

  /// Orders nothing, unless the barrier is not fit to be waited for.
  bool peek() {
    Slot bits;
    if (position >= 0 && position < view.sizes[0])
      readScalars(view, position, bits);
    state = std::bit_cast<MbarrierState>(bits.bits);
    return state.count > 0 || read(AccessKind::Acquire);
  }

  bool write(AccessKind kind, Taint taint = 0) {
    return store(t, view, position, Slot{std::bit_cast<uint64_t>(state), taint},
                 kind);
  }

  /// Follows a `read`.
  bool advance(int64_t arrivals, int64_t bytes);

  MbarrierState state{};

private:
  Thread &t;
  View view;
  int64_t position = 0;
};
} // namespace

bool Mbarrier::advance(int64_t arrivals, int64_t bytes) {
  if (state.missing < arrivals)
    return t.fail(FailureKind::InvalidOperation,
                  "a phase of a barrier gets more than its " +
                      Twine(int64_t(state.count)) + " arrivals");
  if (std::abs(state.bytes + bytes) > maxMbarrierCount)
    return t.fail(FailureKind::InvalidOperation,
                  "a barrier cannot count " +
                      Twine(std::abs(state.bytes + bytes)) + " bytes");
  state.missing -= arrivals;
  state.bytes += bytes;
  // A GPU counts a copy in parts, so a phase that expects too little ends
  // early.
  bool isFull = t.machine.options.checks ? state.bytes == 0 : state.bytes <= 0;
  if (state.missing == 0 && isFull)
    state = {state.count, state.count, state.bytes, state.phase ^ 1U};
  return write(AccessKind::Atomic);
}

bool advanceMbarrier(Thread &t, const Slot &pointer, int64_t arrivals,
                     int64_t bytes) {
  Mbarrier barrier(t);
  return barrier.find(pointer) && barrier.read(AccessKind::Atomic) &&
         barrier.advance(arrivals, bytes);
}

static bool readCount(Thread &t, Reg reg, int64_t least, int64_t &count) {
  count = static_cast<uint32_t>(t.scalar(reg).bits);
  return t.requireDefined(t.scalar(reg), "as a count") &&
         ((count >= least && count <= maxMbarrierCount) ||
          t.fail(FailureKind::InvalidOperation,
                 "a barrier cannot take the count " + Twine(count)));
}

/// Lets every other thread run until it has to wait too, and goes on at `next`.
static const Instruction *giveWay(Thread &t, const Instruction *next) {
  if (!t.canPause())
    return next;
  t.pc = next;
  return nullptr;
}

/// As `giveWay`, for a thread that waits. Fails with `why` if it seems stuck.
static const Instruction *pollAgain(Thread &t, const Instruction *next,
                                    const Twine &why) {
  constexpr int64_t maxTurns = 1 << 14;
  if (++AsyncUnits::of(t).threads[t.linearId].failedPolls <= maxTurns)
    return giveWay(t, next);
  t.fail(FailureKind::DivergentBarrier, why);
  return nullptr;
}

static void endPolling(Thread &t) {
  AsyncUnits::of(t).threads[t.linearId].failedPolls = 0;
}

static bool emitMbarrierInit(Decoder &d, const PtxInstruction &ptx) {
  d.machine.hasMbarriers = true;
  d.emit([address = ptx[0], arrivals = ptx[1]](Thread &t) {
    Mbarrier barrier(t);
    int64_t count = 0;
    if (!barrier.find(readAddress(t, address)) ||
        !readCount(t, arrivals, 1, count))
      return false;
    barrier.state = {count, count, 0, 0};
    return barrier.write(AccessKind::Write);
  });
  // Threads that all initialize one barrier stay in step, as on a GPU.
  d.emit([](Thread &t) { return giveWay(t, t.pc->next); });
  return true;
}

static bool emitMbarrierInval(Decoder &d, const PtxInstruction &ptx) {
  d.emit([address = ptx[0]](Thread &t) {
    Mbarrier barrier(t);
    return barrier.find(readAddress(t, address)) &&
           barrier.write(AccessKind::Write, t.getUninitializedTaint());
  });
  return true;
}

/// The state that an arrival returns is the parity of its phase.
static bool emitArrive(Decoder &d, const PtxInstruction &ptx) {
  d.machine.hasMbarriers = true;
  bool expects = ptx.has("expect_tx");
  Reg number = ptx[2].count ? ptx[2] : d.constant(1);
  d.emit([result = ptx[0].count ? ptx[0] : d.temporary(), address = ptx[1],
          arriving = expects ? d.constant(1) : number,
          expected = expects ? number : d.constant(0),
          drops = ptx.has("arrive_drop"),
          mayComplete = !ptx.has("noComplete")](Thread &t) {
    Mbarrier barrier(t);
    int64_t arrivals = 0, bytes = 0;
    if (!readCount(t, arriving, 1, arrivals) ||
        !readCount(t, expected, 0, bytes) ||
        !barrier.find(readAddress(t, address)) ||
        !barrier.read(AccessKind::Atomic))
      return false;
    uint64_t phase = barrier.state.phase;
    t.scalar(result) = {phase};
    if (drops)
      barrier.state.count -= arrivals;
    return barrier.advance(arrivals, bytes) &&
           (mayComplete || barrier.state.phase == phase ||
            t.fail(FailureKind::InvalidOperation,
                   "an arrival that must not end its phase does"));
  });
  return true;
}

template <int Sign>
static bool emitCountBytes(Decoder &d, const PtxInstruction &ptx) {
  d.emit([address = ptx[0], count = ptx[1]](Thread &t) {
    int64_t bytes = 0;
    return readCount(t, count, 0, bytes) &&
           advanceMbarrier(t, readAddress(t, address), 0, Sign * bytes);
  });
  return true;
}

static bool emitTestWait(Decoder &d, const PtxInstruction &ptx) {
  if (!ptx[0].count)
    return false;
  d.machine.hasMbarriers = true;
  d.emit([isOver = ptx[0], address = ptx[1],
          phase = ptx[2]](Thread &t) -> const Instruction * {
    Mbarrier barrier(t);
    if (!t.requireDefined(t.scalar(phase), "as a phase") ||
        !barrier.find(readAddress(t, address)) || !barrier.peek())
      return nullptr;
    const MbarrierState &state = barrier.state;
    t.scalar(isOver) = {state.count > 0 &&
                        state.phase != t.scalar(phase).bits % 2};
    if (!t.scalar(isOver).bits)
      return pollAgain(t, t.pc->next,
                       "this phase of the barrier never ends: it lacks " +
                           Twine(int64_t(state.missing)) + " arrivals and " +
                           Twine(int64_t(state.bytes)) + " bytes");
    // Only the look that ends the wait acquires, which keeps the graph small.
    endPolling(t);
    return barrier.read(AccessKind::Acquire) ? t.pc->next : nullptr;
  });
  return true;
}

void emitPhaseWait(Decoder &d, const PtxOperand &address,
                   const PtxOperand &parity) {
  Label again = d.makeLabel();
  PtxOperand isOver = makePtxRegister(d, 1);
  d.bind(again);
  emitPtx(d, "mbarrier.try_wait.parity", {isOver, address, parity});
  d.emitJumpUnless(isOver.front().reg, again);
}

/// Sets `round` to the number of the round of barrier `id` that `t` joins.
static bool arriveAtNamed(Thread &t, Reg id, Reg threads, Slot &round) {
  auto &barriers = AsyncUnits::of(t).barriers;
  Indices numbers;
  if (!t.readIndices({id, threads}, numbers))
    return false;
  uint64_t number = numbers[0], count = numbers[1];
  if (number >= barriers.size() || !count || count % warpLanes)
    return t.fail(FailureKind::InvalidOperation, "there is no barrier " +
                                                     Twine(number) + " for " +
                                                     Twine(count) + " threads");
  AsyncUnits::NamedBarrier &barrier = barriers[number];
  round = {barrier.finishedRounds};
  barrier.arrivals.push_back(t.point.node);
  t.point.isOwn = false;
  if (barrier.arrivals.size() < count)
    return true;
  if (SyncGraph *graph = t.worker.graph)
    barrier.lastEnd = graph->join(t, barrier.arrivals);
  barrier.arrivals.clear();
  ++barrier.finishedRounds;
  return true;
}

/// Without a count of threads it is the barrier of the whole workgroup.
static bool emitNamedBarrier(Decoder &d, const PtxInstruction &ptx) {
  if (ptx.has("sync") == ptx.has("arrive"))
    return false;
  if (!ptx[1].count) {
    emitBarrier(d);
    return ptx.has("sync");
  }
  d.machine.hasSubgroupJoins = true;
  // The lanes of a warp are counted together, and so in one round.
  d.emitCollective(
      {Collective::Scope::FullSubgroup, [](Lanes) { return true; }});
  Reg id = ptx[0], round = d.temporary();
  d.emit([=, threads = ptx[1]](Thread &t) {
    return arriveAtNamed(t, id, threads, t.scalar(round));
  });
  if (ptx.has("arrive"))
    return true;
  d.emit([=](Thread &t) -> const Instruction * {
    const auto &barrier = AsyncUnits::of(t).barriers[t.scalar(id).bits];
    if (barrier.finishedRounds == t.scalar(round).bits)
      return pollAgain(t, t.pc,
                       "only " + Twine(barrier.arrivals.size()) +
                           " threads come to this barrier");
    endPolling(t);
    if (SyncGraph *graph = t.worker.graph)
      t.point = {graph->join(t, {t.point.node, barrier.lastEnd}),
                 /*isOwn=*/true, t.point.found};
    return t.pc->next;
  });
  return true;
}

static bool emitBarrierReduction(Decoder &d, const PtxInstruction &ptx) {
  if (!ptx[0].count)
    return false;
  d.emitCollective({Collective::Scope::Workgroup,
                    [result = ptx[0], condition = ptx[2], all = ptx.has("and"),
                     any = ptx.has("or")](Lanes threads) {
                      Slot total;
                      for (Thread *t : threads) {
                        const Slot &vote = t->scalar(condition);
                        total.bits += vote.bits != 0;
                        total.taint = std::max(total.taint, vote.taint);
                        inheritShadow(total, vote);
                      }
                      if (all || any)
                        total.bits = total.bits >= (all ? threads.size() : 1);
                      for (Thread *t : threads)
                        t->scalar(result) = total;
                      return true;
                    }});
  emitBarrier(d);
  return true;
}

static bool emitProxyFence(Decoder &d, const PtxInstruction &ptx) {
  if (!ptx.has("global"))
    d.emit(fenceAsyncProxy);
  return true;
}

static bool emitTensorMapFence(Decoder &d, const PtxInstruction &ptx) {
  if (ptx.has("acquire") != (ptx.operands.size() == 2))
    return false;
  if (ptx.has("acquire"))
    d.emit([address = ptx[0]](Thread &t) {
      SmallVector<uint64_t> &maps = AsyncUnits::of(t).acquiredMaps;
      if (!llvm::is_contained(maps, t.scalar(address).bits))
        maps.push_back(t.scalar(address).bits);
      return t.requireDefined(t.scalar(address), "as an address");
    });
  return true;
}

ArrayRef<PtxDefinition> getBarrierInstructions() {
  constexpr StringRef onMbarrier =
      "shared shared::cta shared::cluster cta cluster relaxed";
  constexpr StringRef onArrival = "shared shared::cta shared::cluster cta "
                                  "cluster release expect_tx noComplete";
  constexpr StringRef onWait = "shared shared::cta cta cluster acquire parity";
  static const PtxDefinition definitions[] = {
      {"bar", "s|s", "cta sync arrive", emitNamedBarrier},
      {"bar.red", "dss", "popc and or", emitBarrierReduction},
      {"barrier", "s|s", "cta sync arrive aligned", emitNamedBarrier},
      {"barrier.red", "dss", "popc and or aligned", emitBarrierReduction},
      {"fence.proxy.async", "", "global shared::cta shared::cluster",
       emitProxyFence},
      {"fence.proxy.tensormap::generic", "|ss",
       "acquire release cta cluster gpu sys", emitTensorMapFence},
      {"mbarrier.arrive", "ds|s", onArrival, emitArrive},
      {"mbarrier.arrive_drop", "ds|s", onArrival, emitArrive},
      {"mbarrier.complete_tx", "ss", onMbarrier, emitCountBytes<-1>},
      {"mbarrier.expect_tx", "ss", onMbarrier, emitCountBytes<1>},
      {"mbarrier.init", "ss", onMbarrier, emitMbarrierInit},
      {"mbarrier.inval", "s", onMbarrier, emitMbarrierInval},
      {"mbarrier.test_wait", "dss", onWait, emitTestWait},
      {"mbarrier.try_wait", "dss|s", onWait, emitTestWait},
      // Every atomic acquires and releases anyway.
      {"fence", "",
       "sc acq_rel acquire release mbarrier_init cta cluster gpu sys", nullptr},
      {"membar", "", "cta gl sys", nullptr}};
  return definitions;
}

} // namespace cg::interp
