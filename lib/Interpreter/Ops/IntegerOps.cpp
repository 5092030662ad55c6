// Integer arithmetic. Division by zero gives poison rather than an error at
// once: GPUs do not trap on it, and edge lanes divide padding that is dropped.

#include "Elementwise.h"
#include "Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace cg::interp {

/// Holds any sum or signed product of 64-bit integers.
using Wide = __int128;
using UnsignedWide = unsigned __int128;

template <typename Compute>
static void emitIntegerBinary(Decoder &d, Operation *op, const char *whyPoison,
                              Compute compute, unsigned result = 0) {
  auto type = ScalarType::of(op->getOperand(0).getType());
  emitMap(
      d, d.reg(op->getResult(result)), whyPoison,
      [=](uint64_t a, uint64_t b) { return compute(type, a, b); },
      d.reg(op->getOperand(0)), d.reg(op->getOperand(1)));
}

static OpTable::Handler combining(CombiningKind kind) {
  return [=](Decoder &d, Operation *op) {
    emitCombine(d, kind, ScalarType::of(op->getResult(0).getType()),
                d.reg(op->getResult(0)), d.reg(op->getOperand(0)),
                d.reg(op->getOperand(1)));
  };
}

namespace {
/// Wraps exact results, or makes them poison as `nsw` and `nuw` say.
struct Overflow {
  /// The spirv dialect has them as decorations.
  explicit Overflow(Operation *op)
      : nsw(op->hasAttr("no_signed_wrap")),
        nuw(op->hasAttr("no_unsigned_wrap")) {
    TypeSwitch<Operation *>(op)
        .Case<arith::ArithIntegerOverflowFlagsInterface,
              LLVM::IntegerOverflowFlagsInterface>([&](auto flags) {
          nsw = flags.hasNoSignedWrap();
          nuw = flags.hasNoUnsignedWrap();
        });
  }

  template <typename Compute>
  MaybeBits apply(ScalarType type, uint64_t a, uint64_t b,
                  Compute compute) const {
    uint64_t bits = type.wrap(compute(a, b));
    if (nsw && compute(Wide(type.toSigned(a)), Wide(type.toSigned(b))) !=
                   type.toSigned(bits))
      return std::nullopt;
    if (nuw && compute(UnsignedWide(a), UnsignedWide(b)) != bits)
      return std::nullopt;
    return bits;
  }

  bool nsw, nuw;
};
} // namespace

template <typename Compute>
static void decodeWrapping(Decoder &d, Operation *op) {
  const char *whyPoison = "this op overflows, which its flags rule out";
  auto compute = [overflow = Overflow(op)](ScalarType type, uint64_t a,
                                           uint64_t b) {
    return overflow.apply(type, a, b, Compute());
  };
  Reg result = d.reg(op->getResult(0));
  if (result.count > 1 || d.machine.options.shadowing)
    return emitIntegerBinary(d, op, whyPoison, compute);
  // Addresses make this the commonest instruction of lowered code.
  d.emit([=, type = ScalarType::of(op->getResult(0).getType()),
          lhs = d.reg(op->getOperand(0)),
          rhs = d.reg(op->getOperand(1))](Thread &t) {
    const Slot &a = t.scalar(lhs), &b = t.scalar(rhs);
    MaybeBits bits = compute(type, a.bits, b.bits);
    Taint taint = std::max(a.taint, b.taint);
    if (LLVM_UNLIKELY(!bits && !taint))
      taint = t.getPoisonTaint(whyPoison);
    t.scalar(result).bits = bits.value_or(0);
    t.scalar(result).taint = taint;
  });
}

static void decodeShiftLeft(Decoder &d, Operation *op) {
  emitIntegerBinary(d, op, "this shift is too wide, or overflows",
                    [overflow = Overflow(op)](ScalarType type, uint64_t a,
                                              uint64_t b) -> MaybeBits {
                      if (b >= type.getWidth())
                        return std::nullopt;
                      return overflow.apply(
                          type, a, 0, [=](auto x, auto) { return x << b; });
                    });
}

/// Whether `op` promises to discard only zeros.
static bool isExact(Operation *op) { return op->hasAttr("isExact"); }

static OpTable::Handler shiftingRight(bool isSigned) {
  return [=](Decoder &d, Operation *op) {
    emitIntegerBinary(
        d, op,
        isExact(op) ? "this shift is too wide, or is not exact"
                    : "this shift is as wide as its type, or wider",
        [=, exact = isExact(op)](ScalarType type, uint64_t a,
                                 uint64_t b) -> MaybeBits {
          if (b >= type.getWidth() || (exact && a >> b << b != a))
            return std::nullopt;
          return isSigned ? type.wrap(type.toSigned(a) >> b) : a >> b;
        });
  };
}

static OpTable::Handler dividingUnsigned(uint64_t (*divide)(uint64_t,
                                                            uint64_t)) {
  return [=](Decoder &d, Operation *op) {
    emitIntegerBinary(d, op,
                      isExact(op) ? "this division is by zero, or is not exact"
                                  : "this op divides by zero",
                      [=, exact = isExact(op)](ScalarType, uint64_t a,
                                               uint64_t b) -> MaybeBits {
                        if (!b || (exact && a % b))
                          return std::nullopt;
                        return divide(a, b);
                      });
  };
}

static OpTable::Handler dividingSigned(int64_t (*divide)(int64_t, int64_t)) {
  return [=](Decoder &d, Operation *op) {
    emitIntegerBinary(
        d, op,
        isExact(op) ? "this division is by zero, overflows, or is not exact"
                    : "this op divides by zero, or overflows",
        [=, exact = isExact(op)](ScalarType type, uint64_t a,
                                 uint64_t b) -> MaybeBits {
          bool isLeast = a == uint64_t{1} << (type.getWidth() - 1);
          if (!b || (isLeast && type.toSigned(b) == -1) ||
              (exact && type.toSigned(a) % type.toSigned(b)))
            return std::nullopt;
          return type.wrap(divide(type.toSigned(a), type.toSigned(b)));
        });
  };
}

static void decodeSignedRemainder(Decoder &d, Operation *op) {
  emitIntegerBinary(d, op, "this op divides by zero",
                    [](ScalarType type, uint64_t a, uint64_t b) -> MaybeBits {
                      int64_t divisor = type.toSigned(b);
                      if (divisor == 0)
                        return std::nullopt;
                      return divisor == -1
                                 ? 0
                                 : type.wrap(type.toSigned(a) % divisor);
                    });
}

static void decodeAddExtended(Decoder &d, arith::AddUIExtendedOp op) {
  combining(CombiningKind::ADD)(d, op);
  emitIntegerBinary(
      d, op, "",
      [](ScalarType type, uint64_t a, uint64_t b) {
        return type.wrap(a + b) < a;
      },
      /*result=*/1);
}

static void decodeMulExtended(Decoder &d, Operation *op) {
  combining(CombiningKind::MUL)(d, op);
  bool isSigned = isa<arith::MulSIExtendedOp>(op);
  emitIntegerBinary(
      d, op, "",
      [=](ScalarType type, uint64_t a, uint64_t b) {
        UnsignedWide product = isSigned
                                   ? Wide(type.toSigned(a)) * type.toSigned(b)
                                   : UnsignedWide(a) * b;
        return type.wrap(product >> type.getWidth());
      },
      /*result=*/1);
}

void emitComparison(Decoder &d, Operation *op, arith::CmpIPredicate predicate) {
  using enum arith::CmpIPredicate;
  auto isAnyOf = [&](std::initializer_list<arith::CmpIPredicate> list) {
    return llvm::is_contained(list, predicate);
  };
  bool isSigned = isAnyOf({slt, sle, sgt, sge});
  bool ifLess = isAnyOf({ne, slt, sle, ult, ule});
  bool ifEqual = isAnyOf({eq, sle, sge, ule, uge});
  bool ifGreater = isAnyOf({ne, sgt, sge, ugt, uge});
  // Two floats whose bits tie may have shadows that do not.
  if (d.machine.options.shadowing &&
      llvm::none_of(op->getOperands(), [](Value operand) {
        return matchPattern(operand, m_Constant());
      }))
    d.emit([a = d.reg(op->getOperand(0)), b = d.reg(op->getOperand(1)),
            &machine = d.machine](Thread &t) {
      for (uint32_t i = 0; i < a.count; ++i)
        if (std::max(t[a][i].tag, t[b][i].tag) > continuedTag &&
            t[a][i].bits == t[b][i].bits)
          machine.computesOnBits.store(true, std::memory_order_relaxed);
    });
  emitIntegerBinary(d, op, "", [=](ScalarType type, uint64_t a, uint64_t b) {
    bool isLess = isSigned ? type.toSigned(a) < type.toSigned(b) : a < b;
    return a == b ? ifEqual : (isLess ? ifLess : ifGreater);
  });
}

static void decodeCmpI(Decoder &d, arith::CmpIOp op) {
  emitComparison(d, op, op.getPredicate());
}

static void decodeIndexCmp(Decoder &d, index::CmpOp op) {
  emitComparison(d, op,
                 *arith::symbolizeCmpIPredicate(stringifyEnum(op.getPred())));
}

static uint64_t raiseInteger(ScalarType type, uint64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && type.toSigned(base) != -1)
    return 0;
  uint64_t result = 1;
  for (auto rest = static_cast<uint64_t>(exponent); rest; rest >>= 1) {
    if (rest & 1)
      result *= base;
    base *= base;
  }
  return type.wrap(result);
}

static void decodeIPowI(Decoder &d, math::IPowIOp op) {
  emitIntegerBinary(d, op, "this op raises 0 to a negative power",
                    [](ScalarType type, uint64_t a, uint64_t b) -> MaybeBits {
                      if (!a && type.toSigned(b) < 0)
                        return std::nullopt;
                      return raiseInteger(type, a, type.toSigned(b));
                    });
}

static OpTable::Handler integerUnary(uint64_t (*compute)(ScalarType,
                                                         uint64_t)) {
  return [=](Decoder &d, Operation *op) {
    auto type = ScalarType::of(op->getResult(0).getType());
    emitMap(
        d, d.reg(op->getResult(0)), "",
        [=](uint64_t a) { return type.wrap(compute(type, a)); },
        d.reg(op->getOperand(0)));
  };
}

static void addDivisions(OpTable &table) {
  table.addAll<arith::DivUIOp, index::DivUOp>(
      dividingUnsigned([](uint64_t a, uint64_t b) { return a / b; }));
  table.addAll<arith::RemUIOp, index::RemUOp>(
      dividingUnsigned([](uint64_t a, uint64_t b) { return a % b; }));
  table.addAll<arith::CeilDivUIOp, index::CeilDivUOp>(dividingUnsigned(
      [](uint64_t a, uint64_t b) { return llvm::divideCeil(a, b); }));
  table.addAll<arith::DivSIOp, index::DivSOp>(
      dividingSigned([](int64_t a, int64_t b) { return a / b; }));
  table.addAll<arith::CeilDivSIOp, index::CeilDivSOp>(dividingSigned(
      [](int64_t a, int64_t b) { return llvm::divideCeilSigned(a, b); }));
  table.addAll<arith::FloorDivSIOp, index::FloorDivSOp>(dividingSigned(
      [](int64_t a, int64_t b) { return llvm::divideFloorSigned(a, b); }));
  table.addAll<arith::RemSIOp, index::RemSOp>(decodeSignedRemainder);
}

static void addIntegerMath(OpTable &table) {
  table.add(decodeIPowI);
  table.addAll<math::AbsIOp>(integerUnary([](ScalarType type, uint64_t a) {
    return type.toSigned(a) < 0 ? -a : a;
  }));
  table.addAll<math::CtPopOp>(integerUnary(
      [](ScalarType, uint64_t a) -> uint64_t { return std::popcount(a); }));
  table.addAll<math::CountLeadingZerosOp>(
      integerUnary([](ScalarType type, uint64_t a) -> uint64_t {
        return type.getWidth() - std::bit_width(a);
      }));
  table.addAll<math::CountTrailingZerosOp>(
      integerUnary([](ScalarType type, uint64_t a) -> uint64_t {
        return a ? std::countr_zero(a) : type.getWidth();
      }));
}

void addIntegerOps(OpTable &table) {
  using enum CombiningKind;
  table.addAll<arith::AddIOp, index::AddOp>(decodeWrapping<std::plus<>>);
  table.addAll<arith::SubIOp, index::SubOp>(decodeWrapping<std::minus<>>);
  table.addAll<arith::MulIOp, index::MulOp>(decodeWrapping<std::multiplies<>>);
  table.addAll<arith::AndIOp, index::AndOp>(combining(AND));
  table.addAll<arith::OrIOp, index::OrOp>(combining(OR));
  table.addAll<arith::XOrIOp, index::XOrOp>(combining(XOR));
  table.addAll<arith::MinSIOp, index::MinSOp>(combining(MINSI));
  table.addAll<arith::MinUIOp, index::MinUOp>(combining(MINUI));
  table.addAll<arith::MaxSIOp, index::MaxSOp>(combining(MAXSI));
  table.addAll<arith::MaxUIOp, index::MaxUOp>(combining(MAXUI));
  table.addAll<arith::ShLIOp, index::ShlOp>(decodeShiftLeft);
  table.addAll<arith::ShRSIOp, index::ShrSOp>(shiftingRight(true));
  table.addAll<arith::ShRUIOp, index::ShrUOp>(shiftingRight(false));
  table.addAll<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(
      decodeMulExtended);
  table.add(decodeAddExtended, decodeCmpI, decodeIndexCmp);
  addDivisions(table);
  addIntegerMath(table);
}

} // namespace cg::interp
