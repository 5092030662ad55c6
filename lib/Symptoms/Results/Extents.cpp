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
  function.walk([&](Operation *op) { equal.read(op); });
  std::vector<Sizes> proposals;
  // `choose` gets the number of a class of equal extents.
  auto propose = [&](function_ref<int64_t(int64_t)> choose) {
    DenseMap<Extent, int64_t> chosen;
    Sizes sizes;
    for (Extent extent : extents) {
      Extent leader = equal.getOrInsertLeaderValue(extent);
      if (!chosen.contains(leader))
        chosen.insert(
            {leader, equal.findStatic(extent).value_or(choose(chosen.size()))});
      sizes.push_back(chosen[leader]);
    }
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
