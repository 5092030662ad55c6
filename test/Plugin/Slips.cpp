#include "Slips.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::arith;
using namespace cg::test;

static constexpr Rename otherArithmetic[] =
    {{"arith.addf", "arith.subf"},         {"arith.subf", "arith.addf"},
     {"arith.mulf", "arith.addf"},         {"arith.divf", "arith.mulf"},
     {"arith.addi", "arith.subi"},         {"arith.subi", "arith.addi"},
     {"arith.muli", "arith.addi"},         {"arith.andi", "arith.ori"},
     {"arith.ori", "arith.xori"},          {"arith.xori", "arith.ori"},
     {"arith.maximumf", "arith.minimumf"}, {"arith.maxsi", "arith.minsi"}},
                        otherFunction[] = {{"math.exp", "math.sin"},
                                           {"math.tanh", "math.erf"},
                                           {"math.erf", "math.tanh"},
                                           {"math.rsqrt", "math.sqrt"},
                                           {"math.sqrt", "math.cbrt"},
                                           {"math.log", "math.log2"},
                                           {"math.exp2", "math.exp"},
                                           {"math.floor", "math.trunc"},
                                           {"math.absf", "arith.negf"},
                                           {"math.roundeven", "math.round"}},
                        otherNanRule[] = {{"arith.maximumf", "arith.maxnumf"},
                                          {"arith.maxnumf", "arith.maximumf"},
                                          {"arith.minimumf", "arith.minnumf"},
                                          {"arith.minnumf", "arith.minimumf"}},
                        otherSignedness[] = {{"arith.extsi", "arith.extui"},
                                             {"arith.extui", "arith.extsi"},
                                             {"arith.sitofp", "arith.uitofp"},
                                             {"arith.uitofp", "arith.sitofp"},
                                             {"arith.divsi", "arith.divui"},
                                             {"arith.remsi", "arith.remui"},
                                             {"arith.shrsi", "arith.shrui"},
                                             {"arith.shrui", "arith.shrsi"},
                                             {"arith.maxsi", "arith.maxui"},
                                             {"arith.minsi", "arith.minui"}};

static bool nameEndsWithAnyOf(Operation *op, ArrayRef<StringRef> endings) {
  return llvm::any_of(endings, [&](StringRef ending) {
    return op->getName().getStringRef().ends_with_insensitive(ending);
  });
}

static bool isBinaryOnData(Operation *op) {
  return isa<ArithDialect>(op->getDialect()) && op->getNumOperands() == 2 &&
         isOnData(op) && op->getResultTypes()[0] == op->getOperandTypes()[0] &&
         op->getOperand(0) != op->getOperand(1);
}

/// The last index of an access with one of these names, or null.
static OpOperand *findIndex(Operation *op, ArrayRef<StringRef> endings) {
  OpOperand *last = nullptr;
  if (nameEndsWithAnyOf(op, endings))
    for (OpOperand &operand : op->getOpOperands())
      last = operand.get().getType().isIndex() ? &operand : last;
  return last;
}

static OpOperand *findReadIndex(Operation *op) {
  return findIndex(op, {".load", ".transfer_read", ".ldmatrix"});
}

static OpOperand *findWriteIndex(Operation *op) {
  return findIndex(op, {".store", ".transfer_write"});
}

static void increment(ImplicitLocOpBuilder &b, OpOperand *index) {
  index->set(AddIOp::create(b, index->get(), ConstantIndexOp::create(b, 1)));
}

static Value narrow(ImplicitLocOpBuilder &b, Value value, Type element) {
  Type type = value.getType();
  auto shaped = dyn_cast<ShapedType>(type);
  Type narrowed = shaped ? shaped.clone(element) : element;
  if (element.isInteger())
    return ExtSIOp::create(b, type, TruncIOp::create(b, narrowed, value));
  return ExtFOp::create(b, type,
                        ValueRange{TruncFOp::create(b, narrowed, value)});
}

static void changeConstant(ImplicitLocOpBuilder &b, Operation *op) {
  auto constant = cast<ConstantOp>(op);
  Attribute value = constant.getValue();
  auto splat = dyn_cast<SplatElementsAttr>(value);
  if (splat)
    value = splat.getSplatValue<Attribute>();
  if (auto real = dyn_cast<FloatAttr>(value)) {
    double old = real.getValueAsDouble();
    value = b.getFloatAttr(real.getType(),
                           std::isnormal(old) ? 1.125 * old : 0.125);
  } else {
    auto integer = cast<IntegerAttr>(value);
    value = b.getIntegerAttr(integer.getType(), integer.getValue() + 1);
  }
  constant.setValueAttr(splat ? DenseElementsAttr::get(splat.getType(), value)
                              : cast<TypedAttr>(value));
}

/// Makes a strict comparison weak, and the other way round.
static void changePredicate(ImplicitLocOpBuilder &, Operation *op) {
  auto getOther = [](StringRef name) {
    return name.drop_back(2).str() +
           llvm::StringSwitch<const char *>(name.take_back(2))
               .Case("lt", "le")
               .Case("le", "lt")
               .Case("gt", "ge")
               .Case("ge", "gt")
               .Case("eq", "ne")
               .Case("ne", "eq")
               .Default("");
  };
  if (auto integers = dyn_cast<CmpIOp>(op))
    return integers.setPredicate(*symbolizeCmpIPredicate(
        getOther(stringifyEnum(integers.getPredicate()))));
  auto floats = cast<CmpFOp>(op);
  floats.setPredicate(
      symbolizeCmpFPredicate(getOther(stringifyEnum(floats.getPredicate())))
          .value_or(floats.getPredicate() == CmpFPredicate::UNO
                        ? CmpFPredicate::ORD
                        : CmpFPredicate::UNO));
}

/// The id that `op` gives in x, or null. A launch gives those of both kinds.
template <typename IdOp>
static Value findId(Operation *op) {
  Value id;
  if (auto query = dyn_cast<IdOp>(op);
      query && query.getDimension() == gpu::Dimension::x)
    id = query;
  if (auto launch = dyn_cast<gpu::LaunchOp>(op))
    id = std::is_same_v<IdOp, gpu::BlockIdOp> ? launch.getBlockIds().x
                                              : launch.getThreadIds().x;
  return id && !id.use_empty() ? id : nullptr;
}

/// One workgroup or thread takes itself for the next.
template <typename IdOp, int64_t Victim>
static constexpr Slip mistakingId(StringLiteral name) {
  return {
      name, [](Operation *op) { return static_cast<bool>(findId<IdOp>(op)); },
      [](ImplicitLocOpBuilder &b, Operation *op) {
        Value id = findId<IdOp>(op);
        rewriteUses(b, id, [&] {
          Value isVictim = CmpIOp::create(b, CmpIPredicate::eq, id,
                                          ConstantIndexOp::create(b, Victim));
          return SelectOp::create(b, isVictim,
                                  ConstantIndexOp::create(b, Victim + 1), id);
        });
      }};
}

static constexpr Slip slipTable[] = {
    renaming<otherArithmetic>("wrong-op"),
    renaming<otherFunction>("wrong-function"),
    renaming<otherNanRule>("wrong-nan"),
    renaming<otherSignedness>("wrong-signedness"),
    {"wrong-operand",
     [](Operation *op) {
       return nameEndsWithAnyOf(op, {"addf", "mulf", "fadd", "fmul", "fma"}) &&
              op->getOperand(0) != op->getOperand(1);
     },
     [](ImplicitLocOpBuilder &, Operation *op) {
       op->setOperand(1, op->getOperand(0));
     }},
    {"swap-operands",
     [](Operation *op) {
       return isa<SubFOp, DivFOp, SubIOp, DivSIOp, ShLIOp, ShRSIOp>(op) &&
              isBinaryOnData(op);
     },
     [](ImplicitLocOpBuilder &, Operation *op) {
       op->setOperands({op->getOperand(1), op->getOperand(0)});
     }},
    {"swap-choices",
     [](Operation *op) { return isa<SelectOp>(op) && isOnData(op); },
     [](ImplicitLocOpBuilder &, Operation *op) {
       op->setOperands(
           {op->getOperand(0), op->getOperand(2), op->getOperand(1)});
     }},
    {"drop-operand", isBinaryOnData,
     [](ImplicitLocOpBuilder &, Operation *op) {
       op->getResult(0).replaceAllUsesWith(op->getOperand(0));
     }},
    {"wrong-constant",
     [](Operation *op) {
       auto constant = dyn_cast<ConstantOp>(op);
       return constant && isOnData(op) &&
              isa<FloatAttr, IntegerAttr, SplatElementsAttr>(
                  constant.getValue());
     },
     changeConstant},
    {"wrong-predicate",
     [](Operation *op) { return isa<CmpIOp, CmpFOp>(op) && !op->use_empty(); },
     changePredicate},
    {"short-loop", [](Operation *op) { return isa<scf::ForOp>(op); },
     [](ImplicitLocOpBuilder &b, Operation *op) {
       auto loop = cast<scf::ForOp>(op);
       loop.setUpperBound(
           SubIOp::create(b, loop.getUpperBound(), loop.getStep()));
     }},
    {"late-loop", [](Operation *op) { return isa<scf::ForOp>(op); },
     [](ImplicitLocOpBuilder &b, Operation *op) {
       auto loop = cast<scf::ForOp>(op);
       loop.setLowerBound(
           AddIOp::create(b, loop.getLowerBound(), loop.getStep()));
     }},
    {"wrong-offset", [](Operation *op) { return findReadIndex(op) != nullptr; },
     [](ImplicitLocOpBuilder &b, Operation *op) {
       increment(b, findReadIndex(op));
     }},
    {"wrong-place", [](Operation *op) { return findWriteIndex(op) != nullptr; },
     [](ImplicitLocOpBuilder &b, Operation *op) {
       increment(b, findWriteIndex(op));
     }},
    {"drop-store",
     [](Operation *op) { return findWriteIndex(op) && !op->getNumResults(); },
     [](ImplicitLocOpBuilder &, Operation *op) { op->erase(); }},
    {"narrow-float",
     [](Operation *op) {
       return isa<AddFOp, SubFOp, MulFOp, DivFOp, math::ExpOp>(op) &&
              isOnData(op) && getResultElement(op).isF32();
     },
     [](ImplicitLocOpBuilder &b, Operation *op) {
       rewriteUses(b, op->getResult(0),
                   [&] { return narrow(b, op->getResult(0), b.getF16Type()); });
     }},
    {"narrow-integer",
     [](Operation *op) {
       return isBinaryOnData(op) && getResultElement(op).isInteger() &&
              getResultElement(op).getIntOrFloatBitWidth() >= 16;
     },
     [](ImplicitLocOpBuilder &b, Operation *op) {
       Type half =
           b.getIntegerType(getResultElement(op).getIntOrFloatBitWidth() / 2);
       rewriteUses(b, op->getResult(0),
                   [&] { return narrow(b, op->getResult(0), half); });
     }},
    mistakingId<gpu::BlockIdOp, 1>("one-workgroup"),
    mistakingId<gpu::ThreadIdOp, 5>("one-lane"),
    {"drop-barrier",
     [](Operation *op) {
       return nameEndsWithAnyOf(op, {".barrier", "_barrier", "barrier0"}) &&
              !op->getNumOperands();
     },
     [](ImplicitLocOpBuilder &, Operation *op) { op->erase(); }},
};

ArrayRef<Slip> cg::test::getSlips() { return slipTable; }
