// The arithmetic of the llvm dialect. Most of it is that of `arith` and `math`
// under other names. As there, a division by zero gives poison.

#include "Interpreter/Ops/Elementwise.h"
#include "Interpreter/Ops/Ops.h"
#include "LibraryCalls.h"
#include "LlvmOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace cg::interp {

/// Takes the type of the first operand, and the bits of the first and the last.
using FlagPromise = bool (*)(ScalarType, uint64_t, uint64_t);

/// Makes each element of the result poison for which `holds` is false.
template <typename Holds>
static void emitPromise(Decoder &d, Operation *op, Holds holds) {
  d.emit([=, type = ScalarType::of(op->getOperand(0).getType()),
          lhs = d.reg(op->getOperand(0)), rhs = d.reg(op->getOperands().back()),
          result = d.reg(op->getResult(0))](Thread &t) {
    for (auto [a, b, element] : llvm::zip(t[lhs], t[rhs], t[result]))
      if (!element.taint && !holds(type, a.bits, b.bits))
        element.taint =
            t.getPoisonTaint("the flags of this op rule out its operands");
  });
}

/// Adds `Op`, which is `Like` but for the promise that a flag of it makes.
template <typename Op, typename Like>
static void addFlagged(OpTable &table, bool (Op::*isSet)(), FlagPromise holds) {
  table.addAll<Op>([=, decode = table.get<Like>()](Decoder &d, Operation *op) {
    decode(d, op);
    if ((cast<Op>(op).*isSet)())
      emitPromise(d, op, holds);
  });
}

static void addFlaggedOps(OpTable &table) {
  using namespace LLVM;
  FlagPromise isNotNegative = [](ScalarType type, uint64_t a, uint64_t) {
    return type.toSigned(a) >= 0;
  };
  FlagPromise isNotZero = [](ScalarType, uint64_t a, uint64_t) {
    return a != 0;
  };
  addFlagged<OrOp, arith::OrIOp>(
      table, &OrOp::getIsDisjoint,
      [](ScalarType, uint64_t a, uint64_t b) { return !(a & b); });
  addFlagged<ZExtOp, arith::ExtUIOp>(table, &ZExtOp::getNonNeg, isNotNegative);
  addFlagged<UIToFPOp, arith::UIToFPOp>(table, &UIToFPOp::getNonNeg,
                                        isNotNegative);
  addFlagged<AbsOp, math::AbsIOp>(table, &AbsOp::getIsIntMinPoison,
                                  [](ScalarType type, uint64_t a, uint64_t) {
                                    return a != uint64_t{1}
                                                    << (type.getWidth() - 1);
                                  });
  addFlagged<CountLeadingZerosOp, math::CountLeadingZerosOp>(
      table, &CountLeadingZerosOp::getIsZeroPoison, isNotZero);
  addFlagged<CountTrailingZerosOp, math::CountTrailingZerosOp>(
      table, &CountTrailingZerosOp::getIsZeroPoison, isNotZero);
}

static void decodeLlvmTrunc(Decoder &d, LLVM::TruncOp op) {
  getOpTable().get<arith::ExtUIOp>()(d, op);
  bool nsw = op.hasNoSignedWrap(), nuw = op.hasNoUnsignedWrap();
  if (nsw || nuw)
    emitPromise(d, op,
                [=, to = ScalarType::of(op.getType())](ScalarType from,
                                                       uint64_t a, uint64_t) {
                  return (!nsw || to.toSigned(a) == from.toSigned(a)) &&
                         (!nuw || to.wrap(a) == a);
                });
}

static void decodeICmp(Decoder &d, LLVM::ICmpOp op) {
  emitComparison(
      d, op, *arith::symbolizeCmpIPredicate(stringifyEnum(op.getPredicate())));
}

static void decodeFCmp(Decoder &d, LLVM::FCmpOp op) {
  StringRef name = stringifyEnum(op.getPredicate());
  name.consume_front("_");
  emitComparison(d, op, *arith::symbolizeCmpFPredicate(name));
}

/// Computes on the operands as integers of twice their width.
template <typename Compute>
static OpTable::Handler detectingOverflow(bool isSigned) {
  return [=](Decoder &d, Operation *op) {
    auto type = ScalarType::of(op->getOperand(0).getType());
    Reg lhs = d.reg(op->getOperand(0)), rhs = d.reg(op->getOperand(1));
    Reg both = d.reg(op->getResult(0));
    auto widen = [=](uint64_t bits) -> unsigned __int128 {
      return isSigned ? __int128(type.toSigned(bits)) : __int128(bits);
    };
    auto wrapped = [=](uint64_t a, uint64_t b) {
      return type.wrap(Compute()(a, b));
    };
    emitMap(d, both.slice(0, lhs.count), "", wrapped, lhs, rhs);
    emitMap(
        d, both.slice(lhs.count, lhs.count), "",
        [=](uint64_t a, uint64_t b) {
          return Compute()(widen(a), widen(b)) != widen(wrapped(a, b));
        },
        lhs, rhs);
  };
}

static void decodeFunnelShift(Decoder &d, Operation *op) {
  emitMap(
      d, d.reg(op->getResult(0)), "",
      [type = ScalarType::of(op->getResult(0).getType()),
       isLeft = isa<LLVM::FshlOp>(op)](uint64_t high, uint64_t low,
                                       uint64_t amount) {
        unsigned width = type.getWidth();
        auto joined = static_cast<unsigned __int128>(high) << width | low;
        amount %= width;
        return type.wrap(joined >> (isLeft ? width - amount : amount));
      },
      d.reg(op->getOperand(0)), d.reg(op->getOperand(1)),
      d.reg(op->getOperand(2)));
}

static void decodeReversal(Decoder &d, Operation *op) {
  emitMap(
      d, d.reg(op->getResult(0)), "",
      [width = ScalarType::of(op->getResult(0).getType()).getWidth(),
       ofBytes = isa<LLVM::ByteSwapOp>(op)](uint64_t bits) {
        return (ofBytes ? llvm::byteswap(bits) : llvm::reverseBits(bits)) >>
               (64 - width);
      },
      d.reg(op->getOperand(0)));
}

static llvm::FPClassTest classifyFloat(double value, double leastNormal) {
  if (std::isnan(value))
    return llvm::fcNan;
  llvm::FPClassTest kind = std::isinf(value)               ? llvm::fcInf
                           : value == 0                    ? llvm::fcZero
                           : std::abs(value) < leastNormal ? llvm::fcSubnormal
                                                           : llvm::fcNormal;
  return kind & (std::signbit(value) ? llvm::fcNegative : llvm::fcPositive);
}

static void decodeIsFpClass(Decoder &d, LLVM::IsFPClass op) {
  auto wanted = static_cast<llvm::FPClassTest>(op.getBit() & llvm::fcAllFlags);
  if ((wanted & llvm::fcNan) && (wanted & llvm::fcNan) != llvm::fcNan)
    return d.emitUnsupported("that tells quiet from signaling NaN");
  auto format = cast<FloatType>(getElementTypeOrSelf(op.getIn()));
  auto type = ScalarType::of(format);
  auto test = [=, least =
                      APFloat::getSmallestNormalized(format.getFloatSemantics())
                          .convertToDouble()](double value) {
    return (classifyFloat(value, least) & wanted) != llvm::fcNone;
  };
  if (!d.machine.options.shadowing)
    return emitMap(
        d, d.reg(op), "",
        [=](uint64_t bits) { return test(type.toDouble(bits)); },
        d.reg(op.getIn()));
  emitShadowMap(
      d, d.reg(op),
      [=, floats = ShadowArithmetic(d.machine, type)](const Slot &slot) {
        Estimate x = floats.read(slot);
        Slot result{test(x.value)};
        if (std::isinf(x.variance))
          markDoubtful(result);
        return result;
      },
      d.reg(op.getIn()));
}

template <typename Op, typename Like>
static void addSynonym(OpTable &table) {
  table.addAll<Op>(table.get<Like>());
}

static void addSynonyms(OpTable &table) {
  addSynonym<LLVM::AddOp, arith::AddIOp>(table);
  addSynonym<LLVM::SubOp, arith::SubIOp>(table);
  addSynonym<LLVM::MulOp, arith::MulIOp>(table);
  addSynonym<LLVM::UDivOp, arith::DivUIOp>(table);
  addSynonym<LLVM::SDivOp, arith::DivSIOp>(table);
  addSynonym<LLVM::LShrOp, arith::ShRUIOp>(table);
  addSynonym<LLVM::AShrOp, arith::ShRSIOp>(table);
  addSynonym<LLVM::URemOp, arith::RemUIOp>(table);
  addSynonym<LLVM::SRemOp, arith::RemSIOp>(table);
  addSynonym<LLVM::AndOp, arith::AndIOp>(table);
  addSynonym<LLVM::XOrOp, arith::XOrIOp>(table);
  addSynonym<LLVM::ShlOp, arith::ShLIOp>(table);
  addSynonym<LLVM::SMaxOp, arith::MaxSIOp>(table);
  addSynonym<LLVM::SMinOp, arith::MinSIOp>(table);
  addSynonym<LLVM::UMaxOp, arith::MaxUIOp>(table);
  addSynonym<LLVM::UMinOp, arith::MinUIOp>(table);
  addSynonym<LLVM::CtPopOp, math::CtPopOp>(table);
  addSynonym<LLVM::FAddOp, arith::AddFOp>(table);
  addSynonym<LLVM::FSubOp, arith::SubFOp>(table);
  addSynonym<LLVM::FMulOp, arith::MulFOp>(table);
  addSynonym<LLVM::FDivOp, arith::DivFOp>(table);
  addSynonym<LLVM::FRemOp, arith::RemFOp>(table);
  addSynonym<LLVM::FNegOp, arith::NegFOp>(table);
  addSynonym<LLVM::SelectOp, arith::SelectOp>(table);
  addSynonym<LLVM::SExtOp, arith::ExtSIOp>(table);
  addSynonym<LLVM::PtrToIntOp, arith::ExtUIOp>(table);
  addSynonym<LLVM::FPExtOp, arith::ExtFOp>(table);
  // That handler converts to any float type, rounding to nearest even.
  addSynonym<LLVM::FPTruncOp, arith::ExtFOp>(table);
  addSynonym<LLVM::SIToFPOp, arith::SIToFPOp>(table);
  addSynonym<LLVM::FPToSIOp, arith::FPToSIOp>(table);
  addSynonym<LLVM::FPToUIOp, arith::FPToUIOp>(table);
}

void addLlvmArithmeticOps(OpTable &table) {
  using namespace LLVM;
  addSynonyms(table);
  addFlaggedOps(table);
  addLlvmIntrinsics(table);
  table.add(decodeFCmp, decodeICmp, decodeIsFpClass, decodeLlvmTrunc);
  table.addAll<FshlOp, FshrOp>(decodeFunnelShift);
  table.addAll<BitReverseOp, ByteSwapOp>(decodeReversal);
  table.addAll<SAddWithOverflowOp>(detectingOverflow<std::plus<>>(true));
  table.addAll<UAddWithOverflowOp>(detectingOverflow<std::plus<>>(false));
  table.addAll<SSubWithOverflowOp>(detectingOverflow<std::minus<>>(true));
  table.addAll<USubWithOverflowOp>(detectingOverflow<std::minus<>>(false));
  table.addAll<SMulWithOverflowOp>(detectingOverflow<std::multiplies<>>(true));
  table.addAll<UMulWithOverflowOp>(detectingOverflow<std::multiplies<>>(false));
  table.addFallback(
      [](Operation *op) {
        return op->getName().getStringRef().starts_with("llvm.intr.");
      },
      [](Decoder &d, Operation *op) {
        StringRef name = op->getName().stripDialect().split('.').second;
        if (!emitMathFunction(d, op, name))
          d.emitUnsupported("");
      });
}

} // namespace cg::interp
