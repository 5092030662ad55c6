// The instructions by which the lanes of a wave read each other, as AMD's ISA
// manuals define them.

#include "Interpreter/Lowered/Lanes.h"
#include "Interpreter/Ops/Elementwise.h"
#include "Intrinsics.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"

using namespace mlir;

namespace cg::interp::amd {

constexpr uint64_t bankLanes = 4, rowLanes = 16, halfWave = 32;
/// In the place of a lane's number.
constexpr uint64_t noLane = UINT64_MAX, noWrite = noLane - 1;

namespace {
/// What a lane gets whose source is not active, or does not exist.
enum class Absent { Old, Zero, Poison };

/// Each lane reads `value` in the lane that `getSource` names.
struct Permutation {
  void emit(Decoder &d) const;

  Reg value, result;
  Absent absent;
  std::function<uint64_t(Thread &, uint64_t lane)> getSource;
  /// What `getSource` reads.
  Regs selectors = {};
  /// What a lane keeps that is not written.
  Reg old = {};
};
} // namespace

void Permutation::emit(Decoder &d) const {
  if (value.count != result.count || (old.count && old.count != result.count))
    return d.emitUnsupported("whose result is unlike its operands");
  emitForEachLane(d, [*this](Lanes lanes, Thread &t) {
    for (Reg selector : selectors)
      if (!t.requireDefined(t.scalar(selector), "to choose a lane"))
        return false;
    uint64_t source = getSource(t, ids::lane(t));
    if (source < lanes.size() && lanes[source])
      llvm::copy((*lanes[source])[value], t[result].begin());
    else if (source == noWrite || absent == Absent::Old)
      llvm::copy(t[old], t[result].begin());
    else if (absent == Absent::Zero)
      llvm::fill(t[result], Slot());
    else
      llvm::fill(t[result],
                 Slot{0, t.getPoisonTaint(
                             "this op reads a lane that takes no part in it")});
    return true;
  });
}

/// With `fetchesInactive`, a lane reads whatever an idle lane's register holds.
static Absent getAbsent(bool fetchesInactive, bool boundControl) {
  return fetchesInactive ? Absent::Poison
         : boundControl  ? Absent::Zero
                         : Absent::Old;
}

/// The values of DPP_CTRL. The low four bits of some hold an amount.
enum DppControl : uint64_t {
  QuadPermutation = 0,
  RowShiftLeft = 0x100,
  RowShiftRight = 0x110,
  RowRotateRight = 0x120,
  WaveShiftLeft = 0x130,
  WaveRotateLeft = 0x134,
  WaveShiftRight = 0x138,
  WaveRotateRight = 0x13c,
  RowMirror = 0x140,
  RowHalfMirror = 0x141,
  RowBroadcast15 = 0x142,
  RowBroadcast31 = 0x143,
  RowShare = 0x150,
  RowXorMask = 0x160,
};

static uint64_t permuteQuad(uint64_t lane, uint64_t fields) {
  return lane / 4 * 4 + (fields >> (lane % 4 * 2)) % 4;
}

/// Nothing if `control` is reserved.
static std::optional<uint64_t> findDppSource(uint64_t control, uint64_t lane,
                                             uint64_t waveSize) {
  if (control < RowShiftLeft)
    return permuteQuad(lane, control);
  uint64_t amount = control % rowLanes, place = lane % rowLanes;
  uint64_t row = lane - place;
  switch (control - amount) {
  case RowShiftLeft:
    return place + amount < rowLanes ? lane + amount : noLane;
  case RowShiftRight:
    return place >= amount ? lane - amount : noLane;
  case RowRotateRight:
    return row + (place - amount) % rowLanes;
  case RowShare:
    return row + amount;
  case RowXorMask:
    return lane ^ amount;
  default:
    break;
  }
  switch (control) {
  case WaveShiftLeft:
    return lane + 1;
  case WaveRotateLeft:
    return (lane + 1) % waveSize;
  case WaveShiftRight:
    return lane ? lane - 1 : noLane;
  case WaveRotateRight:
    return (lane + waveSize - 1) % waveSize;
  case RowMirror:
    return lane ^ 15;
  case RowHalfMirror:
    return lane ^ 7;
  case RowBroadcast15:
    return row ? row - 1 : noLane;
  case RowBroadcast31:
    return lane >= halfWave ? halfWave - 1 : noLane;
  default:
    return std::nullopt;
  }
}

static void emitDpp(Decoder &d, Value old, Value value, Value result,
                    uint64_t control, uint64_t rowMask, uint64_t bankMask,
                    bool boundControl) {
  uint64_t waveSize = d.machine.subgroupSize;
  if (!findDppSource(control, 0, waveSize))
    return d.emitUnsupported("in this mode");
  auto getSource = [=](Thread &, uint64_t lane) {
    bool isWritten = (rowMask >> lane / rowLanes) &
                     (bankMask >> lane % rowLanes / bankLanes) & 1;
    return isWritten ? *findDppSource(control, lane, waveSize) : noWrite;
  };
  Permutation{
      d.reg(value), d.reg(result), getAbsent(false, boundControl), getSource,
      {},           d.reg(old)}
      .emit(d);
}

static void decodeUpdateDpp(Decoder &d, const IntrinsicCall &call) {
  emitDpp(d, call["old"], call["value"], call.getResult(),
          call.getNumber("dppCtrl"), call.getNumber("rowMask"),
          call.getNumber("bankMask"), call.getNumber("boundCtrl"));
}

static void decodeDpp(Decoder &d, amdgpu::DPPOp op) {
  // In the order of `amdgpu::DPPPerm`.
  constexpr DppControl controls[] = {
      QuadPermutation, RowShiftLeft,   RowShiftRight,   RowRotateRight,
      WaveShiftLeft,   WaveShiftRight, WaveRotateRight, WaveRotateLeft,
      RowMirror,       RowHalfMirror,  RowBroadcast15,  RowBroadcast31};
  if (isView(op.getType()))
    return d.emitUnsupported("of a memref or a tensor");
  uint64_t control = controls[static_cast<size_t>(op.getKind())];
  Attribute argument = op.getPermArgumentAttr();
  if (auto amount = dyn_cast_if_present<IntegerAttr>(argument))
    control += amount.getInt();
  if (auto quad = dyn_cast_if_present<ArrayAttr>(argument))
    for (auto [i, lane] : llvm::enumerate(quad.getAsValueRange<IntegerAttr>()))
      control |= lane.getZExtValue() << 2 * i;
  emitDpp(d, op.getOld(), op.getSrc(), op, control, op.getRowMask(),
          op.getBankMask(), op.getBoundCtrl());
}

/// Two words hold four bits for each lane of a row. They choose a lane in the
/// row that lies `rowFlip` lanes away.
static auto permutingRows(uint64_t rowFlip) {
  return [=](Decoder &d, const IntrinsicCall &call) {
    Regs words = d.regs({call["low"], call["high"]});
    auto getSource = [=](Thread &t, uint64_t lane) {
      uint64_t place = lane % rowLanes;
      return ((lane - place) ^ rowFlip) +
             (t.scalar(words[place / 8]).bits >> place % 8 * 4) % rowLanes;
    };
    Permutation{d.reg(call["value"]),
                d.reg(call.getResult()),
                getAbsent(call.getNumber("fi"), call.getNumber("boundControl")),
                getSource,
                words,
                d.reg(call["old"])}
        .emit(d);
  };
}

/// Swaps the odd rows of the first operand with the even rows of the second.
static auto swappingRows(uint64_t length) {
  return [=](Decoder &d, const IntrinsicCall &call) {
    Regs operands = d.regs({call["first"], call["second"]});
    Reg results = d.reg(call.getResult());
    if (results.count != 2)
      return d.emitUnsupported("whose result is no pair");
    for (uint32_t i = 0; i < 2; ++i) {
      auto getSource = [=](Thread &, uint64_t lane) {
        return lane / length % 2 == i ? noWrite : lane ^ length;
      };
      Permutation{
          operands[1 - i],
          results.slice(i, 1),
          getAbsent(call.getNumber("fi"), call.getNumber("boundControl")),
          getSource,
          {},
          operands[i]}
          .emit(d);
    }
  };
}

static void decodePermlaneSwap(Decoder &d, amdgpu::PermlaneSwapOp op) {
  auto getSource = [length = op.getRowLength()](Thread &, uint64_t lane) {
    return lane ^ length;
  };
  Permutation{d.reg(op.getSrc()),
              d.reg(op),
              getAbsent(op.getFetchInactive(), op.getBoundCtrl()),
              getSource,
              {},
              d.reg(op.getSrc())}
      .emit(d);
}

static void decodeSwapHalves(Decoder &d, const IntrinsicCall &call) {
  auto getSource = [](Thread &t, uint64_t lane) {
    return (lane ^ halfWave) % t.machine.subgroupSize;
  };
  Permutation{d.reg(call["value"]), d.reg(call.getResult()), Absent::Poison,
              getSource}
      .emit(d);
}

static void emitSwizzle(Decoder &d, Value value, Value result,
                        uint64_t pattern) {
  constexpr uint64_t firstOfQuads = 0x8000, firstOfOthers = 0x8100;
  if (pattern >= firstOfOthers)
    return d.emitUnsupported("in this mode");
  auto getSource = [=](Thread &, uint64_t lane) {
    if (pattern >= firstOfQuads)
      return permuteQuad(lane, pattern);
    // Masks to and, or and xor with, of five bits each.
    return lane / halfWave * halfWave +
           (((lane & pattern) | pattern >> 5) ^ pattern >> 10) % halfWave;
  };
  Permutation{d.reg(value), d.reg(result), Absent::Zero, getSource}.emit(d);
}

static void decodeDsSwizzle(Decoder &d, const IntrinsicCall &call) {
  emitSwizzle(d, call["value"], call.getResult(), call.getNumber("pattern"));
}

static void decodeSwizzleBitMode(Decoder &d, amdgpu::SwizzleBitModeOp op) {
  emitSwizzle(d, op.getSrc(), op,
              op.getAndMask() | op.getOrMask() << 5 | op.getXorMask() << 10);
}

/// The operand `lane` counts in `unit`s.
static auto readingLane(uint64_t unit, Absent absent) {
  return [=](Decoder &d, const IntrinsicCall &call) {
    Reg chosen = d.reg(call["lane"]);
    auto getSource = [=](Thread &t, uint64_t) {
      return t.scalar(chosen).bits / unit % t.machine.subgroupSize;
    };
    Permutation{d.reg(call["value"]),
                d.reg(call.getResult()),
                absent,
                getSource,
                {chosen}}
        .emit(d);
  };
}

static void decodeReadFirstLane(Decoder &d, const IntrinsicCall &call) {
  if (call["value"].getType() != call.getResult().getType())
    return d.emitUnsupported("whose result is unlike its operand");
  emitForEachLane(d,
                  [value = d.reg(call["value"]),
                   result = d.reg(call.getResult())](Lanes lanes, Thread &t) {
                    Thread &first = **llvm::find_if(lanes, std::identity());
                    llvm::copy(first[value], t[result].begin());
                    return true;
                  });
}

static void decodeBallot(Decoder &d, const IntrinsicCall &call) {
  Type type = call.getResult().getType();
  if (!type.isInteger())
    return d.emitUnsupported("whose result is no integer");
  emitForEachLane(d,
                  [members = ScalarType::of(type).wrap(-1),
                   condition = d.reg(call["condition"]),
                   result = d.reg(call.getResult())](Lanes lanes, Thread &t) {
                    t.scalar(result) = collectBallot(lanes, condition, members);
                    return true;
                  });
}

/// Adds to `start` the bits of `mask` that stand for lower lanes, among the 32
/// from `firstLane`.
static auto countingLowerLanes(int64_t firstLane) {
  return [=](Decoder &d, const IntrinsicCall &call) {
    d.emit([=, mask = d.reg(call["mask"]), start = d.reg(call["start"]),
            result = d.reg(call.getResult())](Thread &t) {
      int64_t lower = std::clamp<int64_t>(ids::lane(t) - firstLane, 0, 32);
      int count = std::popcount(t.scalar(mask).bits &
                                llvm::maskTrailingOnes<uint64_t>(lower));
      t.scalar(result) = {
          static_cast<uint32_t>(t.scalar(start).bits + count),
          std::max(t.scalar(mask).taint, t.scalar(start).taint)};
    });
  };
}

void addLaneIntrinsics(Intrinsics &intrinsics) {
  StringRef permlane = "old value low high #fi #boundControl -> read";
  StringRef swap = "first second #fi #boundControl -> both";
  llvm::append_range(
      intrinsics,
      Intrinsics{
          {"ballot", "condition -> mask", decodeBallot},
          {"ds.bpermute", "lane value -> read", readingLane(4, Absent::Zero)},
          {"ds.swizzle", "value #pattern -> read", decodeDsSwizzle},
          {"mbcnt.hi", "mask start -> count", countingLowerLanes(halfWave)},
          {"mbcnt.lo", "mask start -> count", countingLowerLanes(0)},
          {"permlane16", permlane, permutingRows(0)},
          {"permlane16.swap", swap, swappingRows(rowLanes)},
          {"permlane32.swap", swap, swappingRows(halfWave)},
          {"permlane64", "value -> read", decodeSwapHalves},
          {"permlanex16", permlane, permutingRows(rowLanes)},
          {"readfirstlane", "value -> read", decodeReadFirstLane},
          {"readlane", "value lane -> read", readingLane(1, Absent::Poison)},
          {"update.dpp",
           "old value #dppCtrl #rowMask #bankMask #boundCtrl -> read",
           decodeUpdateDpp}});
}

void addLaneOps(OpTable &table) {
  table.add(decodeDpp, decodePermlaneSwap, decodeSwizzleBitMode);
}

} // namespace cg::interp::amd
