// The ops of the spirv dialect that the lanes of a subgroup, or the threads of
// a workgroup, execute together. None of them orders memory.

#include "Interpreter/Ops/Elementwise.h"
#include "SpirvOps.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"

using namespace mlir;

namespace cg::interp {

static auto getActive(Lanes lanes) {
  return llvm::make_filter_range(lanes, std::identity());
}

/// A non-uniform op is for the lanes that reach it, and any other for all.
static void emitGroupOp(Decoder &d, Operation *op,
                        std::function<void(Lanes)> action) {
  auto scope = op->getAttrOfType<spirv::ScopeAttr>("execution_scope");
  bool needsAll = scope && !op->getName().getStringRef().contains("NonUniform");
  bool isSubgroup = !scope || scope.getValue() == spirv::Scope::Subgroup;
  if (!isSubgroup && !(needsAll && scope.getValue() == spirv::Scope::Workgroup))
    return d.emitUnsupported("of this scope");
  d.emitCollective({!isSubgroup ? Collective::Scope::Workgroup
                    : needsAll  ? Collective::Scope::Subgroup
                                : Collective::Scope::ActiveLanes,
                    [action = std::move(action)](Lanes lanes) {
                      action(lanes);
                      return true;
                    }});
}

/// The lane that lane `own` reads, given the op's second operand and the size
/// of a cluster.
using SourceLane = uint64_t (*)(uint64_t own, uint64_t operand, uint64_t size);

/// If `isUniform`, all lanes must have the same second operand.
static OpTable::Handler readingLane(SourceLane getSource, bool isUniform) {
  return [=](Decoder &d, Operation *op) {
    Regs operands = d.regs(op->getOperands());
    if (operands[1].count > 1)
      return d.emitUnsupported("with an id of several dimensions");
    if (operands.size() < 3)
      operands.push_back(d.constant(d.machine.subgroupSize));
    emitGroupOp(d, op, [=, result = d.reg(op->getResult(0))](Lanes lanes) {
      auto getChoice = [&](Thread *lane) {
        return lane->scalar(operands[1]).bits;
      };
      bool isAgreed =
          !isUniform ||
          llvm::all_equal(llvm::map_range(getActive(lanes), getChoice));
      for (auto [id, lane] : llvm::enumerate(lanes)) {
        if (!lane)
          continue;
        uint64_t source =
            getSource(id, getChoice(lane), lane->scalar(operands[2]).bits);
        Taint taint = lane->scalar(operands[1]).taint;
        if (!taint && isAgreed && source < lanes.size() && lanes[source]) {
          llvm::copy((*lanes[source])[operands[0]], (*lane)[result].begin());
          continue;
        }
        if (!taint)
          taint = lane->getPoisonTaint(
              isAgreed ? "this op reads a lane that takes no part in it"
                       : "the lanes disagree on which of them this op reads");
        llvm::fill((*lane)[result], Slot{0, taint});
      }
    });
  };
}

static void addLaneReads(OpTable &table) {
  auto add = [&](StringRef name, bool isUniform, SourceLane getSource) {
    table.add(("spirv.Group" + name).str(), readingLane(getSource, isUniform));
  };
  SourceLane chosen = [](auto, auto id, auto) { return id; };
  add("Broadcast", true, chosen);
  add("NonUniformBroadcast", true, chosen);
  add("NonUniformShuffle", false, chosen);
  add("NonUniformShuffleXor", false,
      [](auto own, auto mask, auto) { return own ^ mask; });
  add("NonUniformShuffleUp", false,
      [](auto own, auto by, auto) { return own - by; });
  add("NonUniformShuffleDown", false,
      [](auto own, auto by, auto) { return own + by; });
  add("NonUniformQuadSwap", true, [](auto own, auto direction, auto) {
    return direction < 3 ? own ^ (direction + 1) : UINT64_MAX;
  });
  add("NonUniformRotateKHR", true, [](auto own, auto by, auto size) {
    return ((own + by) & (size - 1)) + (own & ~(size - 1));
  });
}

static uint64_t getIdentityBits(CombiningKind kind, ScalarType type) {
  using enum CombiningKind;
  uint64_t ones = type.wrap(-1);
  switch (kind) {
  case MUL:
    return type.isFloat() ? type.fromDouble(1) : 1;
  case AND:
  case MINUI:
    return ones;
  case MINSI:
    return ones >> 1;
  case MAXSI:
    return ones ^ ones >> 1;
  case MINNUMF:
  case MAXNUMF:
    return type.fromDouble(kind == MINNUMF ? INFINITY : -INFINITY);
  default:
    return 0;
  }
}

namespace {
/// Combines one element of the values of some lanes.
struct LaneFold {
  void reduce(Lanes lanes) const;
  void scan(Lanes lanes, bool isInclusive) const;

  CombiningKind kind;
  ScalarType type;
  Reg value, result;
};
} // namespace

/// In a tree, as `gpu.subgroup_reduce` does.
void LaneFold::reduce(Lanes lanes) const {
  SmallVector<Slot, 64> totals;
  for (Thread *lane : getActive(lanes))
    totals.push_back(lane->scalar(value));
  for (size_t distance = 1; distance < totals.size(); distance *= 2)
    for (size_t i = 0; i + distance < totals.size(); i += 2 * distance)
      totals[i] = combine((*getActive(lanes).begin())->machine, kind, type,
                          totals[i], totals[i + distance]);
  for (Thread *lane : getActive(lanes))
    lane->scalar(result) = totals.front();
}

void LaneFold::scan(Lanes lanes, bool isInclusive) const {
  std::optional<Slot> total;
  for (Thread *lane : getActive(lanes)) {
    Slot before = total.value_or(Slot{getIdentityBits(kind, type)});
    const Slot &own = lane->scalar(value);
    total = total ? combine(lane->machine, kind, type, before, own) : own;
    lane->scalar(result) = isInclusive ? *total : before;
  }
}

static spirv::GroupOperation getGroupOperation(Operation *op) {
  auto attr = op->getAttrOfType<spirv::GroupOperationAttr>("group_operation");
  return attr ? attr.getValue() : spirv::GroupOperation::Reduce;
}

static OpTable::Handler foldingLanes(CombiningKind kind) {
  return [=](Decoder &d, Operation *op) {
    using enum spirv::GroupOperation;
    spirv::GroupOperation operation = getGroupOperation(op);
    APInt size(64, Accessor::maxThreads);
    if (operation > ClusteredReduce ||
        (operation == ClusteredReduce &&
         !matchPattern(op->getOperands().back(), m_ConstantInt(&size))))
      return d.emitUnsupported("with this group operation");
    if (operation == ClusteredReduce &&
        (size.isZero() || size.ugt(d.machine.subgroupSize)))
      return d.emitFailure(FailureKind::InvalidOperation,
                           "a cluster spans " + Twine(size.getZExtValue()) +
                               " lanes, but a subgroup has " +
                               Twine(d.machine.subgroupSize));
    emitGroupOp(
        d, op,
        [=, cluster = size.getZExtValue(),
         type = ScalarType::of(op->getResult(0).getType()),
         value = d.reg(op->getOperand(0)),
         result = d.reg(op->getResult(0))](Lanes lanes) {
          for (uint32_t i = 0; i < result.count; ++i) {
            LaneFold fold{kind, type, value.slice(i, 1), result.slice(i, 1)};
            if (operation == InclusiveScan || operation == ExclusiveScan)
              fold.scan(lanes, operation == InclusiveScan);
            else
              for (size_t at = 0; at < lanes.size(); at += cluster)
                fold.reduce(lanes.drop_front(at).take_front(cluster));
          }
        });
  };
}

static void addLaneFolds(OpTable &table) {
  using enum CombiningKind;
  constexpr std::pair<StringRef, CombiningKind> folds[] = {
      {"FAdd IAdd NonUniformFAdd NonUniformIAdd", ADD},
      {"NonUniformFMul NonUniformIMul", MUL},
      {"FMax NonUniformFMax", MAXNUMF},
      {"FMin NonUniformFMin", MINNUMF},
      {"SMax NonUniformSMax", MAXSI},
      {"SMin NonUniformSMin", MINSI},
      {"UMax NonUniformUMax", MAXUI},
      {"UMin NonUniformUMin", MINUI},
      {"NonUniformBitwiseAnd NonUniformLogicalAnd NonUniformAll", AND},
      {"NonUniformBitwiseOr NonUniformLogicalOr NonUniformAny", OR},
      {"NonUniformBitwiseXor NonUniformLogicalXor", XOR}};
  for (auto [names, kind] : folds)
    for (StringRef name : llvm::split(names, ' '))
      table.add(("spirv.Group" + name).str(), foldingLanes(kind));
  table.add("spirv.KHR.GroupFMul", foldingLanes(MUL));
  table.add("spirv.KHR.GroupIMul", foldingLanes(MUL));
}

static void decodeElect(Decoder &d, Operation *op) {
  emitGroupOp(d, op, [result = d.reg(op->getResult(0))](Lanes lanes) {
    for (Thread *lane : getActive(lanes))
      lane->scalar(result) = {lane == *getActive(lanes).begin()};
  });
}

static void dependOnVote(Slot &result, const Slot &vote) {
  result.taint = std::max(result.taint, vote.taint);
  inheritShadow(result, vote);
}

static void decodeAllEqual(Decoder &d, Operation *op) {
  emitGroupOp(d, op,
              [type = ScalarType::of(op->getOperand(0).getType()),
               value = d.reg(op->getOperand(0)),
               result = d.reg(op->getResult(0))](Lanes lanes) {
                Slot verdict{1};
                Thread &first = **getActive(lanes).begin();
                for (Thread *lane : getActive(lanes))
                  for (auto [a, b] : llvm::zip(first[value], (*lane)[value])) {
                    verdict.bits &= type.isFloat() ? type.toDouble(a.bits) ==
                                                         type.toDouble(b.bits)
                                                   : a.bits == b.bits;
                    dependOnVote(verdict, b);
                  }
                for (Thread *lane : getActive(lanes))
                  lane->scalar(result) = verdict;
              });
}

/// A ballot is four words.
constexpr size_t ballotLanes = 128;

static void decodeSpirvBallot(Decoder &d, Operation *op) {
  emitGroupOp(d, op,
              [vote = d.reg(op->getOperand(0)),
               result = d.reg(op->getResult(0))](Lanes lanes) {
                std::array<Slot, 4> words;
                for (auto [id, lane] :
                     llvm::enumerate(lanes.take_front(ballotLanes)))
                  if (lane) {
                    words[id / 32].bits |= lane->scalar(vote).bits << id % 32;
                    dependOnVote(words[id / 32], lane->scalar(vote));
                  }
                for (Thread *lane : getActive(lanes))
                  llvm::copy(words, (*lane)[result].begin());
              });
}

/// `compute` takes the bits of a ballot that belong to the lanes in question.
static OpTable::Handler readingBallot(MaybeBits (*compute)(const APInt &)) {
  return [=](Decoder &d, Operation *op) {
    d.emit([=, operation = getGroupOperation(op),
            ballot = d.reg(op->getOperand(0)),
            result = d.reg(op->getResult(0))](Thread &t) {
      size_t count = t.machine.subgroupSize;
      if (operation != spirv::GroupOperation::Reduce)
        count = t.linearId % count +
                (operation == spirv::GroupOperation::InclusiveScan);
      Slot answer;
      APInt bits(ballotLanes, 0);
      for (size_t id = 0; id < std::min(count, ballotLanes); ++id) {
        bits.setBitVal(id, t[ballot][id / 32].bits >> id % 32 & 1);
        dependOnVote(answer, t[ballot][id / 32]);
      }
      MaybeBits computed = compute(bits);
      answer.bits = computed.value_or(0);
      if (!computed && !answer.taint)
        answer.taint = t.getPoisonTaint("this ballot has no bit set");
      t.scalar(result) = answer;
    });
  };
}

void addSpirvGroupOps(OpTable &table) {
  addLaneReads(table);
  addLaneFolds(table);
  table.add("spirv.GroupNonUniformElect", decodeElect);
  table.add("spirv.GroupNonUniformAllEqual", decodeAllEqual);
  table.add("spirv.GroupNonUniformBallot", decodeSpirvBallot);
  table.add("spirv.KHR.SubgroupBallot", decodeSpirvBallot);
  table.add("spirv.GroupNonUniformBallotBitCount",
            readingBallot([](const APInt &bits) -> MaybeBits {
              return bits.popcount();
            }));
  table.add("spirv.GroupNonUniformBallotFindLSB",
            readingBallot([](const APInt &bits) {
              return !bits ? MaybeBits() : bits.countr_zero();
            }));
  table.add("spirv.GroupNonUniformBallotFindMSB",
            readingBallot([](const APInt &bits) {
              return !bits ? MaybeBits() : bits.logBase2();
            }));
}

} // namespace cg::interp
