// Push constants, the workload, and what IREE assumes of them.

#include "Dialect/CgDialect.h"
#include "Iree.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

#include <map>
#include <numeric>

using namespace mlir;
using namespace cg;

namespace {
/// Unsigned facts about an integer.
struct Assumption {
  uint64_t min = 0, max = UINT64_MAX, divisor = 1;

  /// What holds at every call site in `list`.
  static Assumption join(ArrayAttr list) {
    Assumption all{UINT64_MAX, 0, 0};
    for (Attribute site : list) {
      auto get = [facts = dyn_cast<DictionaryAttr>(site)](StringRef key,
                                                          uint64_t fallback) {
        auto value = facts ? facts.getAs<IntegerAttr>(key) : IntegerAttr();
        return value ? value.getValue().getLimitedValue() : fallback;
      };
      all = {std::min(all.min, get("umin", 0)),
             std::max(all.max, get("umax", UINT64_MAX)),
             std::gcd(all.divisor, get("udiv", 1))};
    }
    return list.empty() ? Assumption() : all;
  }
};
} // namespace

static std::string describeOrigin(Location loc) {
  auto file = loc->findInstanceOf<FileLineColLoc>();
  return file ? " on line " + std::to_string(file.getLine()) : "";
}

/// Has the caller check `facts`, and returns `value` in a form that shows its
/// divisor. Facts about what the host cannot know are not used.
static Value applyAssumption(Prologue &prologue, Operation *origin, Value value,
                             const Assumption &facts) {
  Value known = isa<func::FuncOp>(origin->getParentOp()) ? prologue.hoist(value)
                                                         : Value();
  if (!known || matchPattern(known, m_Constant()))
    return known ? known : value;
  ImplicitLocOpBuilder builder = prologue.getBuilder(origin->getLoc());
  Type type = known.getType();
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  auto constant = [&](uint64_t number) -> Value {
    return arith::ConstantOp::create(
        builder, builder.getIntegerAttr(type, APInt(width, number)));
  };
  auto require = [&](arith::CmpIPredicate predicate, Value other,
                     StringRef what, uint64_t number) {
    cf::AssertOp::create(
        builder, arith::CmpIOp::create(builder, predicate, known, other),
        ("the value" + describeOrigin(origin->getLoc()) + " is assumed to be " +
         what + " " + Twine(number))
            .str());
  };
  if (width > 64)
    return known;
  uint64_t largest = llvm::maxUIntN(width);
  if (facts.min > 0 && facts.min <= largest)
    require(arith::CmpIPredicate::uge, constant(facts.min), "at least",
            facts.min);
  if (facts.max < largest)
    require(arith::CmpIPredicate::ule, constant(facts.max), "at most",
            facts.max);
  if (facts.divisor < 2 || facts.divisor > largest / 2)
    return known;
  Value divisor = constant(facts.divisor);
  Value multiple = arith::MulIOp::create(
      builder, arith::DivUIOp::create(builder, known, divisor), divisor);
  require(arith::CmpIPredicate::eq, multiple, "a multiple of", facts.divisor);
  return multiple;
}

static LogicalResult convertConstantLoads(func::FuncOp function,
                                          Prologue &prologue) {
  std::map<int64_t, SmallVector<Operation *>> slots;
  for (Operation *load : findOps(function, OpKind::ConstantLoad))
    slots[*getIntegerAttr(load, "ordinal")].push_back(load);
  Builder builder(function.getContext());
  for (auto &[slot, loads] : slots) {
    llvm::SmallDenseMap<Type, Value> arguments;
    for (Operation *load : loads) {
      Type type = load->getResult(0).getType();
      Value &argument = arguments[type];
      if (!argument) {
        NamedAttribute mark(CgDialect::constantAttrName,
                            builder.getI64IntegerAttr(slot));
        if (failed(function.insertArgument(function.getNumArguments(), type,
                                           builder.getDictionaryAttr(mark),
                                           load->getLoc())))
          return failure();
        argument = function.getArguments().back();
      }
      Assumption aligned;
      aligned.divisor = getIntegerAttr(load, "alignment").value_or(1);
      load->getResult(0).replaceAllUsesWith(
          applyAssumption(prologue, load, argument, aligned));
      load->erase();
    }
  }
  return success();
}

/// A hint has the outermost extent first. Of several, the largest counts.
static void takeCountHint(Operation *hint, Prologue &prologue,
                          LaunchFacts &facts) {
  auto sizes = hint->getAttrOfType<DenseI64ArrayAttr>("static_sizes");
  if (!sizes || sizes.size() > 3 ||
      llvm::count_if(sizes.asArrayRef(), ShapedType::isDynamic) !=
          hint->getNumOperands())
    return;
  ImplicitLocOpBuilder builder = prologue.getBuilder(hint->getLoc());
  SmallVector<Value, 3> grid;
  auto next = hint->getOpOperands().begin();
  for (int64_t size : sizes.asArrayRef())
    grid.insert(grid.begin(),
                ShapedType::isDynamic(size)
                    ? prologue.hoist(next++->get())
                    : arith::ConstantIndexOp::create(builder, size));
  if (llvm::is_contained(grid, nullptr))
    return;
  grid.resize(3, arith::ConstantIndexOp::create(builder, 1));
  for (auto [extent, earlier] : llvm::zip(grid, facts.hintedGrid))
    extent = builder.createOrFold<arith::MaxSIOp>(extent, earlier);
  facts.hintedGrid = grid;
}

LogicalResult cg::convertScalars(func::FuncOp function, Prologue &prologue,
                                 LaunchFacts &facts) {
  if (failed(convertConstantLoads(function, prologue)))
    return failure();
  for (Operation *op :
       findOps(function, {OpKind::AssumeInt, OpKind::WorkloadOrdinal})) {
    if (getOpKind(op) == OpKind::WorkloadOrdinal) {
      facts.workload[*getIntegerAttr(op, "ordinal")] =
          prologue.hoist(op->getOperand(0));
      op->replaceAllUsesWith(op->getOperands());
    } else {
      for (auto [operand, result, list] :
           llvm::zip(op->getOpOperands(), op->getResults(),
                     op->getAttrOfType<ArrayAttr>("assumptions")))
        result.replaceAllUsesWith(
            applyAssumption(prologue, op, operand.get(),
                            Assumption::join(cast<ArrayAttr>(list))));
    }
    op->erase();
  }
  for (Operation *op : findOps(function, OpKind::Described)) {
    if (op->getName().getStringRef() == "iree_codegen.workgroup_count_hint" &&
        op->use_empty()) {
      takeCountHint(op, prologue, facts);
      op->erase();
    }
  }
  return success();
}
