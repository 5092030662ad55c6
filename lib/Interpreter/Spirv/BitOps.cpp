// The ops with which SPIR-V code packs narrow values into words and takes them
// out again. Each value keeps its own taint and shadow on the way.

#include "Access.h"
#include "Interpreter/Ops/Elementwise.h"
#include "SpirvOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace cg::interp {

static unsigned getScalarWidth(Value value) {
  return ScalarType::of(value.getType()).getWidth();
}

/// Whether the bits of `slot` differ in more than their values.
static bool hasParts(const Slot &slot) {
  return slot.taint || (slot.tag && Word::isPacked(slot));
}

/// Gives `result` what it owes to an operand that says which bits to move.
static void dependOn(Slot &result, const Slot &position) {
  if (!position.taint && position.tag != doubtfulTag)
    return;
  result.taint = std::max(result.taint, position.taint);
  if (!isShadowPair(result))
    result.magnitude = 0;
  if (position.tag == doubtfulTag)
    markDoubtful(result);
}

static OpTable::Handler masking(bool isOr) {
  return [=](Decoder &d, Operation *op) {
    d.emit([=, width = getScalarWidth(op->getResult(0)),
            lhs = d.reg(op->getOperand(0)), rhs = d.reg(op->getOperand(1)),
            result = d.reg(op->getResult(0))](Thread &t) {
      for (uint32_t i = 0; i < result.count; ++i) {
        const Slot &a = t[lhs][i], &b = t[rhs][i];
        Slot &out = t[result][i];
        if (hasParts(a) || hasParts(b)) {
          out = Word(a, width).combine(Word(b, width), isOr).toSlot();
          continue;
        }
        out = {isOr ? a.bits | b.bits : a.bits & b.bits};
        if (a.tag | b.tag) {
          inheritShadow(out, a);
          inheritShadow(out, b);
        }
      }
    });
  };
}

static Word makeZeros(unsigned count) { return Word().extend(count); }

namespace {
enum class ShiftKind { Left, RightLogical, RightArithmetic };
} // namespace

template <ShiftKind Kind>
static Slot shiftSlot(ScalarType type, const Slot &value, unsigned amount) {
  unsigned width = type.getWidth();
  if (Kind == ShiftKind::Left &&
      (hasParts(value) || (value.tag && amount % 8 == 0)))
    return makeZeros(amount)
        .append(Word(value, width).extract(0, width - amount))
        .toSlot();
  if (hasParts(value))
    return Word(value, width)
        .extract(amount, width - amount)
        .extend(width, Kind == ShiftKind::RightArithmetic)
        .toSlot();
  Slot result{type.wrap(Kind == ShiftKind::Left ? value.bits << amount
                        : Kind == ShiftKind::RightLogical
                            ? value.bits >> amount
                            : type.toSigned(value.bits) >> amount)};
  if (value.tag)
    inheritShadow(result, value);
  return result;
}

template <ShiftKind Kind>
static void decodeSpirvShift(Decoder &d, Operation *op) {
  if (Kind != ShiftKind::Left)
    emitElementCheck(d, op);
  d.emit([type = ScalarType::of(op->getResult(0).getType()),
          values = d.reg(op->getOperand(0)), amounts = d.reg(op->getOperand(1)),
          result = d.reg(op->getResult(0))](Thread &t) {
    for (uint32_t i = 0; i < result.count; ++i) {
      const Slot &value = t[values][i], &amount = t[amounts][i];
      Slot &out = t[result][i];
      if (amount.bits < type.getWidth())
        out = shiftSlot<Kind>(type, value, amount.bits);
      else
        out = {0, value.taint || amount.taint
                      ? value.taint
                      : t.getPoisonTaint(
                            "this shift is as wide as its type, or wider")};
      dependOn(out, amount);
      if (amount.tag && !out.tag)
        inheritShadow(out, amount);
    }
  });
}

/// The last two operands are the first bit of a field and its length. `compute`
/// takes those, after the words of the first operand and the one before them.
template <typename Compute>
static void emitFieldOp(Decoder &d, Operation *op, Compute compute) {
  Regs operands = d.regs(op->getOperands());
  d.emit([=, width = getScalarWidth(op->getResult(0)), base = operands.front(),
          other = operands.end()[-3], offset = operands.end()[-2],
          length = operands.back(),
          result = d.reg(op->getResult(0))](Thread &t) {
    uint64_t first = t.scalar(offset).bits, count = t.scalar(length).bits;
    for (uint32_t i = 0; i < result.count; ++i) {
      Slot &out = t[result][i];
      if (first > width || count > width - first)
        out = {0, t.getPoisonTaint("this field lies outside its integer")};
      else
        out = compute(Word(t[base][i], width), Word(t[other][i], width), first,
                      count)
                  .toSlot();
      dependOn(out, t.scalar(offset));
      dependOn(out, t.scalar(length));
    }
  });
}

static void decodeFieldInsert(Decoder &d, Operation *op) {
  emitFieldOp(d, op,
              [width = getScalarWidth(op->getResult(0))](
                  const Word &base, const Word &field, unsigned first,
                  unsigned count) -> Word {
                return base.extract(0, first)
                    .append(field.extract(0, count))
                    .append(base.extract(first + count, width - first - count));
              });
}

static OpTable::Handler extractingField(bool isSigned) {
  return [=](Decoder &d, Operation *op) {
    emitFieldOp(d, op,
                [=, width = getScalarWidth(op->getResult(0))](
                    const Word &base, const Word &, unsigned first,
                    unsigned count) -> Word {
                  return base.extract(first, count).extend(width, isSigned);
                });
  };
}

template <typename Like>
static void decodeIntegerConvert(Decoder &d, Operation *op) {
  getOpTable().get<Like>()(d, op);
  unsigned from = getScalarWidth(op->getOperand(0));
  unsigned to = getScalarWidth(op->getResult(0));
  if (to < from)
    d.emit([=, source = d.reg(op->getOperand(0)),
            result = d.reg(op->getResult(0))](Thread &t) {
      for (auto [whole, low] : llvm::zip(t[source], t[result]))
        if (hasParts(whole))
          low = Word(whole, from).extract(0, to).toSlot();
    });
}

static void decodeSpirvBitcast(Decoder &d, Operation *op) {
  Value source = op->getOperand(0), result = op->getResult(0);
  auto from = ScalarType::of(source.getType());
  auto to = ScalarType::of(result.getType());
  Reg sources = d.reg(source);
  if (from.getWidth() == to.getWidth())
    return d.alias(result, sources);
  Reg results = d.reg(result);
  if (sources.count * from.getWidth() != results.count * to.getWidth())
    return d.emitUnsupported("between these types");
  d.emit([=](Thread &t) {
    if (llvm::any_of(t[sources],
                     [](const Slot &slot) { return slot.taint | slot.tag; }))
      regroupWords(from.getWidth(), t[sources], to.getWidth(), t[results]);
    else
      regroupBits(from, t[sources], to, t[results]);
  });
}

static void decodePackHalves(Decoder &d, Operation *op) {
  Builder builder(op);
  d.emit([half = ScalarType::of(builder.getF16Type()),
          single = ScalarType::of(builder.getF32Type()),
          packs = !isa<VectorType>(op->getResult(0).getType()),
          source = d.reg(op->getOperand(0)),
          result = d.reg(op->getResult(0))](Thread &t) {
    std::array<Slot, 2> halves;
    if (!packs)
      regroupWords(32, t[source], 16, halves);
    for (auto [i, slot] : llvm::enumerate(halves))
      if (packs)
        slot = convert(t.machine, single, half, true, t[source][i]);
      else
        t[result][i] = convert(t.machine, half, single, true, slot);
    if (packs)
      regroupWords(16, halves, 32, t[result]);
  });
}

/// One of the two types is an integer that has the bits of a `bf16`.
static void decodeBf16Conversion(Decoder &d, Operation *op) {
  auto getFloatType = [&](Value value) {
    auto type = ScalarType::of(value.getType());
    return type.isFloat() ? type : ScalarType::of(Builder(op).getBF16Type());
  };
  d.emit([from = getFloatType(op->getOperand(0)),
          to = getFloatType(op->getResult(0)),
          source = d.reg(op->getOperand(0)),
          result = d.reg(op->getResult(0))](Thread &t) {
    for (auto [value, converted] : llvm::zip(t[source], t[result]))
      converted = convert(t.machine, from, to, true, value);
  });
}

void addSpirvBitOps(OpTable &table) {
  using enum ShiftKind;
  table.add("spirv.BitwiseAnd", masking(/*isOr=*/false));
  table.add("spirv.BitwiseOr", masking(/*isOr=*/true));
  table.add("spirv.ShiftLeftLogical", decodeSpirvShift<Left>);
  table.add("spirv.ShiftRightLogical", decodeSpirvShift<RightLogical>);
  table.add("spirv.ShiftRightArithmetic", decodeSpirvShift<RightArithmetic>);
  table.add("spirv.BitFieldInsert", decodeFieldInsert);
  table.add("spirv.BitFieldSExtract", extractingField(/*isSigned=*/true));
  table.add("spirv.BitFieldUExtract", extractingField(/*isSigned=*/false));
  table.add("spirv.SConvert", decodeIntegerConvert<arith::ExtSIOp>);
  table.add("spirv.UConvert", decodeIntegerConvert<arith::ExtUIOp>);
  for (StringRef name : {"spirv.Bitcast", "spirv.ConvertUToPtr",
                         "spirv.GenericCastToPtr", "spirv.PtrCastToGeneric"})
    table.add(name, decodeSpirvBitcast);
  table.add("spirv.GL.PackHalf2x16", decodePackHalves);
  table.add("spirv.GL.UnpackHalf2x16", decodePackHalves);
  table.add("spirv.INTEL.ConvertBF16ToF", decodeBf16Conversion);
  table.add("spirv.INTEL.ConvertFToBF16", decodeBf16Conversion);
}

} // namespace cg::interp
