// Shrinks one dimension of the values that have to agree in it, and leaves
// other dimensions of the same extent alone: K of a square matmul, say.

#include "Reduce/Numbers.h"
#include "Strategies.h"
#include "mlir/Interfaces/IndexingMapOpInterface.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace cg;

using Dimension = std::pair<Value, unsigned>;

static ArrayRef<int64_t> getExtents(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type && type.hasRank() ? type.getShape() : ArrayRef<int64_t>();
}

namespace {
/// The dimensions of all values, in classes that have to agree.
class DimensionClasses {
public:
  explicit DimensionClasses(Operation *root) {
    for (Operation *op : collectOps(root))
      if (!getFunctionType(op) && !isTerminator(op) && !linkByIndexingMaps(op))
        linkByExtents(op);
  }

  /// In the order in which they were met.
  std::vector<SmallVector<Dimension>> get() const {
    std::vector<SmallVector<Dimension>> result;
    for (const auto *entry : classes)
      if (entry->isLeader())
        result.emplace_back(classes.members(*entry));
    return result;
  }

private:
  /// Values of one shape agree position by position, and others wherever their
  /// extents are equal.
  void link(Value a, Value b) {
    ArrayRef<int64_t> left = getExtents(a), right = getExtents(b);
    for (auto [i, extent] : llvm::enumerate(left))
      for (auto [j, other] : llvm::enumerate(right))
        if (extent > 1 && extent == other && (left != right || i == j))
          classes.unionSets({a, i}, {b, j});
  }

  void linkByExtents(Operation *op) {
    SmallVector<Value> values(op->getOperands());
    llvm::append_range(values, op->getResults());
    for (Region &region : op->getRegions()) {
      llvm::append_range(values, region.getArguments());
      for (Operation *exit : getExits(region))
        llvm::append_range(values, exit->getOperands());
    }
    llvm::erase_if(values,
                   [](Value value) { return getExtents(value).empty(); });
    for (auto [i, value] : llvm::enumerate(values))
      for (Value other : ArrayRef(values).drop_front(i))
        link(value, other);
  }

  bool linkByIndexingMaps(Operation *op) {
    auto known = dyn_cast<IndexingMapOpInterface>(op);
    ArrayAttr maps = known ? known.getIndexingMaps()
                           : op->getAttrOfType<ArrayAttr>("indexing_maps");
    if (!maps || maps.size() != op->getNumOperands() ||
        !llvm::all_of(maps, llvm::IsaPred<AffineMapAttr>))
      return false;
    DenseMap<AffineExpr, Dimension> loops;
    for (auto [operand, map] :
         llvm::zip(op->getOperands(), maps.getAsValueRange<AffineMapAttr>()))
      for (auto [i, extent, loop] : llvm::enumerate(
               getExtents(operand),
               map.getResults().take_front(getExtents(operand).size())))
        if (extent > 1)
          classes.unionSets(loops.try_emplace(loop, operand, i).first->second,
                            {operand, i});
    for (auto [result, init] :
         llvm::zip(op->getResults(),
                   op->getOperands().take_back(op->getNumResults())))
      link(result, init);
    return true;
  }

  llvm::EquivalenceClasses<Dimension> classes;
};
} // namespace

static std::vector<Site> findDimensions(const ReducerState &current, unsigned) {
  std::vector<Site> sites;
  for (auto [index, members] :
       llvm::enumerate(DimensionClasses(current.getRoot()).get()))
    for (int64_t smaller :
         getSmallerValues(getExtents(members[0].first)[members[0].second]))
      sites.push_back({.index = static_cast<int64_t>(index), .value = smaller});
  return sites;
}

/// Updates the attributes that repeat the shape of a value: the elements of a
/// constant, and the static sizes of a slice or a reshape.
static void followShape(Operation *op, ShapedType before, ShapedType after) {
  for (NamedAttribute attribute : getAttributes(op)) {
    auto splat = dyn_cast<SplatElementsAttr>(attribute.getValue());
    auto sizes = dyn_cast<DenseI64ArrayAttr>(attribute.getValue());
    if (splat && splat.getType() == before)
      setAttribute(op, attribute.getName(), splat.resizeSplat(after));
    else if (sizes && sizes.asArrayRef() == before.getShape())
      setAttribute(op, attribute.getName(),
                   DenseI64ArrayAttr::get(op->getContext(), after.getShape()));
  }
}

static void shrinkDimension(const ReducerState &, Site site, Editor &editor) {
  SmallVector<Dimension> members =
      DimensionClasses(editor.getRoot()).get()[site.index];
  for (auto [value, position] : members) {
    auto before = cast<ShapedType>(value.getType());
    SmallVector<int64_t> shape(before.getShape());
    shape[position] = site.value;
    ShapedType after = before.cloneWith(shape, before.getElementType());
    value.setType(after);
    if (Operation *source = value.getDefiningOp())
      followShape(source, before, after);
    for (Operation *user : value.getUsers())
      followShape(user, before, after);
  }
  for (Operation *function :
       collectOps(editor.getRoot(), isFunctionDefinition)) {
    FunctionType signature = getFunctionType(function);
    Region &body = function->getRegion(0);
    SmallVector<Operation *> exits = getExits(body);
    editor.setFunctionType(
        function,
        TypeRange(body.getArguments().take_front(signature.getNumInputs())),
        exits.empty() ? TypeRange(signature.getResults())
                      : TypeRange(exits[0]->getOperands()));
  }
}

const ReducerStrategy strategies::shrinkDimensions{
    .name = "shrink-dimensions",
    .summary = "Shrink one dimension across the values that share it",
    .stage = ReducerStrategy::Stage::Polish,
    .isBatched = false,
    .findSites = findDimensions,
    .editIR = shrinkDimension,
};
