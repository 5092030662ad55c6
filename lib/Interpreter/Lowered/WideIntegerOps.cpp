// The ops of `llvm` and `arith` on integers of over 64 bits, which come from an
// extended product, or from LLVM's optimizer.

#include "Interpreter/Core/WideIntegers.h"
#include "Interpreter/Ops/Elementwise.h"
#include "Pointers.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace cg::interp {

constexpr int64_t maxSlotsPerInteger = 16;
constexpr int64_t maxWideElements = 1 << 16;

namespace {

/// What an op says of itself, beside its operands.
struct WideOp {
  explicit WideOp(Operation *op);

  unsigned resultWidth;
  bool nsw = false, nuw = false;
  bool isExact, isDisjoint, isNotNegative;
  arith::CmpIPredicate predicate = {};
};

/// Gives nothing for poison. A unary op gets its operand twice.
using WideFunction = std::optional<APInt> (*)(const WideOp &, const APInt &,
                                              const APInt &);
using MaybeWide = std::optional<APInt>;
using Detecting = APInt (APInt::*)(const APInt &, bool &) const;

} // namespace

static unsigned getElementWidth(Value value) {
  Type element = getElementTypeOrSelf(value);
  return element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 64;
}

WideOp::WideOp(Operation *op)
    : resultWidth(getElementWidth(op->getResult(0))),
      isExact(op->hasAttr("isExact")), isDisjoint(op->hasAttr("isDisjoint")),
      isNotNegative(op->hasAttr("nonNeg")) {
  TypeSwitch<Operation *>(op)
      .Case<arith::ArithIntegerOverflowFlagsInterface,
            LLVM::IntegerOverflowFlagsInterface>([&](auto flags) {
        nsw = flags.hasNoSignedWrap();
        nuw = flags.hasNoUnsignedWrap();
      })
      .Case<arith::CmpIOp, LLVM::ICmpOp>([&](auto comparison) {
        predicate = *arith::symbolizeCmpIPredicate(
            stringifyEnum(comparison.getPredicate()));
      });
}

static MaybeWide unless(bool isPoison, APInt value) {
  return isPoison ? std::nullopt : MaybeWide(std::move(value));
}

template <Detecting Signed, Detecting Unsigned>
static MaybeWide wrapWide(const WideOp &op, const APInt &a, const APInt &b) {
  bool signedWraps = false, unsignedWraps = false;
  (void)(a.*Signed)(b, signedWraps);
  APInt result = (a.*Unsigned)(b, unsignedWraps);
  return unless((op.nsw && signedWraps) || (op.nuw && unsignedWraps), result);
}

static MaybeWide shiftWideLeft(const WideOp &op, const APInt &a,
                               const APInt &b) {
  if (b.uge(a.getBitWidth()))
    return std::nullopt;
  return wrapWide<&APInt::sshl_ov, &APInt::ushl_ov>(op, a, b);
}

template <bool IsSigned>
static MaybeWide shiftWideRight(const WideOp &op, const APInt &a,
                                const APInt &b) {
  return unless(b.uge(a.getBitWidth()) ||
                    (op.isExact && b.ugt(a.countr_zero())),
                IsSigned ? a.ashr(b) : a.lshr(b));
}

template <bool IsSigned, bool WantsRemainder>
static MaybeWide divideWide(const WideOp &op, const APInt &a, const APInt &b) {
  if (b.isZero())
    return std::nullopt;
  APInt remainder = IsSigned ? a.srem(b) : a.urem(b);
  if (WantsRemainder)
    return remainder;
  return unless((IsSigned && a.isMinSignedValue() && b.isAllOnes()) ||
                    (op.isExact && !remainder.isZero()),
                IsSigned ? a.sdiv(b) : a.udiv(b));
}

static MaybeWide truncateWide(const WideOp &op, const APInt &a, const APInt &) {
  return unless((op.nsw && !a.isSignedIntN(op.resultWidth)) ||
                    (op.nuw && !a.isIntN(op.resultWidth)),
                a.trunc(op.resultWidth));
}

static WideFunction findWideFunction(StringRef name) {
  using Op = const WideOp &;
  using Int = const APInt &;
  using Names = std::array<StringRef, 2>;
  static const std::pair<Names, WideFunction> functions[] = {
      {{"llvm.add", "arith.addi"}, wrapWide<&APInt::sadd_ov, &APInt::uadd_ov>},
      {{"llvm.sub", "arith.subi"}, wrapWide<&APInt::ssub_ov, &APInt::usub_ov>},
      {{"llvm.mul", "arith.muli"}, wrapWide<&APInt::smul_ov, &APInt::umul_ov>},
      {{"llvm.shl", "arith.shli"}, shiftWideLeft},
      {{"llvm.lshr", "arith.shrui"}, shiftWideRight<false>},
      {{"llvm.ashr", "arith.shrsi"}, shiftWideRight<true>},
      {{"llvm.udiv", "arith.divui"}, divideWide<false, false>},
      {{"llvm.sdiv", "arith.divsi"}, divideWide<true, false>},
      {{"llvm.urem", "arith.remui"}, divideWide<false, true>},
      {{"llvm.srem", "arith.remsi"}, divideWide<true, true>},
      {{"llvm.trunc", "arith.trunci"}, truncateWide},
      {{"llvm.and", "arith.andi"},
       [](Op, Int a, Int b) { return MaybeWide(a & b); }},
      {{"llvm.or", "arith.ori"},
       [](Op op, Int a, Int b) {
         return unless(op.isDisjoint && a.intersects(b), a | b);
       }},
      {{"llvm.xor", "arith.xori"},
       [](Op, Int a, Int b) { return MaybeWide(a ^ b); }},
      {{"llvm.zext", "arith.extui"},
       [](Op op, Int a, Int) {
         return unless(op.isNotNegative && a.isNegative(),
                       a.zext(op.resultWidth));
       }},
      {{"llvm.sext", "arith.extsi"},
       [](Op op, Int a, Int) { return MaybeWide(a.sext(op.resultWidth)); }},
      {{"llvm.icmp", "arith.cmpi"},
       [](Op op, Int a, Int b) {
         return MaybeWide(
             APInt(1, arith::applyCmpPredicate(op.predicate, a, b)));
       }},
      {{"llvm.intr.smax", "arith.maxsi"},
       [](Op, Int a, Int b) { return MaybeWide(a.sgt(b) ? a : b); }},
      {{"llvm.intr.smin", "arith.minsi"},
       [](Op, Int a, Int b) { return MaybeWide(a.slt(b) ? a : b); }},
      {{"llvm.intr.umax", "arith.maxui"},
       [](Op, Int a, Int b) { return MaybeWide(a.ugt(b) ? a : b); }},
      {{"llvm.intr.umin", "arith.minui"},
       [](Op, Int a, Int b) { return MaybeWide(a.ult(b) ? a : b); }},
      {{"llvm.intr.ctpop", "math.ctpop"}, [](Op op, Int a, Int) {
         return MaybeWide(APInt(op.resultWidth, a.popcount()));
       }}};
  for (const auto &[names, function] : functions)
    if (llvm::is_contained(names, name))
      return function;
  return nullptr;
}

/// Element `index` of `slots`. `summary` takes on its taint and its shadow.
static APInt readWide(ArrayRef<Slot> slots, unsigned width, uint32_t index,
                      Slot &summary) {
  size_t count = llvm::divideCeil(width, 64);
  SmallVector<uint64_t, 2> words;
  for (const Slot &slot : slots.slice(index * count, count)) {
    words.push_back(slot.bits);
    summary.taint = std::max(summary.taint, slot.taint);
    inheritShadow(summary, slot);
  }
  return {width, words};
}

static void emitWideMap(Decoder &d, Operation *op, WideFunction compute) {
  Value first = op->getOperand(0);
  d.emit([=, traits = WideOp(op), width = getElementWidth(first),
          lhs = d.reg(first), rhs = d.reg(op->getOperands().back()),
          result = d.reg(op->getResult(0))](Thread &t) {
    size_t words = llvm::divideCeil(traits.resultWidth, 64);
    for (uint32_t i = 0; i < result.count / words; ++i) {
      Slot summary;
      MaybeWide value = compute(traits, readWide(t[lhs], width, i, summary),
                                readWide(t[rhs], width, i, summary));
      if (!value && !summary.taint)
        summary.taint = t.getPoisonTaint("this op rules out its operands");
      for (size_t word = 0; word < words; ++word) {
        summary.bits = value ? value->getRawData()[word] : 0;
        t[result][i * words + word] = summary;
      }
    }
  });
}

static bool emitWideConstant(Decoder &d, Value result, Attribute value) {
  SmallVector<APInt> numbers;
  if (auto integer = dyn_cast<IntegerAttr>(value))
    numbers.push_back(integer.getValue());
  else if (auto elements = dyn_cast<DenseIntElementsAttr>(value))
    llvm::append_range(numbers, elements);
  else
    return false;
  SmallVector<Slot> slots;
  for (const APInt &number : numbers) {
    APInt resized = number.sextOrTrunc(getElementWidth(result));
    for (uint64_t word : ArrayRef(resized.getRawData(), resized.getNumWords()))
      slots.push_back({word});
  }
  d.alias(result, d.constants(slots));
  return true;
}

static void emitWideSelect(Decoder &d, Operation *op) {
  d.emit([operands = d.regs(op->getOperands()),
          result = d.reg(op->getResult(0))](Thread &t) {
    uint32_t slotsPerCondition = result.count / operands[0].count;
    for (auto [i, slot] : llvm::enumerate(t[result])) {
      const Slot &condition = t[operands[0]][i / slotsPerCondition];
      slot = t[operands[condition.bits ? 1 : 2]][i];
      slot.taint = std::max(slot.taint, condition.taint);
      inheritShadow(slot, condition);
    }
  });
}

/// The type of the slots of `value`, unless its integers leave some half full.
static std::optional<ScalarType> findSlotType(Value value) {
  if (countSlotsPerElement(value.getType()) == 1)
    return ScalarType::of(value.getType());
  if (getElementWidth(value) % 64)
    return std::nullopt;
  return ScalarType::of(IntegerType::get(value.getContext(), 64));
}

static bool emitWideBitcast(Decoder &d, LLVM::BitcastOp op) {
  std::optional from = findSlotType(op.getArg()), to = findSlotType(op);
  if (from && to)
    d.emit([=, source = d.reg(op.getArg()), result = d.reg(op)](Thread &t) {
      regroupBits(*from, t[source], *to, t[result]);
    });
  return from && to;
}

template <typename Op>
static bool emitWideAccess(Decoder &d, Op op, Value value) {
  constexpr int64_t wordBytes = 8;
  std::optional<ScalarType> word = findSlotType(value);
  if (!word || op.getOrdering() != LLVM::AtomicOrdering::not_atomic)
    return false;
  d.emit([=, alignment = op.getAlignment().value_or(wordBytes),
          pointer = d.reg(op.getAddr()), slots = d.reg(value)](Thread &t) {
    const Slot &address = t.scalar(pointer);
    return checkPointerAlignment(t, address, alignment, wordBytes) &&
           (std::is_same_v<Op, LLVM::StoreOp>
                ? storeTo(t, address, *word, t[slots])
                : loadFrom(t, address, *word, t[slots]));
  });
  return true;
}

/// Whether the usual handler of `op` treats all slots alike.
static bool ignoresWidths(Operation *op) {
  if (auto call = dyn_cast<CallOpInterface>(op)) {
    auto callee =
        dyn_cast_if_present<FunctionOpInterface>(call.resolveCallable());
    return callee && !callee.isExternal();
  }
  return llvm::is_contained({"llvm.br", "llvm.cond_br", "llvm.freeze",
                             "llvm.mlir.poison", "llvm.mlir.undef",
                             "llvm.mlir.zero", "cf.br", "cf.cond_br"},
                            op->getName().getStringRef());
}

static bool isWideAndHeld(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  int64_t slots = countSlotsPerElement(type);
  return slots > 1 && slots <= maxSlotsPerInteger &&
         (vector ? !vector.isScalable() &&
                       getSaturatedProduct(vector.getShape()) <= maxWideElements
                 : type.isInteger());
}

bool decodeWideIntegerOp(Decoder &d, Operation *op) {
  auto types = llvm::to_vector(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  if (llvm::none_of(types, isWideAndHeld) ||
      !llvm::all_of(types, [](Type type) {
        return isWideAndHeld(type) || isSupported(type);
      }))
    return false;
  if (ignoresWidths(op)) {
    (*getOpTable().find(op))(d, op);
    return true;
  }
  if (Attribute value; isa<LLVM::ConstantOp, arith::ConstantOp>(op) &&
                       matchPattern(op, m_Constant(&value)))
    return emitWideConstant(d, op->getResult(0), value);
  if (auto store = dyn_cast<LLVM::StoreOp>(op))
    return emitWideAccess(d, store, store.getValue());
  if (auto load = dyn_cast<LLVM::LoadOp>(op))
    return emitWideAccess(d, load, load);
  if (auto cast = dyn_cast<LLVM::BitcastOp>(op))
    return emitWideBitcast(d, cast);
  WideFunction function = findWideFunction(op->getName().getStringRef());
  if (!function && !isa<LLVM::SelectOp, arith::SelectOp>(op))
    return false;
  d.setCost(d.reg(op->getResult(0)).count * 4);
  function ? emitWideMap(d, op, function) : emitWideSelect(d, op);
  return true;
}

} // namespace cg::interp
