#include "CutBody.h"

#include "Generics.h"
#include "Producers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace cg;

static bool isStorable(Value value) {
  Type type = value.getType();
  return type.isIndex() || (type.isSignlessIntOrFloat() &&
                            llvm::is_contained({8U, 16U, 32U, 64U},
                                               type.getIntOrFloatBitWidth()));
}

/// Whether each stretch has a copy of `op`, rather than a tensor of its result.
static bool isRepeated(Operation *op) {
  return isa_and_nonnull<linalg::IndexOp, arith::ConstantOp>(op);
}

/// The values of its own block that `op`, or an op in it, uses.
static SmallVector<Value> getLocalSources(Operation *op) {
  SetVector<Value> used(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return llvm::filter_to_vector(used, [&](Value value) {
    return value.getParentBlock() == op->getBlock();
  });
}

namespace {
class BodyCutter {
public:
  /// `model` is an operand with an element for each point of the loops.
  BodyCutter(linalg::GenericOp op, OpOperand &model)
      : op(op), model(model), builder(op.getLoc(), op) {
    for (Operation &nested : *op.getBody()) {
      if (isRepeated(&nested))
        continue;
      for (Value source : getLocalSources(&nested))
        lastUses[source] = ops.size();
      ops.push_back(&nested);
    }
    for (OpOperand &operand : op->getOpOperands())
      holders[op.getMatchingBlockArgument(&operand)] = {
          operand.get(), op.getMatchingIndexingMap(&operand)};
  }

  void cut(size_t length, size_t maxLive) {
    SmallVector<size_t> ends = findCuts(length, maxLive);
    if (ends.empty())
      return;
    size_t start = 0;
    for (size_t end : ends)
      emitStretch(std::exchange(start, end), end);
    linalg::GenericOp last = emit(
        ArrayRef(ops).drop_front(start).drop_back(), op.getOutputs(),
        ArrayRef(op.getIndexingMapsArray()).drop_front(op.getNumDpsInputs()),
        ops.back()->getOperands(), /*isLast=*/true);
    last->setDiscardableAttrs(getHints(op));
    op->replaceAllUsesWith(last);
    op.erase();
  }

private:
  bool isUsedFrom(Value value, size_t position) const {
    return !value.use_empty() && lastUses.lookup(value) >= position;
  }

  /// The positions before which the body is cut.
  SmallVector<size_t> findCuts(size_t length, size_t maxLive) {
    bool isElementwise = asElementwise(op) != nullptr;
    SmallVector<size_t> cuts;
    DenseSet<Value> live;
    for (size_t next = 1, start = 0; next + length < ops.size(); ++next) {
      for (Value source : getLocalSources(ops[next - 1])) {
        // What follows depends on the iterations before this one.
        if (!isElementwise &&
            llvm::is_contained(op.getRegionOutputArgs(), source))
          return cuts;
        if (!isUsedFrom(source, next))
          live.erase(source);
      }
      for (Value result : ops[next - 1]->getResults())
        if (isUsedFrom(result, next))
          live.insert(result);
      if (next - start >= length && !live.empty() && live.size() <= maxLive &&
          llvm::all_of(live, isStorable))
        cuts.push_back(start = next);
    }
    return cuts;
  }

  /// Computes into tensors what later ops need of those from `start` to `end`.
  void emitStretch(size_t start, size_t end) {
    ArrayRef<Operation *> stretch = ArrayRef(ops).slice(start, end - start);
    SmallVector<OpFoldResult> sizes =
        tensor::getMixedSizes(builder, op.getLoc(), model.get());
    SmallVector<Value> needed, inits;
    for (Operation *nested : stretch)
      for (Value result : nested->getResults())
        if (isUsedFrom(result, end)) {
          needed.push_back(result);
          inits.push_back(
              tensor::EmptyOp::create(builder, sizes, result.getType()));
        }
    if (needed.empty())
      return;
    AffineMap map = op.getMatchingIndexingMap(&model);
    linalg::GenericOp generic =
        emit(stretch, inits, SmallVector<AffineMap>(inits.size(), map), needed,
             /*isLast=*/false);
    for (auto [value, tensor] : llvm::zip(needed, generic.getResults()))
      holders[value] = {tensor, map};
  }

  /// The last op has the loops and the inits of the original.
  linalg::GenericOp emit(ArrayRef<Operation *> stretch, ValueRange inits,
                         ArrayRef<AffineMap> initMaps, ValueRange yielded,
                         bool isLast) {
    SetVector<Value> used(llvm::from_range, yielded);
    for (Operation *nested : stretch)
      used.insert_range(getLocalSources(nested));
    // They may be all that bounds a loop.
    if (isLast)
      used.insert_range(op.getRegionInputArgs());
    SmallVector<Value> scalars = llvm::filter_to_vector(used, [&](Value value) {
      return holders.contains(value) &&
             !(isLast && llvm::is_contained(op.getRegionOutputArgs(), value));
    });
    SmallVector<Value> inputs;
    SmallVector<AffineMap> maps;
    for (Value scalar : scalars)
      std::tie(inputs.emplace_back(), maps.emplace_back()) = holders[scalar];
    llvm::append_range(maps, initMaps);
    SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
    if (isLast)
      llvm::append_range(scalars, op.getRegionOutputArgs());
    else
      llvm::fill(iterators, utils::IteratorType::parallel);

    auto buildBody = [&](OpBuilder &inside, Location loc,
                         ValueRange arguments) {
      IRMapping mapping;
      mapping.map(scalars, arguments);
      for (Value value : used)
        if (isRepeated(value.getDefiningOp()))
          inside.clone(*value.getDefiningOp(), mapping);
      for (Operation *nested : stretch)
        inside.clone(*nested, mapping);
      linalg::YieldOp::create(inside, loc,
                              llvm::map_to_vector(yielded, [&](Value value) {
                                return mapping.lookupOrDefault(value);
                              }));
    };
    return linalg::GenericOp::create(builder, inits.getTypes(), inputs, inits,
                                     maps, iterators, buildBody);
  }

  linalg::GenericOp op;
  OpOperand &model;
  ImplicitLocOpBuilder builder;
  /// The body with its terminator, less the ops that are repeated.
  SmallVector<Operation *> ops;
  /// For each value of the body, the position in `ops` of its last user.
  DenseMap<Value, size_t> lastUses;
  /// The operand and the indexing map that give a value of the body.
  DenseMap<Value, std::pair<Value, AffineMap>> holders;
};
} // namespace

void cg::cutBody(linalg::GenericOp op, size_t length, unsigned maxOperands) {
  if (!llvm::hasNItemsOrMore(*op.getBody(), 2 * length) ||
      !op.hasPureTensorSemantics() || !isMemoryEffectFree(op) ||
      op->getNumOperands() >= maxOperands)
    return;
  for (OpOperand &operand : llvm::reverse(op->getOpOperands()))
    if (!op.isScalar(&operand) &&
        op.getMatchingIndexingMap(&operand).isPermutation())
      return BodyCutter(op, operand)
          .cut(length, (maxOperands - op->getNumOperands()) / 2);
}
