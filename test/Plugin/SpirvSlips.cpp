#include "Slips.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

using namespace mlir;
using namespace cg::test;

static constexpr Rename
    otherSpirvArithmetic[] = {{"spirv.FAdd", "spirv.FSub"},
                              {"spirv.FSub", "spirv.FAdd"},
                              {"spirv.FMul", "spirv.FAdd"},
                              {"spirv.FDiv", "spirv.FMul"},
                              {"spirv.IAdd", "spirv.ISub"},
                              {"spirv.ISub", "spirv.IAdd"},
                              {"spirv.IMul", "spirv.IAdd"},
                              {"spirv.BitwiseAnd", "spirv.BitwiseOr"},
                              {"spirv.BitwiseOr", "spirv.BitwiseXor"},
                              {"spirv.BitwiseXor", "spirv.BitwiseOr"},
                              {"spirv.LogicalAnd", "spirv.LogicalOr"},
                              {"spirv.GL.FMax", "spirv.GL.FMin"},
                              {"spirv.GL.SMax", "spirv.GL.SMin"}},
    otherSpirvFunction[] = {{"spirv.GL.Exp", "spirv.GL.Sin"},
                            {"spirv.GL.InverseSqrt", "spirv.GL.Sqrt"},
                            {"spirv.GL.Sqrt", "spirv.GL.InverseSqrt"},
                            {"spirv.GL.Log", "spirv.GL.Log2"},
                            {"spirv.GL.Exp2", "spirv.GL.Exp"},
                            {"spirv.GL.Floor", "spirv.GL.Ceil"},
                            {"spirv.GL.FAbs", "spirv.FNegate"},
                            {"spirv.GL.RoundEven", "spirv.GL.Floor"}},
    otherSpirvNanRule[] = {{"spirv.IsNan", "spirv.IsInf"},
                           {"spirv.FOrdEqual", "spirv.FUnordEqual"},
                           {"spirv.FOrdLessThan", "spirv.FUnordLessThan"},
                           {"spirv.FOrdGreaterThan", "spirv.FUnordGreaterThan"},
                           {"spirv.FUnordNotEqual", "spirv.FOrdNotEqual"}},
    otherSpirvSignedness[] = {{"spirv.SConvert", "spirv.UConvert"},
                              {"spirv.UConvert", "spirv.SConvert"},
                              {"spirv.ConvertSToF", "spirv.ConvertUToF"},
                              {"spirv.ConvertUToF", "spirv.ConvertSToF"},
                              {"spirv.SDiv", "spirv.UDiv"},
                              {"spirv.ShiftRightArithmetic",
                               "spirv.ShiftRightLogical"},
                              {"spirv.ShiftRightLogical",
                               "spirv.ShiftRightArithmetic"},
                              {"spirv.GL.SMax", "spirv.GL.UMax"},
                              {"spirv.GL.SMin", "spirv.GL.UMin"}},
    otherSpirvPredicate[] = {
        {"spirv.IEqual", "spirv.INotEqual"},
        {"spirv.INotEqual", "spirv.IEqual"},
        {"spirv.SLessThan", "spirv.SLessThanEqual"},
        {"spirv.SLessThanEqual", "spirv.SLessThan"},
        {"spirv.SGreaterThan", "spirv.SGreaterThanEqual"},
        {"spirv.SGreaterThanEqual", "spirv.SGreaterThan"},
        {"spirv.ULessThan", "spirv.ULessThanEqual"},
        {"spirv.ULessThanEqual", "spirv.ULessThan"},
        {"spirv.UGreaterThan", "spirv.UGreaterThanEqual"},
        {"spirv.UGreaterThanEqual", "spirv.UGreaterThan"},
        {"spirv.FOrdEqual", "spirv.FOrdNotEqual"},
        {"spirv.FOrdLessThan", "spirv.FOrdLessThanEqual"},
        {"spirv.FOrdLessThanEqual", "spirv.FOrdLessThan"},
        {"spirv.FOrdGreaterThan", "spirv.FOrdGreaterThanEqual"},
        {"spirv.FOrdGreaterThanEqual", "spirv.FOrdGreaterThan"}};

static bool isSpirvBinary(Operation *op) {
  return op->getName().getDialectNamespace() == "spirv" && isOnData(op) &&
         isMemoryEffectFree(op) && op->getNumOperands() == 2 &&
         op->getOperand(0) != op->getOperand(1) &&
         op->getResultTypes()[0] == op->getOperandTypes()[0] &&
         op->getResultTypes()[0] == op->getOperandTypes()[1];
}

static Value makeInteger(ImplicitLocOpBuilder &b, Type type, int64_t value) {
  return spirv::ConstantOp::create(b, type, b.getIntegerAttr(type, value));
}

static void addTo(ImplicitLocOpBuilder &b, OpOperand &operand, int64_t amount) {
  Value value = operand.get();
  operand.set(
      spirv::IAddOp::create(b, value, makeInteger(b, value.getType(), amount)));
}

static void changeSpirvConstant(ImplicitLocOpBuilder &b, Operation *op) {
  auto constant = cast<spirv::ConstantOp>(op);
  if (auto real = dyn_cast<FloatAttr>(constant.getValue())) {
    double old = real.getValueAsDouble();
    return constant.setValueAttr(b.getFloatAttr(
        real.getType(), std::isnormal(old) ? 1.125 * old : 0.125));
  }
  auto integer = cast<IntegerAttr>(constant.getValue());
  constant.setValueAttr(
      b.getIntegerAttr(integer.getType(), integer.getValue() + 1));
}

/// The verifier checks the constants that name a member or size a cluster.
static bool isFreeConstant(Operation *op) {
  return isa<spirv::ConstantOp>(op) && isOnData(op) &&
         op->getResult(0).getType().isIntOrFloat() &&
         llvm::none_of(op->getUses(), [](OpOperand &use) {
           Operation *user = use.getOwner();
           return use.getOperandNumber() == 1 &&
                  (isa<spirv::AccessChainOp>(user) ||
                   user->hasAttr("group_operation"));
         });
}

namespace {
/// A loop that runs while a counter is below a bound.
struct SpirvCounter {
  static std::optional<SpirvCounter> find(Operation *op);

  Operation *comparison;
  OpOperand *start;
  int64_t step;
};
} // namespace

std::optional<SpirvCounter> SpirvCounter::find(Operation *op) {
  auto loop = dyn_cast<spirv::LoopOp>(op);
  if (!loop || loop.getBody().empty())
    return std::nullopt;
  Block *header = loop.getHeaderBlock();
  Operation *test = header->back().getNumOperands()
                        ? header->back().getOperand(0).getDefiningOp()
                        : nullptr;
  auto counter = isa_and_present<spirv::SLessThanOp, spirv::ULessThanOp>(test)
                     ? dyn_cast<BlockArgument>(test->getOperand(0))
                     : nullptr;
  auto repeat = dyn_cast<spirv::BranchOp>(loop.getContinueBlock()->back());
  if (!counter || counter.getOwner() != header || !repeat)
    return std::nullopt;
  unsigned number = counter.getArgNumber();
  auto next = repeat->getOperand(number).getDefiningOp<spirv::IAddOp>();
  APInt step;
  if (!next || !matchPattern(next.getOperand2(), m_ConstantInt(&step)))
    return std::nullopt;
  return SpirvCounter{test, &loop.getEntryBlock()->back().getOpOperand(number),
                      step.getSExtValue()};
}

static bool isCountedLoop(Operation *op) {
  return SpirvCounter::find(op).has_value();
}

/// Whether `op` is an `Access` to an element of an array.
template <typename Access>
static bool accessesElement(Operation *op) {
  auto chain = isa<Access>(op)
                   ? op->getOperand(0).getDefiningOp<spirv::AccessChainOp>()
                   : nullptr;
  if (!chain)
    return false;
  auto base = cast<spirv::PointerType>(chain.getBasePtr().getType());
  return chain.getIndices().size() > 1 ||
         !isa<spirv::StructType>(base.getPointeeType());
}

static void accessNextElement(ImplicitLocOpBuilder &b, Operation *op) {
  Operation *chain = b.clone(*op->getOperand(0).getDefiningOp());
  b.setInsertionPoint(chain);
  addTo(b, chain->getOpOperands().back(), 1);
  op->setOperand(0, chain->getResult(0));
}

/// The built-in whose value `op` gives, or whose value in x.
static StringRef findBuiltInRead(Operation *op) {
  if (op->getNumResults() != 1 || !op->getResult(0).getType().isInteger() ||
      op->use_empty())
    return "";
  if (auto part = dyn_cast<spirv::CompositeExtractOp>(op))
    op = cast<IntegerAttr>(part.getIndices()[0]).getInt()
             ? nullptr
             : part.getComposite().getDefiningOp();
  auto load = dyn_cast_if_present<spirv::LoadOp>(op);
  auto address =
      load ? load.getPtr().getDefiningOp<spirv::AddressOfOp>() : nullptr;
  auto variable =
      address ? SymbolTable::lookupNearestSymbolFrom<spirv::GlobalVariableOp>(
                    address, address.getVariableAttr())
              : nullptr;
  return variable ? variable.getBuiltIn().value_or("") : "";
}

/// One workgroup or thread takes itself for the next.
template <int64_t Victim>
static void mistakeBuiltIn(ImplicitLocOpBuilder &b, Operation *op) {
  Value id = op->getResult(0);
  rewriteUses(b, id, [&] {
    Value isVictim =
        spirv::IEqualOp::create(b, id, makeInteger(b, id.getType(), Victim));
    return spirv::SelectOp::create(
        b, isVictim, makeInteger(b, id.getType(), Victim + 1), id);
  });
}

// These two need no capability for the narrow type.

static void narrowSpirvFloat(ImplicitLocOpBuilder &b, Operation *op) {
  Value value = op->getResult(0);
  rewriteUses(b, value, [&] {
    Type pair = VectorType::get(2, value.getType());
    Value both =
        spirv::CompositeConstructOp::create(b, pair, ValueRange{value, value});
    Value halves = spirv::GLPackHalf2x16Op::create(b, b.getI32Type(), both);
    return spirv::CompositeExtractOp::create(
        b, spirv::GLUnpackHalf2x16Op::create(b, pair, halves),
        ArrayRef<int32_t>{0});
  });
}

static void narrowSpirvInteger(ImplicitLocOpBuilder &b, Operation *op) {
  Value value = op->getResult(0);
  rewriteUses(b, value, [&] {
    Type type = value.getType();
    Value half = makeInteger(b, type, type.getIntOrFloatBitWidth() / 2);
    return spirv::ShiftRightArithmeticOp::create(
        b, spirv::ShiftLeftLogicalOp::create(b, value, half), half);
  });
}

static void eraseSpirvOp(ImplicitLocOpBuilder &, Operation *op) { op->erase(); }

/// `wrong-operand` of the other table fits spirv ops too.
static constexpr Slip spirvSlipTable[] = {
    renaming<otherSpirvArithmetic>("wrong-op"),
    renaming<otherSpirvFunction>("wrong-function"),
    renaming<otherSpirvNanRule>("wrong-nan"),
    renaming<otherSpirvSignedness>("wrong-signedness"),
    renaming<otherSpirvPredicate>("wrong-predicate"),
    {"swap-operands",
     [](Operation *op) {
       using namespace spirv;
       return isa<FSubOp, FDivOp, ISubOp, SDivOp, ShiftLeftLogicalOp,
                  ShiftRightArithmeticOp>(op) &&
              isSpirvBinary(op);
     },
     [](ImplicitLocOpBuilder &, Operation *op) {
       op->setOperands({op->getOperand(1), op->getOperand(0)});
     }},
    {"swap-choices",
     [](Operation *op) { return isa<spirv::SelectOp>(op) && isOnData(op); },
     [](ImplicitLocOpBuilder &, Operation *op) {
       op->setOperands(
           {op->getOperand(0), op->getOperand(2), op->getOperand(1)});
     }},
    {"drop-operand", isSpirvBinary,
     [](ImplicitLocOpBuilder &, Operation *op) {
       op->getResult(0).replaceAllUsesWith(op->getOperand(0));
     }},
    {"wrong-constant", isFreeConstant, changeSpirvConstant},
    {"short-loop", isCountedLoop,
     [](ImplicitLocOpBuilder &b, Operation *op) {
       SpirvCounter counter = *SpirvCounter::find(op);
       b.setInsertionPoint(counter.comparison);
       addTo(b, counter.comparison->getOpOperand(0), counter.step);
     }},
    {"late-loop", isCountedLoop,
     [](ImplicitLocOpBuilder &b, Operation *op) {
       SpirvCounter counter = *SpirvCounter::find(op);
       addTo(b, *counter.start, counter.step);
     }},
    {"wrong-offset", accessesElement<spirv::LoadOp>, accessNextElement},
    {"wrong-place", accessesElement<spirv::StoreOp>, accessNextElement},
    {"drop-store", accessesElement<spirv::StoreOp>, eraseSpirvOp},
    {"narrow-float",
     [](Operation *op) {
       using namespace spirv;
       return isa<FAddOp, FSubOp, FMulOp, FDivOp, GLExpOp>(op) &&
              isOnData(op) && op->getResult(0).getType().isF32();
     },
     narrowSpirvFloat},
    {"narrow-integer",
     [](Operation *op) {
       return isSpirvBinary(op) && op->getResult(0).getType().isInteger() &&
              getResultElement(op).getIntOrFloatBitWidth() >= 16;
     },
     narrowSpirvInteger},
    {"one-workgroup",
     [](Operation *op) { return findBuiltInRead(op) == "WorkgroupId"; },
     mistakeBuiltIn<1>},
    {"one-lane",
     [](Operation *op) {
       return findBuiltInRead(op).ends_with("LocalInvocationId");
     },
     mistakeBuiltIn<5>},
    {"drop-barrier",
     [](Operation *op) { return isa<spirv::ControlBarrierOp>(op); },
     eraseSpirvOp},
};

ArrayRef<Slip> cg::test::getSpirvSlips() { return spirvSlipTable; }
