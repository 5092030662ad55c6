#include "Extents.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/ShapedOpInterfaces.h"
#include "llvm/ADT/EquivalenceClasses.h"

#include <random>

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

namespace {
/// A dimension of a value; with -1, the value itself, which is an index.
using Extent = std::pair<Value, int64_t>;

struct EqualExtents : llvm::EquivalenceClasses<Extent> {
  void join(Value a, Value b) {
    auto x = dyn_cast<ShapedType>(a.getType()),
         y = dyn_cast<ShapedType>(b.getType());
    if (x && y && x.hasRank() && y.hasRank() && x.getRank() == y.getRank())
      for (int64_t dim : llvm::seq(x.getRank()))
        unionSets({a, dim}, {b, dim});
  }
  void joinGroups(Value collapsed, Value expanded,
                  ArrayRef<ReassociationIndices> groups) {
    for (auto [dim, group] : llvm::enumerate(groups))
      if (group.size() == 1)
        unionSets({collapsed, dim}, {expanded, group.front()});
  }
  void joinSizes(Value shaped, ArrayRef<OpFoldResult> sizes) {
    if (cast<ShapedType>(shaped.getType()).getRank() == std::ssize(sizes))
      for (auto [dim, size] : llvm::enumerate(sizes))
        if (auto value = dyn_cast<Value>(size))
          unionSets({shaped, dim}, {value, -1});
  }
  void read(Operation *op);
  void readTensorOp(Operation *op);
  /// The size of `extent`, if it equals one that is static.
  std::optional<int64_t> findStatic(Extent extent);
};

/// What ops ask of extents, beyond that some are equal. The interpreter has the
/// last word, so this need not be all.
class ExtentRules {
public:
  /// The size of each class of equal extents, by its leader.
  using Chosen = DenseMap<Extent, int64_t>;

  explicit ExtentRules(EqualExtents &equal) : equal(equal) {}
  void read(Operation *op);
  /// Changes `chosen` towards sizes that keep the rules.
  void repair(Chosen &chosen);

private:
  /// `expr`, over the extents `terms`, gives `extent` or indexes it.
  struct Rule {
    Extent extent;
    AffineExpr expr;
    SmallVector<Extent> terms;
  };

  Extent getLeader(Extent extent) {
    return equal.getOrInsertLeaderValue(extent);
  }
  std::optional<int64_t> getSize(Extent extent, const Chosen &chosen);
  /// The sizes of all terms; none unless they are known.
  std::optional<SmallVector<int64_t>> getTerms(const Rule &rule,
                                               const Chosen &chosen);
  bool isFree(Extent extent, const Chosen &chosen);
  bool repairIndex(const Rule &rule, Chosen &chosen);

  EqualExtents &equal;
  std::vector<Rule> formulas, indices;
  DenseMap<Extent, std::optional<int64_t>> statics;
};
} // namespace

void EqualExtents::read(Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    DenseMap<AffineExpr, Extent> loops;
    for (OpOperand &operand : op->getOpOperands())
      for (auto [dim, expr] : llvm::enumerate(
               structured.getMatchingIndexingMap(&operand).getResults()))
        if (Extent extent{operand.get(), dim}; isa<AffineDimExpr>(expr))
          unionSets(loops.try_emplace(expr, extent).first->second, extent);
  }
  if (auto updating = dyn_cast<DestinationStyleOpInterface>(op))
    for (auto [init, result] :
         llvm::zip(updating.getDpsInits(), op->getResults()))
      join(init, result);
  if (op->hasTrait<OpTrait::Elementwise>() ||
      isa<CastOpInterface, linalg::SoftmaxOp>(op))
    for (Value operand : op->getOperands())
      for (Value result : op->getResults())
        join(operand, result);
  if (auto dim = dyn_cast<ShapedDimOpInterface>(op))
    if (std::optional<int64_t> axis = getConstantIntValue(dim.getDimension()))
      unionSets({dim.getShapedValue(), *axis}, {op->getResult(0), -1});
  readTensorOp(op);
}

void EqualExtents::readTensorOp(Operation *op) {
  using namespace tensor;
  if (auto empty = dyn_cast<EmptyOp>(op))
    joinSizes(empty, empty.getMixedSizes());
  if (auto slice = dyn_cast<ExtractSliceOp>(op))
    joinSizes(slice, slice.getMixedSizes());
  if (auto insert = dyn_cast<InsertSliceOp>(op))
    joinSizes(insert.getSource(), insert.getMixedSizes());
  if (auto collapse = dyn_cast<CollapseShapeOp>(op))
    joinGroups(collapse, collapse.getSrc(), collapse.getReassociationIndices());
  if (auto expand = dyn_cast<ExpandShapeOp>(op))
    joinGroups(expand.getSrc(), expand, expand.getReassociationIndices());
  if (auto pad = dyn_cast<PadOp>(op))
    for (int64_t dim : llvm::seq(pad.getType().getRank()))
      if (!pad.getPaddedDims().test(dim))
        unionSets({pad, dim}, {pad.getSource(), dim});
  if (auto concat = dyn_cast<ConcatOp>(op))
    for (Value part : concat.getInputs())
      for (int64_t dim : llvm::seq(concat.getRank()))
        if (std::cmp_not_equal(dim, concat.getDim()))
          unionSets({concat, dim}, {part, dim});
}

std::optional<int64_t> EqualExtents::findStatic(Extent extent) {
  for (auto [value, dim] : members(extent)) {
    if (dim < 0)
      continue;
    auto type = cast<ShapedType>(value.getType());
    if (type.hasRank() && dim < type.getRank() && !type.isDynamicDim(dim))
      return type.getDimSize(dim);
  }
  return std::nullopt;
}

void ExtentRules::read(Operation *op) {
  MLIRContext *context = op->getContext();
  auto term = [&](size_t number) { return getAffineDimExpr(number, context); };
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    SmallVector<Extent> loops;
    for (unsigned loop : llvm::seq(structured.getNumLoops())) {
      Value operand;
      unsigned dim = 0;
      if (failed(
              structured.mapIterationSpaceDimToOperandDim(loop, operand, dim)))
        return;
      loops.emplace_back(operand, dim);
    }
    for (OpOperand &operand : op->getOpOperands())
      for (auto [dim, expr] : llvm::enumerate(
               structured.getMatchingIndexingMap(&operand).getResults()))
        if (!isa<AffineDimExpr>(expr))
          indices.push_back({{operand.get(), dim}, expr, loops});
  }
  if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    Rule &sum = formulas.emplace_back(
        Rule{{concat, concat.getDim()}, getAffineConstantExpr(0, context), {}});
    for (Value part : concat.getInputs()) {
      sum.expr = sum.expr + term(sum.terms.size());
      sum.terms.emplace_back(part, concat.getDim());
    }
  }
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op))
    for (auto [dim, group] :
         llvm::enumerate(collapse.getReassociationIndices())) {
      Rule product{{collapse, dim}, getAffineConstantExpr(1, context), {}};
      for (int64_t factor : group) {
        product.expr = product.expr * term(product.terms.size());
        product.terms.emplace_back(collapse.getSrc(), factor);
      }
      if (group.size() > 1)
        formulas.push_back(product);
    }
  if (auto pad = dyn_cast<tensor::PadOp>(op))
    for (auto [dim, low, high] :
         llvm::enumerate(pad.getStaticLow(), pad.getStaticHigh()))
      if (low >= 0 && high >= 0 && low + high > 0)
        formulas.push_back(
            {{pad, dim}, term(0) + (low + high), {{pad.getSource(), dim}}});
}

std::optional<int64_t> ExtentRules::getSize(Extent extent,
                                            const Chosen &chosen) {
  auto [known, isNew] = statics.try_emplace(getLeader(extent));
  if (isNew)
    known->second = equal.findStatic(extent);
  auto found = chosen.find(getLeader(extent));
  return known->second || found == chosen.end() ? known->second : found->second;
}

std::optional<SmallVector<int64_t>>
ExtentRules::getTerms(const Rule &rule, const Chosen &chosen) {
  SmallVector<int64_t> sizes;
  for (Extent extent : rule.terms) {
    std::optional<int64_t> size = getSize(extent, chosen);
    if (!size)
      return std::nullopt;
    sizes.push_back(*size);
  }
  return sizes;
}

bool ExtentRules::isFree(Extent extent, const Chosen &chosen) {
  return chosen.contains(getLeader(extent)) && !getSize(extent, Chosen()) &&
         llvm::none_of(formulas, [&](const Rule &formula) {
           return getLeader(formula.extent) == getLeader(extent);
         });
}

/// -1 if it is no number.
static int64_t evaluate(AffineExpr expr, ArrayRef<int64_t> dims) {
  auto value = dyn_cast<AffineConstantExpr>(
      expr.replaceDims(getAffineConstantExprs(dims, expr.getContext())));
  return value ? value.getValue() : -1;
}

/// Makes the extent longer if it may be, and otherwise a loop shorter. Returns
/// whether it changed either.
bool ExtentRules::repairIndex(const Rule &rule, Chosen &chosen) {
  std::optional<int64_t> size = getSize(rule.extent, chosen);
  auto loops = getTerms(rule, chosen);
  if (!size || !loops || llvm::is_contained(*loops, 0))
    return false;
  SmallVector<int64_t> point(loops->size());
  int64_t start = evaluate(rule.expr, point), least = start, greatest = start;
  // The free loops that take the index farthest down and up.
  std::pair<int64_t, size_t> down = {}, up = {};
  for (auto [loop, count] : llvm::enumerate(*loops)) {
    point[loop] = count - 1;
    int64_t reach = evaluate(rule.expr, point) - start;
    point[loop] = 0;
    (reach < 0 ? least : greatest) += reach;
    auto &farthest = reach < 0 ? down : up;
    if (isFree(rule.terms[loop], chosen))
      farthest = std::max(farthest, {std::abs(reach), loop});
  }
  if (least >= 0 && greatest < *size)
    return false;
  if (least >= 0 && isFree(rule.extent, chosen)) {
    chosen[getLeader(rule.extent)] = greatest + 1;
    return true;
  }
  auto [reach, loop] = least < 0 ? down : up;
  if (reach == 0)
    return false;
  int64_t excess = least < 0 ? -least : greatest + 1 - *size;
  int64_t &count = chosen[getLeader(rule.terms[loop])];
  count = std::max<int64_t>(
      1, count - llvm::divideCeilSigned(excess * (count - 1), reach));
  return true;
}

void ExtentRules::repair(Chosen &chosen) {
  constexpr int maxRounds = 8;
  constexpr int64_t maxSize = 1 << 14;
  Chosen sizes = chosen;
  for (int round = 0; round < maxRounds; ++round) {
    bool hasChanged = false;
    for (const Rule &formula : formulas)
      if (auto terms = getTerms(formula, sizes)) {
        int64_t size = evaluate(formula.expr, *terms);
        hasChanged |=
            std::exchange(sizes[getLeader(formula.extent)], size) != size;
      }
    for (const Rule &index : indices)
      hasChanged |= repairIndex(index, sizes);
    if (hasChanged)
      continue;
    if (llvm::all_of(llvm::make_first_range(chosen), [&](Extent leader) {
          return sizes[leader] >= 0 && sizes[leader] <= maxSize;
        }))
      chosen = sizes;
    return;
  }
}

std::vector<Sizes> symptoms::proposeSizes(func::FuncOp function,
                                          const Signature &signature) {
  constexpr double maxElements = 1 << 16;
  constexpr int randomProposals = 32;
  SmallVector<Extent> extents;
  SetVector<int64_t> statics;
  double limit = maxElements;
  for (auto [value, argument] :
       llvm::zip(function.getArguments(), signature.arguments)) {
    double room = maxElements, dynamic = 0;
    for (auto [dim, extent] : llvm::enumerate(argument.port.shape)) {
      int64_t size = extent ? extent->getLiteral().value_or(1) : 1;
      statics.insert(size);
      room /= std::max<int64_t>(size, 1);
      if (!extent && argument.isInput) {
        extents.emplace_back(value, dim);
        ++dynamic;
      }
    }
    if (dynamic > 0)
      limit = std::min(limit, std::max(std::pow(room, 1 / dynamic), 5.0));
  }
  if (extents.empty())
    return {Sizes()};

  EqualExtents equal;
  ExtentRules rules(equal);
  function.walk([&](Operation *op) {
    equal.read(op);
    rules.read(op);
  });
  std::vector<Sizes> proposals;
  // `choose` gets the number of a class of equal extents.
  auto propose = [&](function_ref<int64_t(int64_t)> choose) {
    ExtentRules::Chosen chosen;
    for (Extent extent : extents) {
      Extent leader = equal.getOrInsertLeaderValue(extent);
      if (!chosen.contains(leader))
        chosen.insert(
            {leader, equal.findStatic(extent).value_or(choose(chosen.size()))});
    }
    rules.repair(chosen);
    Sizes sizes;
    for (Extent extent : extents)
      sizes.push_back(equal.findStatic(extent).value_or(
          chosen[equal.getLeaderValue(extent)]));
    if (!llvm::is_contained(proposals, sizes))
      proposals.push_back(sizes);
  };
  auto largest = static_cast<int64_t>(limit);
  int64_t ragged = std::min<int64_t>(37, largest - 2) | 1;
  // Longer than a workgroup is wide, where only one extent of a tensor grows.
  int64_t longest = std::min<int64_t>(largest > 1024 ? 4200 : 150, largest);
  propose([&](int64_t number) { return ragged + 2 * (number % 4); });
  for (int64_t size :
       {std::min<int64_t>(64, llvm::bit_floor<uint64_t>(largest)), int64_t{1},
        longest, ragged})
    propose([&](int64_t) { return size; });
  for (int64_t size : statics)
    propose([&](int64_t) { return size; });
  // NOLINTNEXTLINE(bugprone-random-generator-seed): verdicts must repeat.
  std::mt19937 random;
  for (int i = 0; i < randomProposals; ++i)
    propose([&](int64_t) {
      return std::array<int64_t, 4>{
          1, 3, ragged, std::min<int64_t>(150, largest)}[random() % 4];
    });
  return proposals;
}
