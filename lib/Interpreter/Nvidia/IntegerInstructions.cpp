// Moves, comparisons and integer arithmetic, as inline assembly has them.

#include "Interpreter/Ops/Elementwise.h"
#include "Ptx.h"

using namespace mlir;

namespace cg::interp {

static bool isOnIntegers(const PtxInstruction &ptx) {
  return ptx[0].count && ptx.types.size() == 1 &&
         !ptx.types[0].scalar.isFloat();
}

/// Emits `compute` of two sources, which are extended as their type says.
template <typename Compute>
static bool emitOnTwo(Decoder &d, const PtxInstruction &ptx, Compute compute) {
  if (!isOnIntegers(ptx))
    return false;
  emitMap(
      d, ptx[0], nullptr,
      [=, type = ptx.types[0].scalar, isSigned = ptx.types[0].isSigned,
       result = ptx.operands[0].front().type](uint64_t a, uint64_t b) {
        return result.wrap(isSigned
                               ? compute(type.toSigned(a), type.toSigned(b))
                               : compute(type.wrap(a), type.wrap(b)));
      },
      ptx[1], ptx[2]);
  return true;
}

template <typename Operation>
static bool emitBitwise(Decoder &d, const PtxInstruction &ptx) {
  return emitOnTwo(d, ptx, Operation());
}

/// With a `u`, as in `equ`, it also holds if a float is NaN.
template <template <typename> typename Relation, bool IfUnordered = false>
static bool emitSetp(Decoder &d, const PtxInstruction &ptx) {
  if (!ptx[0].count || ptx.types.size() != 1 || !ptx.types[0].scalar.isFloat())
    return emitOnTwo(d, ptx, Relation<void>());
  ScalarType type = ptx.types[0].scalar;
  emitShadowMap(
      d, ptx[0],
      [=, &machine = d.machine](const Slot &a, const Slot &b) {
        std::partial_ordering order =
            type.toDouble(a.bits) <=> type.toDouble(b.bits);
        bool isInDoubt = false;
        if (machine.options.shadowing) {
          ShadowArithmetic floats(machine, type);
          order = floats.compare(floats.read(a), floats.read(b), isInDoubt);
        }
        Slot holds{order == std::partial_ordering::unordered
                       ? IfUnordered
                       : Relation<int>()((order > 0) - (order < 0), 0)};
        if (isInDoubt)
          markDoubtful(holds);
        return holds;
      },
      ptx[1], ptx[2]);
  return true;
}

/// `add`, `sub`, `mul` and `mad`. Those that read the carry flag or set it have
/// it as their last operand.
static bool emitWideArithmetic(Decoder &d, const PtxInstruction &ptx) {
  using Wide = __int128;
  StringRef name = ptx.parts.front();
  bool readsCarry = name.consume_back("c"), setsCarry = ptx.has("cc");
  bool multiplies = name.starts_with("m"), isHigh = ptx.has("hi");
  size_t count = 3 + (name == "mad") + (readsCarry || setsCarry);
  if (!isOnIntegers(ptx) || ptx.operands.size() != count ||
      multiplies != (isHigh || ptx.has("lo")))
    return false;
  Reg zero = d.constant(0), carry = ptx[count - 1], total = d.temporary();
  auto emitPart = [&](Reg result, bool isCarry) {
    emitMap(
        d, result, nullptr,
        [=, sign = name == "sub" ? -1 : 1, type = ptx.types[0].scalar,
         isSigned = ptx.types[0].isSigned](uint64_t a, uint64_t b, uint64_t c,
                                           uint64_t carried) {
          auto extend = [&](uint64_t x) -> unsigned __int128 {
            return isSigned ? Wide{type.toSigned(x)} : Wide{type.wrap(x)};
          };
          if (multiplies)
            a = extend(a) * extend(b) >> (isHigh ? type.getWidth() : 0);
          Wide sum = type.wrap(a) + sign * (Wide{type.wrap(c)} + carried);
          return isCarry ? sum != type.wrap(sum) : type.wrap(sum);
        },
        ptx[1], ptx[2], name == "mul" ? zero : ptx[2 + multiplies],
        readsCarry ? carry : zero);
  };
  emitPart(total, /*isCarry=*/false);
  if (setsCarry)
    emitPart(carry, /*isCarry=*/true);
  d.emitCopy(total, ptx[0]);
  return true;
}

/// Each of the four low nibbles of the last source picks a byte of the first
/// two, or with its high bit set, that byte's sign.
static bool emitPrmt(Decoder &d, const PtxInstruction &ptx) {
  if (!ptx[0].count)
    return false;
  emitMap(
      d, ptx[0], nullptr,
      [](uint64_t low, uint64_t high, uint64_t selectors) {
        uint64_t bytes = high << 32 | static_cast<uint32_t>(low), result = 0;
        for (unsigned place = 0; place < 4; ++place, selectors >>= 4) {
          uint64_t byte = bytes >> selectors % 8 * 8 & 0xff;
          result |= (selectors & 8 ? byte / 0x80 * 0xff : byte) << place * 8;
        }
        return result;
      },
      ptx[1], ptx[2], ptx[3]);
  return true;
}

static bool emitSelp(Decoder &d, const PtxInstruction &ptx) {
  if (!ptx[0].count)
    return false;
  d.emit([result = ptx[0], type = ptx.operands[0].front().type, first = ptx[1],
          second = ptx[2], condition = ptx[3]](Thread &t) {
    Slot chosen = t.scalar(t.scalar(condition).bits ? first : second);
    chosen.bits = type.wrap(chosen.bits);
    chosen.taint = std::max(chosen.taint, t.scalar(condition).taint);
    inheritShadow(chosen, t.scalar(condition));
    t.scalar(result) = chosen;
  });
  return true;
}

/// It also splits a register into a list, or joins one.
static bool emitMov(Decoder &d, const PtxInstruction &ptx) {
  const PtxOperand &to = ptx.operands[0], &from = ptx.operands[1];
  if (to.size() == 1 && from.size() == 1 && ptx[0].count == 1 &&
      ptx[1].count == 1) {
    emitPtx(d, "selp", {to, from, from, getPtxLiteral(d, 1)});
    return true;
  }
  ScalarType part = (to.size() > 1 ? to : from).front().type;
  std::optional<Reg> sources = getElementSlots(d, from, part);
  std::optional<Reg> results = getElementSlots(d, to, part);
  if (!sources || !results || sources->count != results->count)
    return false;
  emitUnpack(d, from, part, *sources);
  emitPack(d, *sources, part, to);
  return true;
}

ArrayRef<PtxDefinition> getIntegerInstructions() {
  static const PtxDefinition definitions[] = {
      {"add", "dss|d", "cc", emitWideArithmetic},
      {"addc", "dssd", "cc", emitWideArithmetic},
      {"and", "dss", "", emitBitwise<std::bit_and<uint64_t>>},
      {"mad", "dsss|d", "lo hi cc", emitWideArithmetic},
      {"madc", "dsssd", "lo hi cc", emitWideArithmetic},
      {"mov", "Dv", "", emitMov},
      {"mul", "dss", "lo hi", emitWideArithmetic},
      {"or", "dss", "", emitBitwise<std::bit_or<uint64_t>>},
      {"prmt", "dsss", "", emitPrmt},
      {"selp", "dsss", "", emitSelp},
      {"setp.eq", "dss", "", emitSetp<std::equal_to>},
      {"setp.equ", "dss", "", emitSetp<std::equal_to, true>},
      {"setp.ge", "dss", "", emitSetp<std::greater_equal>},
      {"setp.gt", "dss", "", emitSetp<std::greater>},
      {"setp.le", "dss", "", emitSetp<std::less_equal>},
      {"setp.lt", "dss", "", emitSetp<std::less>},
      {"setp.ne", "dss", "", emitSetp<std::not_equal_to>},
      {"setp.neu", "dss", "", emitSetp<std::not_equal_to, true>},
      {"sub", "dss|d", "cc", emitWideArithmetic},
      {"subc", "dssd", "cc", emitWideArithmetic},
      {"xor", "dss", "", emitBitwise<std::bit_xor<uint64_t>>},
      // These change only how fast a kernel runs.
      {"griddepcontrol", "", "launch_dependents wait", nullptr},
      {"nanosleep", "s", "", nullptr},
      {"prefetch", "s",
       "tensormap global local const param L1 L2 L2::evict_last "
       "L2::evict_normal",
       nullptr},
      {"setmaxnreg", "n", "inc dec sync aligned", nullptr}};
  return definitions;
}

} // namespace cg::interp
