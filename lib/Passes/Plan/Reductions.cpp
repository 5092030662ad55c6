#include "Reductions.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;
using namespace cg;
using vector::CombiningKind;

static std::optional<CombiningKind> getCombiningKind(Operation *op) {
  // Wrapping flags hold for the original order only.
  if (auto flags =
          dyn_cast_or_null<arith::ArithIntegerOverflowFlagsInterface>(op))
    if (flags.hasNoSignedWrap() || flags.hasNoUnsignedWrap())
      return std::nullopt;
  return linalg::getCombinerOpKind(op);
}

/// The operand of a binary op that is not `known`; null unless just one is.
static Value getOtherOperand(Operation *op, Value known) {
  Value first = op->getOperand(0), second = op->getOperand(1);
  if ((first == known) == (second == known))
    return nullptr;
  return first == known ? second : first;
}

std::optional<SmallVector<CombiningKind>>
cg::matchCombiners(linalg::LinalgOp op) {
  SmallVector<CombiningKind> kinds;
  for (auto [partial, next] :
       llvm::zip_equal(op.getRegionOutputArgs(),
                       op.getBlock()->getTerminator()->getOperands())) {
    Operation *combiner = next.getDefiningOp();
    std::optional<CombiningKind> kind = getCombiningKind(combiner);
    if (!kind || !partial.hasOneUse() || !next.hasOneUse() ||
        !getOtherOperand(combiner, partial))
      return std::nullopt;
    kinds.push_back(*kind);
  }
  return kinds;
}

bool cg::foldsFloats(linalg::LinalgOp op, CombiningKind kind) {
  std::optional<SmallVector<CombiningKind>> kinds = matchCombiners(op);
  if (!kinds || op.getNumReductionLoops() == 0)
    return false;
  for (auto [used, partial] : llvm::zip_equal(*kinds, op.getRegionOutputArgs()))
    if (used == kind && isa<FloatType>(partial.getType()))
      return true;
  return false;
}

Value cg::getTerm(linalg::LinalgOp op, unsigned index) {
  return getOtherOperand(
      op.getBlock()->getTerminator()->getOperand(index).getDefiningOp(),
      op.getRegionOutputArgs()[index]);
}

namespace {
/// `element` compared with the best key so far.
struct Ordering {
  CombiningKind kind;
  bool strict;
};
} // namespace

/// What it means that `compare` holds of its operands, or of them `swapped`.
/// An unordered float comparison is no ordering: it holds of a NaN both ways.
static std::optional<Ordering> getOrdering(Operation *compare, bool swapped) {
  auto ordering = [&](bool greater, bool strict, CombiningKind max,
                      CombiningKind min) {
    return Ordering{greater != swapped ? max : min, strict};
  };
  if (auto op = dyn_cast<arith::CmpFOp>(compare)) {
    using enum arith::CmpFPredicate;
    arith::CmpFPredicate p = op.getPredicate();
    if (llvm::is_contained({OGT, OGE, OLT, OLE}, p))
      return ordering(p == OGT || p == OGE, p == OGT || p == OLT,
                      CombiningKind::MAXNUMF, CombiningKind::MINNUMF);
  }
  if (auto op = dyn_cast<arith::CmpIOp>(compare)) {
    using enum arith::CmpIPredicate;
    arith::CmpIPredicate p = op.getPredicate();
    if (llvm::is_contained({sgt, sge, slt, sle}, p))
      return ordering(p == sgt || p == sge, p == sgt || p == slt,
                      CombiningKind::MAXSI, CombiningKind::MINSI);
    if (llvm::is_contained({ugt, uge, ult, ule}, p))
      return ordering(p == ugt || p == uge, p == ugt || p == ult,
                      CombiningKind::MAXUI, CombiningKind::MINUI);
  }
  return std::nullopt;
}

/// Tries `compare` as the comparison, with result `key` as its key.
static std::optional<Selection>
matchSelectionBy(linalg::LinalgOp op, Operation *compare, unsigned key) {
  ArrayRef<BlockArgument> partials = op.getRegionOutputArgs();
  Value element = getOtherOperand(compare, partials[key]);
  std::optional<Ordering> ordering =
      getOrdering(compare, /*swapped=*/compare->getOperand(1) == element);
  if (!element || !ordering)
    return std::nullopt;

  Value condition = compare->getResult(0);
  Operation *yield = op.getBlock()->getTerminator();
  SmallPtrSet<Operation *, 4> updates;
  for (auto [index, partial] : llvm::enumerate(partials)) {
    Value next = yield->getOperand(index);
    Operation *update = next.getDefiningOp();
    auto select = dyn_cast_or_null<arith::SelectOp>(update);
    bool selects = select && select.getCondition() == condition &&
                   select.getFalseValue() == partial &&
                   (index != key || select.getTrueValue() == element);
    // Integers have no NaN, so their maximum is the selected key.
    bool combines = index == key && isa<IntegerType>(next.getType()) &&
                    getCombiningKind(update) == ordering->kind &&
                    getOtherOperand(update, partial) == element;
    if ((!selects && !combines) || !next.hasOneUse() ||
        partial.getNumUses() != (index == key ? 2 : 1))
      return std::nullopt;
    updates.insert(update);
  }
  for (OpOperand &use : condition.getUses())
    if (!updates.contains(use.getOwner()) || use.getOperandNumber() != 0)
      return std::nullopt;
  return Selection{key, condition, ordering->kind, ordering->strict};
}

std::optional<Selection> cg::matchSelection(linalg::LinalgOp op) {
  for (auto [key, partial] : llvm::enumerate(op.getRegionOutputArgs()))
    for (Operation *user : partial.getUsers())
      if (isa<arith::CmpFOp, arith::CmpIOp>(user))
        return matchSelectionBy(op, user, key);
  return std::nullopt;
}

TypedAttr cg::getNeutralValue(CombiningKind kind, Type type) {
  if (auto floatType = dyn_cast<FloatType>(type)) {
    const llvm::fltSemantics &semantics = floatType.getFloatSemantics();
    switch (kind) {
    case CombiningKind::ADD:
      return FloatAttr::get(type,
                            APFloat::getZero(semantics, /*Negative=*/true));
    case CombiningKind::MUL:
      return FloatAttr::get(type, 1.0);
    case CombiningKind::MAXNUMF:
    case CombiningKind::MINNUMF:
      if (APFloat::semanticsHasNaN(semantics))
        return FloatAttr::get(type, APFloat::getQNaN(semantics));
      [[fallthrough]];
    default:
      bool isLeast =
          kind == CombiningKind::MAXIMUMF || kind == CombiningKind::MAXNUMF;
      return FloatAttr::get(type,
                            APFloat::semanticsHasInf(semantics)
                                ? APFloat::getInf(semantics, isLeast)
                                : APFloat::getLargest(semantics, isLeast));
    }
  }
  unsigned bits = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                 : type.getIntOrFloatBitWidth();
  switch (kind) {
  case CombiningKind::MUL:
    return IntegerAttr::get(type, APInt(bits, 1));
  case CombiningKind::AND:
  case CombiningKind::MINUI:
    return IntegerAttr::get(type, APInt::getAllOnes(bits));
  case CombiningKind::MINSI:
    return IntegerAttr::get(type, APInt::getSignedMaxValue(bits));
  case CombiningKind::MAXSI:
    return IntegerAttr::get(type, APInt::getSignedMinValue(bits));
  default:
    return IntegerAttr::get(type, APInt::getZero(bits));
  }
}
