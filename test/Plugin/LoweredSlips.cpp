// The slips on the llvm dialect, with the ids of nvvm and rocdl.

#include "Slips.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace cg::test;

static constexpr Rename
    otherLlvmArithmetic[] = {{"llvm.fadd", "llvm.fsub"},
                             {"llvm.fsub", "llvm.fadd"},
                             {"llvm.fmul", "llvm.fadd"},
                             {"llvm.fdiv", "llvm.fmul"},
                             {"llvm.add", "llvm.sub"},
                             {"llvm.sub", "llvm.add"},
                             {"llvm.mul", "llvm.add"},
                             {"llvm.and", "llvm.or"},
                             {"llvm.or", "llvm.xor"},
                             {"llvm.xor", "llvm.or"},
                             {"llvm.intr.maximum", "llvm.intr.minimum"},
                             {"llvm.intr.smax", "llvm.intr.smin"}},
    otherLlvmFunction[] = {{"llvm.intr.exp", "llvm.intr.sin"},
                           {"llvm.intr.exp2", "llvm.intr.exp"},
                           {"llvm.intr.log", "llvm.intr.log2"},
                           {"llvm.intr.sqrt", "llvm.intr.fabs"},
                           {"llvm.intr.floor", "llvm.intr.trunc"},
                           {"llvm.intr.fabs", "llvm.fneg"}},
    otherLlvmNanRule[] = {{"llvm.intr.maximum", "llvm.intr.maxnum"},
                          {"llvm.intr.maxnum", "llvm.intr.maximum"},
                          {"llvm.intr.minimum", "llvm.intr.minnum"},
                          {"llvm.intr.minnum", "llvm.intr.minimum"}},
    otherLlvmSignedness[] = {{"llvm.sext", "llvm.zext"},
                             {"llvm.zext", "llvm.sext"},
                             {"llvm.sitofp", "llvm.uitofp"},
                             {"llvm.uitofp", "llvm.sitofp"},
                             {"llvm.sdiv", "llvm.udiv"},
                             {"llvm.srem", "llvm.urem"},
                             {"llvm.ashr", "llvm.lshr"},
                             {"llvm.lshr", "llvm.ashr"},
                             {"llvm.intr.smax", "llvm.intr.umax"},
                             {"llvm.intr.smin", "llvm.intr.umin"}},
    otherLlvmPredicate[] = {{"eq", "ne"},   {"ne", "eq"},   {"slt", "sle"},
                            {"sle", "slt"}, {"sgt", "sge"}, {"sge", "sgt"},
                            {"ult", "ule"}, {"ule", "ult"}, {"ugt", "uge"},
                            {"uge", "ugt"}, {"oeq", "one"}, {"olt", "ole"},
                            {"ole", "olt"}, {"ogt", "oge"}, {"oge", "ogt"}};

static bool isLlvmBinary(Operation *op) {
  return isa<LLVM::LLVMDialect>(op->getDialect()) && isOnData(op) &&
         op->hasTrait<OpTrait::SameOperandsAndResultType>() &&
         op->getNumOperands() == 2 && op->getOperand(0) != op->getOperand(1);
}

/// Whether `op` calls libdevice or OCML on one float.
static bool callsMathLibrary(Operation *op) {
  auto call = dyn_cast<LLVM::CallOp>(op);
  StringRef name = call ? call.getCallee().value_or("") : "";
  return (name.starts_with("__nv_") || name.starts_with("__ocml_")) &&
         isOnData(op) && isa<FloatType>(getResultElement(op)) &&
         op->getOperandTypes() == op->getResultTypes();
}

/// Nothing if there is no other.
template <typename Compare>
static auto findOtherPredicate(Operation *op) {
  using Predicate = decltype(Compare().getPredicate());
  if (auto compare = dyn_cast<Compare>(op); compare && !op->use_empty())
    for (auto [name, other] : otherLlvmPredicate)
      if (stringifyEnum(compare.getPredicate()) == name)
        return LLVM::symbolizeEnum<Predicate>(other);
  return std::optional<Predicate>();
}

template <typename Compare>
static constexpr Slip changingPredicate = {
    "wrong-predicate",
    [](Operation *op) { return findOtherPredicate<Compare>(op).has_value(); },
    [](ImplicitLocOpBuilder &, Operation *op) {
      cast<Compare>(op).setPredicate(*findOtherPredicate<Compare>(op));
    }};

static Attribute changeNumber(Builder &b, Attribute number) {
  if (auto splat = dyn_cast<SplatElementsAttr>(number))
    return DenseElementsAttr::get(
        splat.getType(), changeNumber(b, splat.getSplatValue<Attribute>()));
  if (auto integer = dyn_cast<IntegerAttr>(number))
    return b.getIntegerAttr(integer.getType(), integer.getValue() + 1);
  auto real = cast<FloatAttr>(number);
  double old = real.getValueAsDouble();
  return b.getFloatAttr(real.getType(),
                        std::isnormal(old) ? 1.125 * old : 0.125);
}

namespace {
/// A loop of blocks that runs while a counter is below a bound.
struct LlvmCounter {
  /// From the comparison.
  static std::optional<LlvmCounter> find(Operation *op);

  OpOperand *start = nullptr;
  APInt step;
};
} // namespace

std::optional<LlvmCounter> LlvmCounter::find(Operation *op) {
  auto test = dyn_cast<LLVM::ICmpOp>(op);
  auto counter = test ? dyn_cast<BlockArgument>(test.getLhs()) : nullptr;
  if (!counter || !stringifyEnum(test.getPredicate()).ends_with("lt"))
    return std::nullopt;
  LlvmCounter found;
  bool isCounted = false;
  for (Block *before : counter.getOwner()->getPredecessors()) {
    if (!isa<LLVM::BrOp>(before->back()))
      return std::nullopt;
    OpOperand &given = before->back().getOpOperand(counter.getArgNumber());
    auto next = given.get().getDefiningOp<LLVM::AddOp>();
    if (next && next.getLhs() == counter)
      isCounted = matchPattern(next.getRhs(), m_ConstantInt(&found.step));
    else
      found.start = &given;
  }
  return isCounted && found.start ? std::optional(found) : std::nullopt;
}

static bool testsCounter(Operation *op) {
  return LlvmCounter::find(op).has_value();
}

static void advanceBy(ImplicitLocOpBuilder &b, OpOperand &operand,
                      const APInt &step) {
  b.setInsertionPoint(operand.getOwner());
  Value value = operand.get();
  operand.set(LLVM::AddOp::create(
      b, value,
      LLVM::ConstantOp::create(b, value.getType(), step.getSExtValue())));
}

/// Whether `op` is an `Access` to an element of an array.
template <typename Access>
static bool accessesArray(Operation *op) {
  auto access = dyn_cast<Access>(op);
  return access && access.getAddr().template getDefiningOp<LLVM::GEPOp>();
}

template <typename Access>
static void accessNext(ImplicitLocOpBuilder &b, Operation *op) {
  OpOperand &address = cast<Access>(op).getAddrMutable();
  auto element = address.get().getDefiningOp<LLVM::GEPOp>();
  address.set(LLVM::GEPOp::create(b, element.getType(), element.getElemType(),
                                  element, LLVM::GEPArg(1)));
}

template <typename Cut, typename Extend>
static void narrowResult(ImplicitLocOpBuilder &b, Operation *op, Type narrow) {
  Value value = op->getResult(0);
  if (auto vector = dyn_cast<VectorType>(value.getType()))
    narrow = vector.clone(narrow);
  rewriteUses(b, value, [&] {
    return Extend::create(b, value.getType(), Cut::create(b, narrow, value));
  });
}

static bool readsId(Operation *op, StringRef ofNvvm, StringRef ofRocdl) {
  return llvm::is_contained({ofNvvm, ofRocdl}, op->getName().getStringRef()) &&
         !op->use_empty();
}

/// One workgroup or thread takes itself for the next.
template <int64_t Victim>
static void mistakeLoweredId(ImplicitLocOpBuilder &b, Operation *op) {
  Value id = op->getResult(0);
  rewriteUses(b, id, [&] {
    Value victim = LLVM::ConstantOp::create(b, id.getType(), Victim);
    Value next = LLVM::ConstantOp::create(b, id.getType(), Victim + 1);
    return LLVM::SelectOp::create(
        b, LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::eq, id, victim), next,
        id);
  });
}

/// `wrong-operand` and `drop-barrier` of the first table fit these ops too.
static constexpr Slip loweredSlipTable[] = {
    renaming<otherLlvmArithmetic>("wrong-op"),
    renaming<otherLlvmFunction>("wrong-function"),
    {"wrong-function", callsMathLibrary,
     [](ImplicitLocOpBuilder &b, Operation *op) {
       op->replaceAllUsesWith(LLVM::FAbsOp::create(b, op->getOperand(0)));
     }},
    renaming<otherLlvmNanRule>("wrong-nan"),
    renaming<otherLlvmSignedness>("wrong-signedness"),
    changingPredicate<LLVM::ICmpOp>,
    changingPredicate<LLVM::FCmpOp>,
    {"swap-operands",
     [](Operation *op) {
       using namespace LLVM;
       return isa<FSubOp, FDivOp, SubOp, SDivOp, ShlOp, AShrOp>(op) &&
              isLlvmBinary(op);
     },
     [](ImplicitLocOpBuilder &, Operation *op) {
       op->setOperands({op->getOperand(1), op->getOperand(0)});
     }},
    {"swap-choices",
     [](Operation *op) { return isa<LLVM::SelectOp>(op) && isOnData(op); },
     [](ImplicitLocOpBuilder &, Operation *op) {
       op->setOperands(
           {op->getOperand(0), op->getOperand(2), op->getOperand(1)});
     }},
    {"drop-operand", isLlvmBinary,
     [](ImplicitLocOpBuilder &, Operation *op) {
       op->getResult(0).replaceAllUsesWith(op->getOperand(0));
     }},
    {"wrong-constant",
     [](Operation *op) {
       auto constant = dyn_cast<LLVM::ConstantOp>(op);
       return constant && isOnData(op) &&
              isa<FloatAttr, IntegerAttr, SplatElementsAttr>(
                  constant.getValue());
     },
     [](ImplicitLocOpBuilder &b, Operation *op) {
       auto constant = cast<LLVM::ConstantOp>(op);
       constant.setValueAttr(changeNumber(b, constant.getValue()));
     }},
    {"short-loop", testsCounter,
     [](ImplicitLocOpBuilder &b, Operation *op) {
       advanceBy(b, op->getOpOperand(0), LlvmCounter::find(op)->step);
     }},
    {"late-loop", testsCounter,
     [](ImplicitLocOpBuilder &b, Operation *op) {
       LlvmCounter counter = *LlvmCounter::find(op);
       advanceBy(b, *counter.start, counter.step);
     }},
    {"wrong-offset", accessesArray<LLVM::LoadOp>, accessNext<LLVM::LoadOp>},
    {"wrong-place", accessesArray<LLVM::StoreOp>, accessNext<LLVM::StoreOp>},
    {"drop-store", accessesArray<LLVM::StoreOp>,
     [](ImplicitLocOpBuilder &, Operation *op) { op->erase(); }},
    {"narrow-float",
     [](Operation *op) {
       using namespace LLVM;
       return isa<FAddOp, FSubOp, FMulOp, FDivOp>(op) && isOnData(op) &&
              getResultElement(op).isF32();
     },
     [](ImplicitLocOpBuilder &b, Operation *op) {
       narrowResult<LLVM::FPTruncOp, LLVM::FPExtOp>(b, op, b.getF16Type());
     }},
    {"narrow-integer",
     [](Operation *op) {
       return isLlvmBinary(op) && getResultElement(op).isInteger() &&
              getResultElement(op).getIntOrFloatBitWidth() >= 16;
     },
     [](ImplicitLocOpBuilder &b, Operation *op) {
       unsigned width = getResultElement(op).getIntOrFloatBitWidth();
       narrowResult<LLVM::TruncOp, LLVM::SExtOp>(b, op,
                                                 b.getIntegerType(width / 2));
     }},
    {"one-workgroup",
     [](Operation *op) {
       return readsId(op, "nvvm.read.ptx.sreg.ctaid.x", "rocdl.workgroup.id.x");
     },
     mistakeLoweredId<1>},
    {"one-lane",
     [](Operation *op) {
       return readsId(op, "nvvm.read.ptx.sreg.tid.x", "rocdl.workitem.id.x");
     },
     mistakeLoweredId<5>},
};

ArrayRef<Slip> cg::test::getLoweredSlips() { return loweredSlipTable; }
