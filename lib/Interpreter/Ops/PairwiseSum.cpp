#include "PairwiseSum.h"

#include "Elementwise.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace cg::interp {

/// A sum of up to this many terms is taken in the order of the loops.
constexpr int64_t maxOrderedTerms = 1024;

namespace {
struct PairwiseSum {
  void addTerm(Thread &t) const;

  SmallVector<unsigned> reductionLoops;
  ScalarType type;
  Reg point, extents;
  /// What the output held, what the body adds to it, and what that gives.
  Reg start, term, orderedSum;
  /// Where bit `i` of the number of terms so far is set, the sum of `2^i`.
  Reg partialSums;
  Reg result;
};
} // namespace

void PairwiseSum::addTerm(Thread &t) const {
  uint64_t done = 0, count = 1;
  for (unsigned loop : reductionLoops) {
    done = done * t[extents][loop].bits + t[point][loop].bits;
    count *= t[extents][loop].bits;
  }
  if (count <= maxOrderedTerms) {
    t.scalar(result) = t.scalar(orderedSum);
    return;
  }
  auto add = [&](Slot a, Slot b) {
    return combine(t.machine, CombiningKind::ADD, type, a, b);
  };
  bool isLast = done + 1 == count;
  Slot sum = t.scalar(term);
  unsigned level = 0;
  for (; isLast ? done : done & 1; done >>= 1, ++level)
    if (done & 1)
      sum = add(t[partialSums][level], sum);
  t[partialSums][level] = sum;
  t.scalar(result) = isLast ? add(t.scalar(start), sum) : t.scalar(start);
}

static bool isProductOfInputs(linalg::LinalgOp op, Value term) {
  while (isa_and_present<arith::ExtFOp, arith::TruncFOp>(term.getDefiningOp()))
    term = term.getDefiningOp()->getOperand(0);
  auto product = term.getDefiningOp<arith::MulFOp>();
  return product && product.getLhs() != product.getRhs() &&
         op.getNumDpsInputs() > 1;
}

/// Whether each output element belongs to one point of the parallel loops.
static bool reducesPlainly(linalg::LinalgOp op) {
  SmallVector<unsigned> parallelLoops;
  op.getParallelDims(parallelLoops);
  return llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &output) {
    AffineMap map = op.getMatchingIndexingMap(&output);
    return map.isProjectedPermutation() &&
           map.getNumResults() == parallelLoops.size() &&
           llvm::all_of(parallelLoops, [&](unsigned loop) {
             return map.isFunctionOfDim(loop);
           });
  });
}

static bool mayBeLong(linalg::LinalgOp op, ArrayRef<unsigned> reductionLoops) {
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  Indices extents;
  for (unsigned loop : reductionLoops)
    extents.push_back(ShapedType::isDynamic(ranges[loop]) ? INT64_MAX
                                                          : ranges[loop]);
  return getSaturatedProduct(extents) > maxOrderedTerms;
}

std::optional<Reg> emitPairwiseSum(Decoder &d, linalg::LinalgOp op,
                                   OpOperand &output, Reg point, Reg extents) {
  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  if (loops.empty() || d.machine.options.shadowing ||
      op.getBlock()->getNumArguments() != op->getNumOperands())
    return std::nullopt;
  Value start = op.getMatchingBlockArgument(&output);
  auto add =
      op.getMatchingYieldValue(&output)->get().getDefiningOp<arith::AddFOp>();
  if (!add || !isa<FloatType>(add.getType()) || !add->hasOneUse() ||
      !start.hasOneUse() || *start.user_begin() != add)
    return std::nullopt;
  Value term = add.getLhs() == start ? add.getRhs() : add.getLhs();
  if (isProductOfInputs(op, term) || !reducesPlainly(op) ||
      !mayBeLong(op, loops))
    return std::nullopt;

  PairwiseSum sum{loops,        ScalarType::of(add.getType()),
                  point,        extents,
                  d.reg(start), d.reg(term),
                  d.reg(add),   d.temporary(64),
                  d.temporary()};
  d.emit([=](Thread &t) { sum.addTerm(t); });
  return sum.result;
}

} // namespace cg::interp
