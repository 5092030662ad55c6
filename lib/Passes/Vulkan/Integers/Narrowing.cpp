#include "Narrowing.h"

#include "Indices.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Vulkan/Overflow.h"
#include "Ranges.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace cg;

/// Whether the low half of the result depends only on those of the operands.
static bool wraps(Operation *op) {
  return isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::AndIOp,
             arith::OrIOp, arith::XOrIOp, arith::SelectOp, arith::ShLIOp>(op);
}

/// The op that does what `op` does on numbers that are not negative, and reads
/// them as unsigned; empty if there is none.
static StringRef getUnsignedName(Operation *op) {
  return TypeSwitch<Operation *, StringRef>(op)
      .Case<arith::DivSIOp, arith::DivUIOp>([](auto) { return "arith.divui"; })
      .Case<arith::RemSIOp, arith::RemUIOp>([](auto) { return "arith.remui"; })
      .Case<arith::ShRSIOp, arith::ShRUIOp>([](auto) { return "arith.shrui"; })
      .Case<arith::MinSIOp, arith::MinUIOp>([](auto) { return "arith.minui"; })
      .Case<arith::MaxSIOp, arith::MaxUIOp>([](auto) { return "arith.maxui"; })
      .Case<arith::SIToFPOp, arith::UIToFPOp>(
          [](auto) { return "arith.uitofp"; })
      .Default(StringRef());
}

static arith::CmpIPredicate getUnsignedPredicate(arith::CmpIPredicate test) {
  using enum arith::CmpIPredicate;
  for (auto [from, to] :
       {std::pair(slt, ult), {sle, ule}, {sgt, ugt}, {sge, uge}})
    if (test == from)
      return to;
  return test;
}

namespace {
/// Computes the low half of each wide result in i32 as it comes, where that can
/// be done. Those that nothing needs are dead afterwards.
class Narrower {
public:
  explicit Narrower(bool takesIndices) : takesIndices(takesIndices) {}

  void visit(Operation *op) {
    ranges.infer(op);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return narrowLoop(loop);
    if (takesIndices)
      narrowAddresses(op);
    if (op->getNumResults() != 1 ||
        llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>))
      return;
    Value result = op->getResult(0);
    if (!isWide(result) && !hasWideOperand(op))
      return;
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    Value narrow = isIntegerCast(op) ? narrowCast(builder, op)
                                     : narrowArithmetic(builder, op);
    if (!narrow)
      return;
    if (!isWide(result))
      return result.replaceAllUsesWith(narrow);
    lowHalves[result] = narrow;
    if (hasWideOperand(op) &&
        (ranges.fitsSigned(result) || ranges.fitsUnsigned(result)))
      result.replaceAllUsesWith(extendAs(builder, narrow, result));
  }

private:
  bool isWide(Value value) const {
    return value.getType().isSignlessInteger(64) ||
           (takesIndices && value.getType().isIndex());
  }

  bool hasWideOperand(Operation *op) const {
    return llvm::any_of(op->getOperands(),
                        [&](Value operand) { return isWide(operand); });
  }

  static bool isIntegerCast(Operation *op) {
    return isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp,
               arith::IndexCastOp, arith::IndexCastUIOp>(op);
  }

  Value getLowHalf(Value value) {
    if (!isWide(value))
      return value;
    Value &low = lowHalves[value];
    if (!low) {
      ImplicitLocOpBuilder builder(value.getLoc(), value.getContext());
      builder.setInsertionPointAfterValue(value);
      low = castInteger(builder, value, builder.getI32Type());
    }
    return low;
  }

  /// `low` as a value that can stand for `wide`, whose range fits.
  Value extendAs(ImplicitLocOpBuilder &builder, Value low, Value wide) {
    Value extended =
        castInteger(builder, low, wide.getType(), ranges.fitsSigned(wide));
    ranges.set(extended, ranges.of(wide));
    lowHalves[extended] = low;
    return extended;
  }

  Value narrowCast(ImplicitLocOpBuilder &builder, Operation *op) {
    Type type = op->getResult(0).getType();
    if (isWide(op->getResult(0)))
      type = builder.getI32Type();
    // `canonicalize` would drop a cast of an index to i32 and back.
    if (!type.isInteger() || type.getIntOrFloatBitWidth() > 32 ||
        (!takesIndices && op->getOperand(0).getType().isIndex()))
      return nullptr;
    return castInteger(builder, getLowHalf(op->getOperand(0)), type,
                       !isa<arith::ExtUIOp, arith::IndexCastUIOp>(op));
  }

  Value narrowArithmetic(ImplicitLocOpBuilder &builder, Operation *op) {
    if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) &&
        ranges.of(op->getOperand(1)).umax().uge(32))
      return nullptr;
    auto allFit = [&](auto fits) {
      return llvm::all_of(op->getOperands(), [&](Value operand) {
        return std::invoke(fits, ranges, operand);
      });
    };
    // The least i32 divided by -1 overflows, and so may its remainder.
    bool mayOverflow = isa<arith::DivSIOp, arith::RemSIOp>(op) &&
                       ranges.of(op->getOperand(0)).smin().sle(INT32_MIN) &&
                       ranges.of(op->getOperand(1)).smin().isNegative();
    bool readsSigned =
        isa<arith::CmpIOp, arith::DivSIOp, arith::RemSIOp, arith::ShRSIOp,
            arith::MinSIOp, arith::MaxSIOp, arith::SIToFPOp>(op);
    StringRef unsignedName = getUnsignedName(op);
    if (!unsignedName.empty() && allFit(&Ranges::fitsUnsigned))
      return cloneNarrow(builder, op, unsignedName);
    if (wraps(op) ||
        (readsSigned && !mayOverflow && allFit(&Ranges::fitsSigned)))
      return cloneNarrow(builder, op, op->getName().getStringRef());
    auto test = dyn_cast<arith::CmpIOp>(op);
    if (!test || !allFit(&Ranges::fitsUnsigned))
      return nullptr;
    Value lhs = getLowHalf(test.getLhs()), rhs = getLowHalf(test.getRhs());
    return arith::CmpIOp::create(
        builder, getUnsignedPredicate(test.getPredicate()), lhs, rhs);
  }

  Value cloneNarrow(OpBuilder &builder, Operation *op, StringRef name) {
    Value result = op->getResult(0);
    SmallVector<Value> operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return getLowHalf(operand); });
    Operation *copy =
        builder.create(op->getLoc(), builder.getStringAttr(name), operands,
                       isWide(result) ? builder.getI32Type() : result.getType(),
                       op->getAttrs());
    dropOverflowFlags(copy);
    return copy->getResult(0);
  }

  /// The counter must also fit after the step that ends the loop.
  void narrowLoop(scf::ForOp loop) {
    Value counter = loop.getInductionVar();
    OperandRange bounds = loop->getOperands().take_front(3);
    if (!takesIndices || !isWide(counter) || loop.getUnsignedCmp() ||
        !llvm::all_of(bounds,
                      [&](Value bound) { return ranges.fitsSigned(bound); }))
      return;
    if (!(ranges.of(bounds[1]).smax() + ranges.of(bounds[2]).smax() - 1)
             .isSignedIntN(32)) {
      if (!llvm::all_of(
              bounds, [&](Value bound) { return ranges.fitsUnsigned(bound); }))
        return;
      loop.setUnsignedCmp(true);
    }
    for (OpOperand &bound : loop->getOpOperands().take_front(3))
      bound.set(getLowHalf(bound.get()));
    auto builder =
        ImplicitLocOpBuilder::atBlockBegin(loop.getLoc(), loop.getBody());
    Type wide = counter.getType();
    counter.setType(builder.getI32Type());
    Value extended = castInteger(builder, counter, wide);
    counter.replaceAllUsesExcept(extended, extended.getDefiningOp());
    if (ConstantIntRanges range = ranges.of(counter);
        range.smin().getBitWidth() == 64)
      ranges.set(extended, range);
    lowHalves[extended] = counter;
  }

  /// A buffer has at most `maxSpirvBufferElements`, so whatever locates an
  /// element that is in bounds is its own low half.
  void narrowAddresses(Operation *op) {
    auto narrow = [&](MutableOperandRange operands) {
      ImplicitLocOpBuilder builder(op->getLoc(), op);
      for (OpOperand &operand : operands)
        if (Value index = operand.get(); !ranges.fitsSigned(index))
          operand.set(castInteger(builder, getLowHalf(index), index.getType()));
    };
    if (auto view = dyn_cast<memref::ReinterpretCastOp>(op)) {
      narrow(view.getOffsetsMutable());
      narrow(view.getStridesMutable());
    }
    for (OpOperand &operand : op->getOpOperands())
      if (std::optional<Address> address = getAddress(operand))
        narrow(address->indices);
  }

  bool takesIndices;
  Ranges ranges;
  DenseMap<Value, Value> lowHalves;
};
} // namespace

void cg::narrowIntegers(ArrayRef<Operation *> ops, bool takesIndices) {
  Narrower narrower(takesIndices);
  for (Operation *op : ops)
    narrower.visit(op);
}
