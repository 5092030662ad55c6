#include "Constants.h"

#include "Interpreter/Ops/Views.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;
using interp::ScalarType;

/// Null unless `op` is a constant or a global with a value.
static TypedAttr getValueOf(Operation *op) {
  Attribute value;
  if (auto global = dyn_cast<memref::GlobalOp>(op))
    value = global.getInitialValueAttr();
  else
    matchPattern(op, m_Constant(&value));
  auto typed = dyn_cast_if_present<TypedAttr>(value);
  return typed && ScalarType::find(typed.getType()) ? typed : nullptr;
}

static void forEachBits(TypedAttr value, function_ref<void(uint64_t)> visit) {
  if (auto real = dyn_cast<FloatAttr>(value))
    visit(real.getValue().bitcastToAPInt().getZExtValue());
  else if (auto integer = dyn_cast<IntegerAttr>(value))
    visit(integer.getValue().getZExtValue());
  else if (auto elements = dyn_cast<ElementsAttr>(value))
    interp::readElements(elements, visit);
}

std::vector<long double> symptoms::listThresholds(Operation *root) {
  using namespace arith;
  constexpr size_t weightIfCompared = 4;
  std::map<long double, size_t> weights;
  root->walk([&](Operation *op) {
    // Only the upper half of its range tells it from the signed conversion.
    if (isa<FPToUIOp>(op))
      weights[std::ldexp(
          0.75L, int(ScalarType::of(op->getResult(0).getType()).getWidth()))] =
          weightIfCompared;
    TypedAttr value = getValueOf(op);
    auto elements = dyn_cast_if_present<ElementsAttr>(value);
    if (!value || (elements && !elements.isSplat()))
      return;
    bool isCompared = llvm::any_of(
        op->getUsers(), llvm::IsaPred<CmpFOp, CmpIOp, MaximumFOp, MinimumFOp,
                                      MaxNumFOp, MinNumFOp, MaxSIOp, MinSIOp,
                                      MaxUIOp, MinUIOp, math::ClampFOp>);
    auto type = ScalarType::of(value.getType());
    if (isCompared || !getElementTypeOrSelf(value.getType()).isIndex())
      forEachBits(value, [&](uint64_t bits) {
        long double number = type.isFloat()
                                 ? static_cast<long double>(type.toDouble(bits))
                                 : type.toSigned(bits);
        if (std::isfinite(number))
          weights[number] =
              std::max(weights[number], isCompared ? weightIfCompared : 1);
      });
  });
  std::vector<long double> thresholds;
  for (auto [number, weight] : weights)
    thresholds.insert(thresholds.end(), weight, number);
  return thresholds;
}

bool symptoms::hasRunningProduct(Operation *root) {
  auto isCarried = [](Value value) {
    auto argument = dyn_cast<BlockArgument>(value);
    Operation *owner = argument ? argument.getOwner()->getParentOp() : nullptr;
    auto structured = dyn_cast_if_present<linalg::LinalgOp>(owner);
    return structured
               ? llvm::is_contained(structured.getRegionOutputArgs(), argument)
               : isa_and_present<LoopLikeOpInterface>(owner);
  };
  auto multipliesUp = [&](Operation *op) {
    auto kind = op->getAttrOfType<vector::CombiningKindAttr>("kind");
    auto lanes = op->getAttrOfType<gpu::AllReduceOperationAttr>("op");
    return (isa<arith::MulFOp>(op) &&
            llvm::any_of(op->getOperands(), isCarried)) ||
           (kind && kind.getValue() == vector::CombiningKind::MUL) ||
           (lanes && lanes.getValue() == gpu::AllReduceOperation::MUL);
  };
  return root
      ->walk(
          [&](Operation *op) { return WalkResult(failure(multipliesUp(op))); })
      .wasInterrupted();
}

bool symptoms::hasQuantization(Operation *root) {
  bool rounds = false, computes = false;
  root->walk([&](Operation *op) {
    auto type =
        op->getNumResults() == 1
            ? dyn_cast<FloatType>(getElementTypeOrSelf(op->getResult(0)))
            : FloatType();
    if (!type || type.getWidth() >= 16)
      return;
    if (auto truncation = dyn_cast<arith::TruncFOp>(op))
      rounds |= !bitEnumContainsAll(
          truncation.getFastmath().value_or(arith::FastMathFlags::none),
          arith::FastMathFlags::contract);
    else
      computes |= isa<arith::ArithFastMathInterface>(op);
  });
  return rounds && !computes;
}

namespace {
struct FloatConstants {
  explicit FloatConstants(Operation *root);

  /// For each magnitude, the relative error of the narrowest type that has it.
  std::unordered_map<double, double> units;
  /// The operands of ops that have only constants.
  std::set<double> foldable;
  /// The ways in which a float is taken to an integer or back: the op, its
  /// types, and the arithmetic that makes its operand.
  std::set<std::string> conversions;
  /// A digest of the ops on floats and of what feeds each, in any order, and
  /// without the values of constants.
  size_t arithmetic = 0;
};
} // namespace

static bool canBeFolded(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() &&
         llvm::all_of(op->getOperands(), [](Value operand) {
           return matchPattern(operand, m_Constant());
         });
}

/// 0 unless `op` takes floats.
static size_t digestArithmetic(Operation *op) {
  auto holdsFloats = [](Type type) {
    return isa<FloatType>(getElementTypeOrSelf(type));
  };
  if (llvm::none_of(op->getOperandTypes(), holdsFloats))
    return 0;
  std::string text = op->getName().getStringRef().str();
  for (Value operand : op->getOperands()) {
    Operation *source = operand.getDefiningOp();
    text += llvm::formatv(" {0} {1}", getElementTypeOrSelf(operand),
                          source ? source->getName().getStringRef() : "");
  }
  return llvm::hash_value(text);
}

static bool convertsToOrFromFloat(Operation *op) {
  using namespace arith;
  StringRef name = op->getName().getStringRef();
  return isa<SIToFPOp, UIToFPOp, FPToSIOp, FPToUIOp, BitcastOp>(op) ||
         (op->isRegistered() &&
          (name == "spirv.Bitcast" || name.starts_with("spirv.Convert")));
}

FloatConstants::FloatConstants(Operation *root) {
  root->walk([&](Operation *op) {
    arithmetic += digestArithmetic(op);
    if (convertsToOrFromFloat(op)) {
      Operation *source = op->getOperand(0).getDefiningOp();
      conversions.insert(llvm::formatv(
          "{0} {1} {2} {3}", op->getName(),
          getElementTypeOrSelf(op->getOperand(0)),
          getElementTypeOrSelf(op->getResult(0)),
          source && isa_and_present<arith::ArithDialect>(source->getDialect())
              ? source->getName().getStringRef()
              : ""));
    }
    TypedAttr value = getValueOf(op);
    if (!value || !ScalarType::of(value.getType()).isFloat())
      return;
    auto type = ScalarType::of(value.getType());
    bool isFoldable = llvm::any_of(op->getUsers(), canBeFolded);
    forEachBits(value, [&](uint64_t bits) {
      double magnitude = std::abs(type.toDouble(bits));
      if (!std::isnormal(magnitude))
        return;
      units[magnitude] = std::max(units[magnitude], type.getFormat().unit);
      if (isFoldable)
        foldable.insert(magnitude);
    });
  });
}

/// Whether it fills at most half the bits of its type, as 1, 0.25 or 6 do. No
/// rounding is likely to have made such a number.
static bool isShort(double magnitude, double unit) {
  int exponent = 0;
  double scaled = std::frexp(magnitude, &exponent) *
                  std::exp2(std::floor(-std::log2(unit) / 2));
  return scaled == std::floor(scaled);
}

Approximation Approximation::find(Operation *before, Operation *after) {
  constexpr double unitOfF32 = 0x1p-24;
  FloatConstants old(before), now(after);
  Approximation found;
  if (old.arithmetic == now.arithmetic && old.conversions == now.conversions)
    return found;
  double coarsest = old.conversions == now.conversions ? 0 : unitOfF32;
  for (auto [magnitude, unit] : old.units) {
    if (now.units.contains(magnitude) &&
        (!old.foldable.contains(magnitude) || now.foldable.contains(magnitude)))
      continue;
    found.before.inexactConstants.insert(magnitude);
    coarsest = std::max(coarsest, unit);
  }
  for (auto [magnitude, unit] : now.units) {
    if (old.units.contains(magnitude) || isShort(magnitude, unit))
      continue;
    found.after.inexactConstants.insert(magnitude);
    coarsest = std::max(coarsest, unit);
  }
  found.before.approximation = found.after.approximation = coarsest;
  return found;
}
