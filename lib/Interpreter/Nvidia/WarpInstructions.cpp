// The instructions by which the lanes of a warp read each other.

#include "Interpreter/Lowered/Lanes.h"
#include "Interpreter/Ops/Elementwise.h"
#include "Ptx.h"

using namespace mlir;

namespace cg::interp {

static uint64_t getActiveMask(Lanes lanes) {
  uint64_t mask = 0;
  for (auto [id, lane] : llvm::enumerate(lanes))
    mask |= uint64_t{lane != nullptr} << id;
  return mask;
}

/// Runs for one lane, and is given a bit for each lane that takes part.
using WarpAction = std::function<bool(Lanes, Thread &, uint64_t)>;

/// For an instruction whose last operand names the lanes that take part. Those
/// of them that are absent are taken to have exited.
static bool emitWarpSync(Decoder &d, const PtxInstruction &ptx,
                         WarpAction action) {
  emitForEachLane(d, [mask = ptx[ptx.operands.size() - 1],
                      action = std::move(action)](Lanes lanes, Thread &t) {
    if (!t.requireDefined(t.scalar(mask), "to choose a lane"))
      return false;
    if (t.machine.options.checks && !(t.scalar(mask).bits >> ids::lane(t) & 1))
      return t.fail(FailureKind::InvalidOperation,
                    "the lane is not in the mask of the members");
    return action(lanes, t, t.scalar(mask).bits & getActiveMask(lanes));
  });
  return true;
}

/// The two scalars of a destination `d|p`, with scratch for a missing one.
static std::optional<std::pair<Reg, Reg>>
getValueAndFlag(Decoder &d, const PtxInstruction &ptx) {
  const PtxOperand &both = ptx.operands[0];
  if (both.size() > 2 || both.front().reg.count != 1 ||
      both.back().reg.count != 1)
    return std::nullopt;
  return {
      {both.front().reg, both.size() > 1 ? both.back().reg : d.temporary()}};
}

namespace {
enum class ShuffleMode { Up, Down, Butterfly, Index };
} // namespace

/// The lane that `lane` reads, if that is in range. `control` has the clamp in
/// its low bits, and from bit 8 those that tell the segment.
static std::optional<int64_t> findShuffleSource(ShuffleMode mode, int64_t lane,
                                                uint64_t operand,
                                                uint64_t control) {
  using enum ShuffleMode;
  int64_t offset = operand % warpLanes;
  int64_t clamp = control % warpLanes, segment = (control >> 8) % warpLanes;
  int64_t first = lane & segment, bound = first | (clamp & ~segment);
  if (mode == Up)
    return lane - offset >= bound ? std::optional(lane - offset) : std::nullopt;
  int64_t source = mode == Down        ? lane + offset
                   : mode == Butterfly ? lane ^ offset
                                       : first | (offset & ~segment);
  return source <= bound ? std::optional(source) : std::nullopt;
}

template <ShuffleMode Mode>
static bool emitShfl(Decoder &d, const PtxInstruction &ptx) {
  auto results = getValueAndFlag(d, ptx);
  if (!results)
    return false;
  // The destination may be the source.
  Reg value = d.temporary();
  d.emitCopy(ptx[1], value);
  return emitWarpSync(
      d, ptx,
      [=, offset = ptx[2], control = ptx[3]](Lanes lanes, Thread &t,
                                             uint64_t members) {
        if (!t.requireDefined(t.scalar(offset), "to choose a lane") ||
            !t.requireDefined(t.scalar(control), "to choose a lane"))
          return false;
        std::optional<int64_t> inRange = findShuffleSource(
            Mode, ids::lane(t), t.scalar(offset).bits, t.scalar(control).bits);
        int64_t source = inRange.value_or(ids::lane(t));
        Slot &result = t.scalar(results->first);
        result = lanes[source] ? lanes[source]->scalar(value) : Slot();
        if (!(members >> source & 1))
          result.taint =
              t.getPoisonTaint("this op reads a lane that takes no part in it");
        t.scalar(results->second) = {inRange.has_value()};
        return true;
      });
}

/// As `emitWarpSync`, for a result that `compute` makes of each member's copy
/// of the first source.
static bool emitOverMembers(
    Decoder &d, const PtxInstruction &ptx,
    std::function<Slot(Lanes, Thread &, uint64_t members, Reg)> compute) {
  if (!ptx[0].count)
    return false;
  Reg value = d.temporary();
  d.emitCopy(ptx[1], value);
  return emitWarpSync(d, ptx,
                      [=, result = ptx[0], compute = std::move(compute)](
                          Lanes lanes, Thread &t, uint64_t members) {
                        t.scalar(result) = compute(lanes, t, members, value);
                        return true;
                      });
}

static bool emitVote(Decoder &d, const PtxInstruction &ptx) {
  return emitOverMembers(
      d, ptx,
      [all = ptx.has("all"), any = ptx.has("any"),
       isBallot = ptx.has("ballot")](Lanes lanes, Thread &, uint64_t members,
                                     Reg condition) {
        Slot votes = collectBallot(lanes, condition, members);
        bool isAll = votes.bits == members, isAny = votes.bits != 0;
        if (!isBallot)
          votes.bits = all ? isAll : any ? isAny : isAll || !isAny;
        return votes;
      });
}

template <CombiningKind Signed, CombiningKind Unsigned = Signed>
static bool emitRedux(Decoder &d, const PtxInstruction &ptx) {
  PtxType word = ptx.types.empty() ? *PtxType::find(d, "b32") : ptx.types[0];
  if (word.scalar.isFloat())
    return false;
  return emitOverMembers(
      d, ptx,
      [type = word.scalar, kind = word.isSigned ? Signed : Unsigned](
          Lanes lanes, Thread &t, uint64_t members, Reg value) {
        std::optional<Slot> total;
        for (auto [id, lane] : llvm::enumerate(lanes))
          if (members >> id & 1)
            total = total ? combine(t.machine, kind, type, *total,
                                    lane->scalar(value))
                          : lane->scalar(value);
        return total.value_or(Slot());
      });
}

static bool emitMatchAny(Decoder &d, const PtxInstruction &ptx) {
  return emitOverMembers(
      d, ptx, [](Lanes lanes, Thread &t, uint64_t members, Reg value) {
        Slot equals;
        for (auto [id, lane] : llvm::enumerate(lanes)) {
          if (!(members >> id & 1))
            continue;
          const Slot &other = lane->scalar(value);
          equals.bits |= uint64_t{other.bits == t.scalar(value).bits} << id;
          equals.taint = std::max(equals.taint, other.taint);
          inheritShadow(equals, other);
        }
        return equals;
      });
}

/// Which lane is elected is left open. A GPU takes the lowest.
static bool emitElect(Decoder &d, const PtxInstruction &ptx) {
  auto results = getValueAndFlag(d, ptx);
  return results && ptx.operands[0].size() == 2 &&
         emitWarpSync(d, ptx, [=](Lanes, Thread &t, uint64_t members) {
           uint64_t leader = std::countr_zero(members);
           t.scalar(results->first) = {leader};
           t.scalar(results->second) = {std::cmp_equal(leader, ids::lane(t))};
           return true;
         });
}

static bool emitActiveMask(Decoder &d, const PtxInstruction &ptx) {
  if (!ptx[0].count)
    return false;
  emitForEachLane(d, [result = ptx[0]](Lanes lanes, Thread &t) {
    t.scalar(result) = {getActiveMask(lanes)};
    return true;
  });
  return true;
}

/// Unlike the others, it orders the accesses of its members to memory.
static bool emitWarpBarrier(Decoder &d, const PtxInstruction &ptx) {
  d.machine.hasSubgroupJoins = true;
  return emitWarpSync(d, ptx, [](Lanes lanes, Thread &t, uint64_t members) {
    if (std::countr_zero(members) != ids::lane(t))
      return true;
    SmallVector<Thread *, warpLanes> threads;
    for (auto [id, lane] : llvm::enumerate(lanes))
      if (members >> id & 1)
        threads.push_back(lane);
    SyncGraph::joinThreads(threads);
    return true;
  });
}

ArrayRef<PtxDefinition> getWarpInstructions() {
  using enum CombiningKind;
  static const PtxDefinition definitions[] = {
      {"activemask", "d", "", emitActiveMask},
      {"bar.warp.sync", "s", "", emitWarpBarrier},
      {"elect.sync", "Ds", "", emitElect},
      {"match.any.sync", "dss", "", emitMatchAny},
      {"redux.sync.add", "dss", "", emitRedux<ADD>},
      {"redux.sync.and", "dss", "", emitRedux<AND>},
      {"redux.sync.max", "dss", "", emitRedux<MAXSI, MAXUI>},
      {"redux.sync.min", "dss", "", emitRedux<MINSI, MINUI>},
      {"redux.sync.or", "dss", "", emitRedux<OR>},
      {"redux.sync.xor", "dss", "", emitRedux<XOR>},
      {"shfl.sync.bfly", "Dssss", "", emitShfl<ShuffleMode::Butterfly>},
      {"shfl.sync.down", "Dssss", "", emitShfl<ShuffleMode::Down>},
      {"shfl.sync.idx", "Dssss", "", emitShfl<ShuffleMode::Index>},
      {"shfl.sync.up", "Dssss", "", emitShfl<ShuffleMode::Up>},
      {"vote.sync", "dss", "all any uni ballot", emitVote}};
  return definitions;
}

} // namespace cg::interp
