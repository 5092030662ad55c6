#include "LoopRoles.h"

#include "Inits.h"

using namespace mlir;
using namespace cg;

static bool isPositiveSum(AffineExpr expr) {
  if (isa<AffineDimExpr>(expr))
    return true;
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary || !isPositiveSum(binary.getLHS()))
    return false;
  if (expr.getKind() == AffineExprKind::Add)
    return isPositiveSum(binary.getRHS());
  auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return expr.getKind() == AffineExprKind::Mul && factor &&
         factor.getValue() > 0;
}

bool cg::isTileable(AffineMap map) {
  return llvm::all_of(map.getResults(), [](AffineExpr expr) {
    return isa<AffineConstantExpr>(expr) || isPositiveSum(expr);
  });
}

bool cg::isTileable(linalg::LinalgOp op) {
  if (op.getNumDpsInits() == 0 ||
      llvm::is_contained(op.getStaticLoopRanges(), 0) ||
      !llvm::all_of(op.getIndexingMapsArray(),
                    [](AffineMap map) { return isTileable(map); }))
    return false;
  SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  for (OpOperand &init : op.getDpsInitsMutable()) {
    AffineMap map = op.getMatchingIndexingMap(&init);
    if (!map.isProjectedPermutation(/*allowZeroInResults=*/true) ||
        !reachesAllOf(op, &init))
      return false;
    for (auto [loop, iterator] : llvm::enumerate(iterators))
      if (map.isFunctionOfDim(loop) !=
          (iterator == utils::IteratorType::parallel))
        return false;
  }
  return true;
}

int64_t cg::getStep(AffineExpr expr, unsigned loop) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return expr.isFunctionOfDim(loop);
  if (auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS()))
    return getStep(binary.getLHS(), loop) * factor.getValue();
  return getStep(binary.getLHS(), loop) + getStep(binary.getRHS(), loop);
}

SmallVector<unsigned> cg::getParallelLoops(linalg::LinalgOp op) {
  SmallVector<unsigned> loops;
  for (AffineExpr expr :
       op.getMatchingIndexingMap(op.getDpsInitOperand(0)).getResults())
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      loops.push_back(dim.getPosition());
  return loops;
}

bool cg::isInnermostFor(linalg::LinalgOp op, OpOperand *operand,
                        unsigned loop) {
  ArrayRef<AffineExpr> exprs = op.getMatchingIndexingMap(operand).getResults();
  return !exprs.empty() && exprs.back().isFunctionOfDim(loop);
}

OpOperand *cg::getLargestInput(linalg::LinalgOp op) {
  OpOperand *largest = nullptr;
  double most = 0;
  for (OpOperand *input : op.getDpsInputOperands()) {
    if (op.isScalar(input))
      continue;
    double elements = 1;
    for (int64_t size : op.getShape(input))
      elements *= ShapedType::isDynamic(size) ? 1024 : size;
    if (elements > most) {
      largest = input;
      most = elements;
    }
  }
  return largest;
}

/// The input that `factor` is, or is a widening cast of.
static OpOperand *getFactorSource(linalg::LinalgOp op, Value factor,
                                  bool allowsZeroPoints) {
  if (auto difference = factor.getDefiningOp<arith::SubIOp>();
      difference && allowsZeroPoints)
    factor = difference.getLhs();
  if (isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp,
                      arith::SIToFPOp, arith::UIToFPOp>(factor.getDefiningOp()))
    factor = factor.getDefiningOp()->getOperand(0);
  auto argument = dyn_cast<BlockArgument>(factor);
  if (!argument || argument.getOwner() != op.getBlock())
    return nullptr;
  OpOperand *operand = op.getMatchingOpOperand(argument);
  return op.isDpsInput(operand) ? operand : nullptr;
}

/// The multiplication in a body that yields `init + x * y`.
static Operation *matchMultiplyAdd(linalg::LinalgOp op) {
  Operation *add =
      op.getBlock()->getTerminator()->getOperand(0).getDefiningOp();
  if (!isa_and_nonnull<arith::AddFOp, arith::AddIOp>(add))
    return nullptr;
  Value init = op.getRegionOutputArgs().front();
  if (!llvm::is_contained(add->getOperands(), init))
    return nullptr;
  Operation *multiply =
      add->getOperand(add->getOperand(0) == init ? 1 : 0).getDefiningOp();
  return isa_and_nonnull<arith::MulFOp, arith::MulIOp>(multiply) ? multiply
                                                                 : nullptr;
}

bool cg::sumsProducts(linalg::LinalgOp op) {
  return op.getNumDpsInits() == 1 && matchMultiplyAdd(op) &&
         op.getRegionOutputArgs().front().hasOneUse();
}

std::optional<Contraction> cg::matchContraction(linalg::LinalgOp op,
                                                bool allowsZeroPoints) {
  if (op.getNumDpsInits() != 1 || !isTileable(op))
    return std::nullopt;
  Operation *multiply = matchMultiplyAdd(op);
  if (!multiply)
    return std::nullopt;
  std::array<Value, 2> factors = {multiply->getOperand(0),
                                  multiply->getOperand(1)};
  std::array<OpOperand *, 2> sources = {
      getFactorSource(op, factors[0], allowsZeroPoints),
      getFactorSource(op, factors[1], allowsZeroPoints)};
  if (!sources[0] || !sources[1])
    return std::nullopt;
  auto uses = [&](unsigned side, unsigned loop) {
    return op.getMatchingIndexingMap(sources[side]).isFunctionOfDim(loop);
  };

  // Among the candidates for a role take the innermost that is long enough to
  // fill a tile, or else the longest.
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  auto pick = [&](ArrayRef<unsigned> loops, bool inFirst, bool inSecond) {
    auto usefulLength = [&](unsigned loop) {
      return ShapedType::isDynamic(extents[loop])
                 ? 16
                 : std::min<int64_t>(extents[loop], 16);
    };
    std::optional<unsigned> best;
    for (unsigned loop : loops)
      if (uses(0, loop) == inFirst && uses(1, loop) == inSecond &&
          (!best || usefulLength(loop) >= usefulLength(*best)))
        best = loop;
    return best;
  };
  SmallVector<unsigned> parallel = getParallelLoops(op), reduction;
  op.getReductionDims(reduction);
  std::optional<unsigned> m = pick(parallel, true, false),
                          n = pick(parallel, false, true);
  // A factor that is broadcast does not depend on its own loop.
  if (!m || !n)
    (m ? n : m) = pick(parallel, false, false);
  if (!m || !n)
    return std::nullopt;
  // A tile cannot span both a window and the loop that slides it.
  auto isApart = [&](unsigned loop) {
    return llvm::none_of(sources, [&](OpOperand *source) {
      return llvm::any_of(op.getMatchingIndexingMap(source).getResults(),
                          [&](AffineExpr index) {
                            return index.isFunctionOfDim(loop) &&
                                   llvm::any_of(parallel, [&](unsigned other) {
                                     return index.isFunctionOfDim(other);
                                   });
                          });
    });
  };
  std::optional<unsigned> k =
      pick(llvm::filter_to_vector(reduction, isApart), true, true);
  if (!k)
    k = pick(reduction, true, true);
  if (!k)
    return std::nullopt;
  auto getSide = [&](unsigned main) -> SmallVector<unsigned> {
    if (uses(0, main) == uses(1, main))
      return {main};
    return llvm::filter_to_vector(parallel, [&](unsigned loop) {
      return uses(0, loop) == uses(0, main) && uses(1, loop) == uses(1, main);
    });
  };
  bool swaps = llvm::find(parallel, *m) > llvm::find(parallel, *n);
  if (swaps)
    std::swap(m, n);
  return Contraction{
      sources[swaps], sources[!swaps], *m,          *n,         *k,
      factors[swaps], factors[!swaps], getSide(*m), getSide(*n)};
}

bool Contraction::suitsTensorCores() const {
  Type type = getElementTypeOrSelf(lhs->get());
  Type product = lhsFactor.getType();
  if (type != getElementTypeOrSelf(rhs->get()))
    return false;
  if (type.isInteger(8))
    return product.isInteger(32) && lhsFactor.getDefiningOp<arith::ExtSIOp>() &&
           rhsFactor.getDefiningOp<arith::ExtSIOp>();
  return isa<Float16Type, BFloat16Type, Float32Type>(type) &&
         (product == type || product.isF32());
}

bool Contraction::multipliesHalves() const {
  return suitsTensorCores() &&
         getElementTypeOrSelf(lhs->get()).getIntOrFloatBitWidth() == 16;
}

int64_t cg::getMatrixDepth(const MatrixUnit &unit, Type type) {
  if (type.isF16() || (type.isBF16() && unit.takesBf16))
    return unit.shape.k;
  return type.isInteger(8) ? unit.depthOfI8
         : type.isF32()    ? unit.depthOfF32
                           : 0;
}
