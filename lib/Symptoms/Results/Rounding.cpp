#include "Rounding.h"

#include "mlir/Dialect/Affine/Analysis/LoopAnalysis.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace cg::symptoms;

static bool nameHasAnyOf(Operation *op, ArrayRef<StringRef> words) {
  return llvm::any_of(words, [&](StringRef word) {
    return op->getName().getStringRef().contains(word);
  });
}

/// The float type in which `op` rounds, or null.
static FloatType getRoundedType(Operation *op) {
  bool rounds = nameHasAnyOf(op, {"addf",
                                  "subf",
                                  "mulf",
                                  "divf",
                                  "remf",
                                  "truncf",
                                  "itofp",
                                  "math.",
                                  "fma",
                                  "mma.sync",
                                  "mma_compute",
                                  "wmma",
                                  "hopper.multiply",
                                  "contract",
                                  "reduc",
                                  "outerproduct",
                                  "scan",
                                  "softmax",
                                  "atomic",
                                  "rcp"});
  if (!rounds || op->getNumResults() == 0)
    return nullptr;
  Type type = op->getResult(0).getType();
  if (auto matrix = dyn_cast<gpu::MMAMatrixType>(type))
    type = matrix.getElementType();
  return dyn_cast<FloatType>(getElementTypeOrSelf(type));
}

static bool dependsOn(ValueRange values, Value source) {
  llvm::SmallSetVector<Value, 16> seen(llvm::from_range, values);
  for (size_t next = 0; next < seen.size(); ++next)
    if (Operation *op = seen[next].getDefiningOp())
      seen.insert_range(op->getOperands());
  return seen.contains(source);
}

/// Whether the loop carries floats, or stores what `op` gives to one place.
static bool accumulatesOver(Operation *op, Operation *loop) {
  if (llvm::any_of(loop->getResultTypes(), [](Type type) {
        return isa<FloatType>(getElementTypeOrSelf(type));
      }))
    return true;
  ValueRange counters = loop->getRegion(0).getArguments();
  auto isFixed = [&](ValueRange address) {
    return llvm::none_of(
        counters, [&](Value counter) { return dependsOn(address, counter); });
  };
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op->getParentOp()))
    return isFixed(linalgOp.getDpsInits());
  return llvm::any_of(op->getUsers(), [&](Operation *user) {
    return nameHasAnyOf(user, {"store", "write"}) &&
           isFixed(user->getOperands().drop_front());
  });
}

namespace {
struct SumMeasurer {
  double getExtent(int64_t size) const {
    return ShapedType::isDynamic(size) ? longestExtent
                                       : std::max<int64_t>(size, 1);
  }

  double countTrips(Operation *loop) const {
    if (auto counted = dyn_cast<scf::ForOp>(loop))
      if (std::optional<APInt> trips = counted.getStaticTripCount())
        return getExtent(trips->getLimitedValue(INT64_MAX));
    if (auto counted = dyn_cast<affine::AffineForOp>(loop))
      if (auto trips = affine::getConstantTripCount(counted))
        return getExtent(*trips);
    return longestExtent;
  }

  /// The terms that one execution of `op` folds into each result.
  double countOwnTerms(Operation *op) const {
    double terms = 1;
    if (auto contraction = dyn_cast<vector::ContractionOp>(op)) {
      SmallVector<int64_t> bounds;
      contraction.getIterationBounds(bounds);
      for (auto [bound, kind] :
           llvm::zip(bounds, contraction.getIteratorTypesArray()))
        terms *= kind == vector::IteratorType::reduction ? bound : 1;
    } else if (isa<vector::ReductionOp, vector::MultiDimReductionOp>(op)) {
      auto result = dyn_cast<VectorType>(op->getResult(0).getType());
      terms = cast<VectorType>(op->getOperand(0).getType()).getNumElements();
      terms /= result ? result.getNumElements() : 1;
    } else if (nameHasAnyOf(op, {"softmax", "scan", "atomic", "_reduce"})) {
      terms = longestExtent;
    } else if (nameHasAnyOf(op, {"mma", "mfma", "hopper.multiply"})) {
      terms = 16;
    }
    return terms;
  }

  double countTerms(Operation *op) const {
    if (nameHasAnyOf(op, {"truncf", "itofp"}))
      return 1;
    double terms = countOwnTerms(op);
    for (Operation *outer = op->getParentOp(); outer;
         outer = outer->getParentOp()) {
      if (auto linalgOp = dyn_cast<linalg::LinalgOp>(outer)) {
        for (auto [size, kind] : llvm::zip(linalgOp.getStaticLoopRanges(),
                                           linalgOp.getIteratorTypesArray()))
          terms *= kind == utils::IteratorType::reduction ? getExtent(size) : 1;
      } else if (isa<LoopLikeOpInterface>(outer) &&
                 !isa<scf::ForallOp>(outer) && accumulatesOver(op, outer)) {
        terms *= countTrips(outer);
      }
    }
    return terms;
  }

  double longestExtent;
};
} // namespace

/// Visits the ops of `entry`, and of all that it calls or launches.
static void walkReachable(Operation *entry,
                          function_ref<void(Operation *)> visit) {
  SymbolTableCollection tables;
  SetVector<Operation *> reached;
  reached.insert(entry);
  for (size_t next = 0; next < reached.size(); ++next)
    reached[next]->walk([&](Operation *op) {
      visit(op);
      op->getAttrDictionary().walk<WalkOrder::PreOrder>(
          [&](SymbolRefAttr name) {
            if (Operation *symbol = tables.lookupNearestSymbolFrom(op, name))
              reached.insert(symbol);
            return WalkResult::skip();
          });
    });
}

Rounding Rounding::estimate(Operation *entry, int64_t longestExtent) {
  SumMeasurer measurer{static_cast<double>(longestExtent)};
  // For each precision, the roundings on the way to one result.
  std::map<unsigned, std::pair<double, double>> longestAndCount;
  Rounding rounding;
  walkReachable(entry, [&](Operation *op) {
    FloatType type = getRoundedType(op);
    if (!type)
      return;
    auto &[longest, count] = longestAndCount[type.getFPMantissaWidth()];
    // A loop of branches has no trip count to read.
    bool mayLoop = !op->getParentRegion()->hasOneBlock();
    longest = std::max(longest, measurer.countTerms(op) *
                                    (mayLoop ? measurer.longestExtent : 1));
    ++count;
    rounding.approximates |=
        nameHasAnyOf(op, {"math.", "divf", "remf", "softmax", "rcp"}) &&
        !nameHasAnyOf(op, {"fma", "absf"});
  });
  for (auto [precision, sums] : longestAndCount) {
    rounding.relative += std::ldexp(std::sqrt(sums.first + sums.second),
                                    -static_cast<int>(precision));
    rounding.longestSum = std::max(rounding.longestSum, sums.first);
    rounding.precision = std::min(rounding.precision, precision);
  }
  return rounding;
}
