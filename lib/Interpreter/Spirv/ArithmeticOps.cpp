// The arithmetic of the spirv dialect that `arith` and `math` have under other
// names, and the rest of that on integers. A result that the specification
// leaves undefined is poison, and so is that of a division by zero.

#include "Interpreter/Ops/Elementwise.h"
#include "Interpreter/Ops/Rounding.h"
#include "SpirvOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"

using namespace mlir;

namespace cg::interp {

/// `names` are those of spirv ops, between spaces.
static void addEach(OpTable &table, StringRef names,
                    const OpTable::Handler &handler) {
  for (StringRef name : llvm::split(names, ' '))
    table.add(("spirv." + name).str(), handler);
}

template <typename Like>
static void addLike(OpTable &table, StringRef names) {
  addEach(table, names, table.get<Like>());
}

static void addIntegerSynonyms(OpTable &table) {
  using namespace arith;
  addLike<AddIOp>(table, "IAdd");
  addLike<SubIOp>(table, "ISub");
  addLike<MulIOp>(table, "IMul");
  addLike<DivSIOp>(table, "SDiv");
  addLike<DivUIOp>(table, "UDiv");
  addLike<RemUIOp>(table, "UMod");
  addLike<AndIOp>(table, "LogicalAnd");
  addLike<OrIOp>(table, "LogicalOr");
  addLike<XOrIOp>(table, "BitwiseXor");
  addLike<MaxSIOp>(table, "GL.SMax CL.s_max");
  addLike<MinSIOp>(table, "GL.SMin CL.s_min");
  addLike<MaxUIOp>(table, "GL.UMax CL.u_max");
  addLike<MinUIOp>(table, "GL.UMin CL.u_min");
  addLike<math::AbsIOp>(table, "GL.SAbs CL.s_abs");
  addLike<math::CtPopOp>(table, "BitCount");
  addLike<SelectOp>(table, "Select");
  addLike<SIToFPOp>(table, "ConvertSToF");
  addLike<UIToFPOp>(table, "ConvertUToF");
  addLike<FPToSIOp>(table, "ConvertFToS");
  addLike<FPToUIOp>(table, "ConvertFToU");
  addLike<ExtUIOp>(table, "ConvertPtrToU");
}

/// Outside its domain a function gives what IEEE 754 says, as GPUs do.
static void addFloatSynonyms(OpTable &table) {
  using namespace math;
  addLike<arith::AddFOp>(table, "FAdd");
  addLike<arith::SubFOp>(table, "FSub");
  addLike<arith::DivFOp>(table, "FDiv");
  addLike<arith::RemFOp>(table, "FRem");
  addLike<arith::NegFOp>(table, "FNegate");
  addLike<arith::MaxNumFOp>(table, "GL.FMax CL.fmax");
  addLike<arith::MinNumFOp>(table, "GL.FMin CL.fmin");
  addLike<AbsFOp>(table, "GL.FAbs CL.fabs");
  addLike<AcosOp>(table, "GL.Acos CL.acos");
  addLike<AcoshOp>(table, "GL.Acosh CL.acosh");
  addLike<AsinOp>(table, "GL.Asin CL.asin");
  addLike<AsinhOp>(table, "GL.Asinh CL.asinh");
  addLike<AtanOp>(table, "GL.Atan CL.atan");
  addLike<Atan2Op>(table, "CL.atan2");
  addLike<AtanhOp>(table, "GL.Atanh CL.atanh");
  addLike<CeilOp>(table, "GL.Ceil CL.ceil");
  addLike<CosOp>(table, "GL.Cos CL.cos");
  addLike<CoshOp>(table, "GL.Cosh CL.cosh");
  addLike<ErfOp>(table, "CL.erf");
  addLike<ExpOp>(table, "GL.Exp CL.exp");
  addLike<Exp2Op>(table, "GL.Exp2");
  addLike<FloorOp>(table, "GL.Floor CL.floor");
  addLike<FmaOp>(table, "GL.Fma CL.fma");
  addLike<IsFiniteOp>(table, "IsFinite");
  addLike<IsInfOp>(table, "IsInf");
  addLike<IsNaNOp>(table, "IsNan");
  addLike<LogOp>(table, "GL.Log CL.log");
  addLike<Log2Op>(table, "GL.Log2");
  addLike<PowFOp>(table, "CL.pow");
  addLike<RoundOp>(table, "CL.round");
  // The device chooses which way `Round` takes a half.
  addLike<RoundEvenOp>(table, "GL.RoundEven GL.Round CL.rint");
  addLike<RsqrtOp>(table, "GL.InverseSqrt CL.rsqrt");
  addLike<SinOp>(table, "GL.Sin CL.sin");
  addLike<SinhOp>(table, "GL.Sinh CL.sinh");
  addLike<SqrtOp>(table, "GL.Sqrt CL.sqrt");
  addLike<TanOp>(table, "GL.Tan CL.tan");
  addLike<TanhOp>(table, "GL.Tanh CL.tanh");
}

/// For an op on floats that only later versions of MLIR have, as IREE's does.
/// No verifier has checked it.
template <typename Like>
static void addNewerOp(OpTable &table, StringRef name, unsigned operands) {
  addEach(table, name,
          [=, decode = table.get<Like>()](Decoder &d, Operation *op) {
            if (op->getNumOperands() != operands || op->getNumResults() != 1 ||
                !isa<FloatType>(getElementTypeOrSelf(op->getResult(0))) ||
                isView(op->getResult(0).getType()) ||
                llvm::count(op->getOperandTypes(),
                            op->getResult(0).getType()) != operands)
              return d.emitUnsupported("on these types");
            decode(d, op);
          });
}

template <typename Predicate>
static void addComparisons(
    OpTable &table,
    std::initializer_list<std::pair<StringRef, Predicate>> comparisons) {
  for (auto [names, predicate] : comparisons)
    addEach(table, names, [predicate](Decoder &d, Operation *op) {
      emitComparison(d, op, predicate);
    });
}

static void addIntegerComparisons(OpTable &table) {
  using enum arith::CmpIPredicate;
  addComparisons<arith::CmpIPredicate>(table,
                                       {{"IEqual LogicalEqual", eq},
                                        {"INotEqual LogicalNotEqual", ne},
                                        {"SLessThan", slt},
                                        {"SLessThanEqual", sle},
                                        {"SGreaterThan", sgt},
                                        {"SGreaterThanEqual", sge},
                                        {"ULessThan", ult},
                                        {"ULessThanEqual", ule},
                                        {"UGreaterThan", ugt},
                                        {"UGreaterThanEqual", uge}});
}

static void addFloatComparisons(OpTable &table) {
  using enum arith::CmpFPredicate;
  addComparisons<arith::CmpFPredicate>(table, {{"FOrdEqual", OEQ},
                                               {"FOrdNotEqual", ONE},
                                               {"FOrdLessThan", OLT},
                                               {"FOrdLessThanEqual", OLE},
                                               {"FOrdGreaterThan", OGT},
                                               {"FOrdGreaterThanEqual", OGE},
                                               {"FUnordEqual", UEQ},
                                               {"FUnordNotEqual", UNE},
                                               {"FUnordLessThan", ULT},
                                               {"FUnordLessThanEqual", ULE},
                                               {"FUnordGreaterThan", UGT},
                                               {"FUnordGreaterThanEqual", UGE},
                                               {"Ordered", ORD},
                                               {"Unordered", UNO}});
}

static void decodeFConvert(Decoder &d, Operation *op) {
  // In the order of `spirv::FPRoundingMode`.
  constexpr llvm::RoundingMode modes[] = {
      llvm::RoundingMode::NearestTiesToEven, llvm::RoundingMode::TowardZero,
      llvm::RoundingMode::TowardPositive, llvm::RoundingMode::TowardNegative};
  auto mode = op->getAttrOfType<spirv::FPRoundingModeAttr>("fp_rounding_mode");
  bool narrows = ScalarType::of(op->getResult(0).getType()).getWidth() <=
                 ScalarType::of(op->getOperand(0).getType()).getWidth();
  emitRounding(
      d, op, modes[mode && narrows ? llvm::to_underlying(mode.getValue()) : 0]);
}

static ScalarType getIntegerOperandType(Operation *op) {
  return ScalarType::of(op->getOperand(0).getType());
}

static OpTable::Handler mappingInteger(uint64_t (*compute)(ScalarType,
                                                           uint64_t)) {
  return [=](Decoder &d, Operation *op) {
    emitMap(
        d, d.reg(op->getResult(0)), "",
        [=, type = getIntegerOperandType(op)](uint64_t a) {
          return type.wrap(compute(type, a));
        },
        d.reg(op->getOperand(0)));
  };
}

/// Where there is no such bit, the three that find one give -1.
static void addIntegerFunctions(OpTable &table) {
  using Bits = uint64_t;
  addEach(table, "SNegate",
          mappingInteger([](ScalarType, Bits a) { return -a; }));
  addEach(table, "Not LogicalNot",
          mappingInteger([](ScalarType, Bits a) { return ~a; }));
  addEach(table, "BitReverse", mappingInteger([](ScalarType type, Bits a) {
            return llvm::reverseBits(a) >> (64 - type.getWidth());
          }));
  addEach(table, "GL.SSign", mappingInteger([](ScalarType type, Bits a) {
            return Bits(std::clamp<int64_t>(type.toSigned(a), -1, 1));
          }));
  addEach(table, "GL.FindILsb", mappingInteger([](ScalarType, Bits a) {
            return Bits(a ? std::countr_zero(a) : -1);
          }));
  addEach(table, "GL.FindUMsb", mappingInteger([](ScalarType, Bits a) {
            return Bits(std::bit_width(a)) - 1;
          }));
  addEach(table, "GL.FindSMsb", mappingInteger([](ScalarType type, Bits a) {
            Bits significant = type.toSigned(a) < 0 ? type.wrap(~a) : a;
            return Bits(std::bit_width(significant)) - 1;
          }));
}

/// The result has the sign of the divisor if `isModulus`, and otherwise that of
/// the dividend.
static OpTable::Handler takingRemainder(bool isModulus) {
  return [=](Decoder &d, Operation *op) {
    emitMap(
        d, d.reg(op->getResult(0)), "this op divides by zero, or overflows",
        [=, type = getIntegerOperandType(op)](uint64_t a,
                                              uint64_t b) -> MaybeBits {
          int64_t divisor = type.toSigned(b);
          if (!b ||
              (divisor == -1 && a == uint64_t{1} << (type.getWidth() - 1)))
            return std::nullopt;
          int64_t rest = type.toSigned(a) % divisor;
          bool hasOtherSign = rest && (rest < 0) != (divisor < 0);
          return type.wrap(isModulus && hasOtherSign ? rest + divisor : rest);
        },
        d.reg(op->getOperand(0)), d.reg(op->getOperand(1)));
  };
}

static OpTable::Handler clampingInteger(bool isSigned) {
  return [=](Decoder &d, Operation *op) {
    emitMap(
        d, d.reg(op->getResult(0)), "this op's bounds are in the wrong order",
        [=, type = getIntegerOperandType(op)](uint64_t x, uint64_t low,
                                              uint64_t high) {
          auto isLess = [&](uint64_t a, uint64_t b) {
            return isSigned ? type.toSigned(a) < type.toSigned(b) : a < b;
          };
          return isLess(high, low) ? MaybeBits()
                                   : std::clamp(x, low, high, isLess);
        },
        d.reg(op->getOperand(0)), d.reg(op->getOperand(1)),
        d.reg(op->getOperand(2)));
  };
}

static __int128 widenInteger(ScalarType type, uint64_t bits, bool isSigned) {
  return isSigned ? __int128(type.toSigned(bits)) : __int128(bits);
}

/// The result is a struct: the low half, and the bits of the high half that
/// `highMask` has.
template <typename Compute>
static OpTable::Handler computingBothHalves(bool isSigned, uint64_t highMask) {
  return [=](Decoder &d, Operation *op) {
    ScalarType type = getIntegerOperandType(op);
    Reg lhs = d.reg(op->getOperand(0)), rhs = d.reg(op->getOperand(1));
    for (unsigned half : {0, 1})
      emitMap(
          d, d.reg(op->getResult(0)).slice(half * lhs.count, lhs.count), "",
          [=](uint64_t a, uint64_t b) {
            unsigned __int128 x = widenInteger(type, a, isSigned),
                              y = widenInteger(type, b, isSigned);
            return type.wrap(half
                                 ? Compute()(x, y) >> type.getWidth() & highMask
                                 : Compute()(x, y));
          },
          lhs, rhs);
  };
}

/// A scalar operand packs four bytes. An accumulator is added with saturation.
static OpTable::Handler multiplyingVectors(bool isLeftSigned,
                                           bool isRightSigned) {
  return [=](Decoder &d, Operation *op) {
    bool isPacked = !isa<VectorType>(op->getOperand(0).getType());
    ScalarType whole = getIntegerOperandType(op);
    auto element = isPacked
                       ? ScalarType::of(IntegerType::get(op->getContext(), 8))
                       : whole;
    d.emit([=, operands = d.regs(op->getOperands()),
            type = ScalarType::of(op->getResult(0).getType()),
            result = d.reg(op->getResult(0))](Thread &t) {
      auto get = [&](Reg reg, unsigned i, bool isSigned) -> unsigned __int128 {
        uint64_t bits = isPacked ? element.wrap(t.scalar(reg).bits >> 8 * i)
                                 : t[reg][i].bits;
        return widenInteger(element, bits, isSigned);
      };
      unsigned __int128 sum = 0;
      for (unsigned i = 0; i < (isPacked ? 4 : operands[0].count); ++i)
        sum += get(operands[0], i, isLeftSigned) *
               get(operands[1], i, isRightSigned);
      Slot total{type.wrap(sum)};
      if (operands.size() > 2) {
        __int128 greatest = type.wrap(-1) >> isLeftSigned;
        __int128 product = widenInteger(type, total.bits, isLeftSigned);
        if (product != static_cast<__int128>(sum))
          total.taint = t.getPoisonTaint("this product overflows");
        total.bits = type.wrap(std::clamp<__int128>(
            product +
                widenInteger(type, t.scalar(operands[2]).bits, isLeftSigned),
            isLeftSigned ? -greatest - 1 : 0, greatest));
      }
      for (Reg operand : operands)
        for (const Slot &slot : t[operand]) {
          total.taint = std::max(total.taint, slot.taint);
          inheritShadow(total, slot);
        }
      t.scalar(result) = total;
    });
  };
}

void addSpirvArithmeticOps(OpTable &table) {
  addIntegerSynonyms(table);
  addFloatSynonyms(table);
  addNewerOp<arith::MaxNumFOp>(table, "GL.NMax", 2);
  addNewerOp<arith::MinNumFOp>(table, "GL.NMin", 2);
  addNewerOp<math::TruncOp>(table, "GL.Trunc", 1);
  addIntegerComparisons(table);
  addFloatComparisons(table);
  addIntegerFunctions(table);
  addEach(table, "FConvert", decodeFConvert);
  addEach(table, "SRem", takingRemainder(/*isModulus=*/false));
  addEach(table, "SMod", takingRemainder(/*isModulus=*/true));
  addEach(table, "GL.SClamp", clampingInteger(/*isSigned=*/true));
  addEach(table, "GL.UClamp", clampingInteger(/*isSigned=*/false));
  addEach(table, "IAddCarry", computingBothHalves<std::plus<>>(false, 1));
  addEach(table, "ISubBorrow", computingBothHalves<std::minus<>>(false, 1));
  addEach(table, "SMulExtended",
          computingBothHalves<std::multiplies<>>(true, UINT64_MAX));
  addEach(table, "UMulExtended",
          computingBothHalves<std::multiplies<>>(false, UINT64_MAX));
  addEach(table, "SDot SDotAccSat", multiplyingVectors(true, true));
  addEach(table, "SUDot SUDotAccSat", multiplyingVectors(true, false));
  addEach(table, "UDot UDotAccSat", multiplyingVectors(false, false));
}

void addSpirvOps(OpTable &table) {
  for (auto *add : {addSpirvArithmeticOps, addSpirvAtomicOps, addSpirvBitOps,
                    addSpirvCompositeOps, addSpirvControlOps,
                    addSpirvFloatFunctions, addSpirvGroupOps, addSpirvMatrixOps,
                    addSpirvMemoryOps, addSpirvVariableOps})
    add(table);
}

} // namespace cg::interp
