#include "Passes.h"

#include "Grouping.h"
#include "Names.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "Passes/Preprocess/Producers.h"
#include "Support/PostOrder.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/RegionUtils.h"

namespace cg {
#define GEN_PASS_DEF_FORMDISPATCHESPASS
#include "Passes/Dispatch/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// The ops that a dispatch holds and the values that it is passed.
class DispatchGroup {
public:
  explicit DispatchGroup(ArrayRef<Operation *> members) : members(members) {
    SmallVector<Operation *> worklist(llvm::reverse(members));
    ops.insert_range(members);
    while (!worklist.empty()) {
      Operation *op = worklist.pop_back_val();
      SetVector<Value> used(op->operand_begin(), op->operand_end());
      getUsedValuesDefinedAbove(op->getRegions(), used);
      for (Value value : used) {
        Operation *source = value.getDefiningOp();
        if (!source || (!ops.contains(source) && !isRecomputed(source)))
          inputs.insert(value);
        else if (ops.insert(source))
          worklist.push_back(source);
      }
    }
    for (Operation *member : members)
      for (OpResult result : member->getResults())
        if (llvm::any_of(result.getUsers(), [&](Operation *user) {
              return !llvm::is_contained(members, user);
            }))
          results.push_back(result);
  }

  /// Replaces the members by a dispatch of a new function, which it returns.
  func::FuncOp outline(StringRef name, SymbolTable &symbols,
                       Block::iterator position) {
    Location loc = members.front()->getLoc();
    TypeRange resultTypes = ValueRange(results).getTypes();
    OpBuilder builder(members.back());
    auto callee = func::FuncOp::create(
        loc, name,
        builder.getFunctionType(ValueRange(inputs.getArrayRef()).getTypes(),
                                resultTypes));
    callee.setPrivate();
    symbols.insert(callee, position);

    OpBuilder inside = OpBuilder::atBlockBegin(callee.addEntryBlock());
    for (auto [argument, input] : llvm::zip(callee.getArguments(), inputs))
      argument.setLoc(input.getLoc());
    IRMapping mapping;
    mapping.map(inputs, callee.getArguments());
    SmallVector<Operation *> inOrder = ops.takeVector();
    // Upstream's topological sort would walk all of the host each time.
    DominanceInfo dominance;
    llvm::sort(inOrder, [&](Operation *first, Operation *second) {
      return dominance.properlyDominates(first, second);
    });
    for (Operation *op : inOrder)
      inside.clone(*op, mapping);
    func::ReturnOp::create(inside, loc,
                           llvm::map_to_vector(results, [&](Value result) {
                             return mapping.lookup(result);
                           }));

    SmallVector<Value> outputs =
        llvm::map_to_vector(results, [&](Value result) {
          return createDestination(builder, result);
        });
    auto dispatch =
        DispatchOp::create(builder, loc, resultTypes, callee.getName(),
                           inputs.getArrayRef(), outputs);
    for (auto [result, replacement] : llvm::zip(results, dispatch.getResults()))
      result.replaceAllUsesWith(replacement);
    for (Operation *member : llvm::reverse(members))
      member->erase();
    return callee;
  }

private:
  /// Whether each dispatch gets its own copy of `op`: tensors that take no
  /// memory, and scalars that the host cannot compute.
  bool isRecomputed(Operation *op) {
    return lookUpOrCompute(recomputed, op, getIntegerSources,
                           [&](Operation *source) { return decide(source); });
  }

  static bool isScalarOp(Operation *op) {
    return op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
           !isa_and_nonnull<CgDialect>(op->getDialect()) &&
           llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>);
  }

  /// The ops, other than constants, that give a scalar op its integers.
  static SmallVector<Operation *> getIntegerSources(Operation *op) {
    SmallVector<Operation *> sources;
    if (isScalarOp(op))
      for (Value operand : op->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && !source->hasTrait<OpTrait::ConstantLike>() &&
            !isa<ShapedType, FloatType>(operand.getType()))
          sources.push_back(source);
    return sources;
  }

  bool decide(Operation *op) const {
    if (isa<tensor::EmptyOp, linalg::FillOp, tensor::ExtractOp>(op) ||
        isPaddedOnLoad(op))
      return true;
    return isScalarOp(op) &&
           (op->hasTrait<OpTrait::ConstantLike>() ||
            llvm::any_of(op->getResultTypes(), llvm::IsaPred<FloatType>) ||
            llvm::any_of(op->getOperandTypes(), llvm::IsaPred<FloatType>) ||
            llvm::any_of(getIntegerSources(op), [&](Operation *source) {
              return recomputed.at(source);
            }));
  }

  /// An empty tensor of the shape of `result`, a result of a member.
  Value createDestination(OpBuilder &builder, Value result) {
    auto type = cast<RankedTensorType>(result.getType());
    Value like = result;
    while (auto op = like.getDefiningOp<DestinationStyleOpInterface>())
      like = op.getTiedOpOperand(cast<OpResult>(like))->get();
    SmallVector<Value> sizes;
    for (int64_t dim = 0; dim < type.getRank(); ++dim)
      if (type.isDynamicDim(dim))
        sizes.push_back(
            builder.createOrFold<tensor::DimOp>(result.getLoc(), like, dim));
    return tensor::EmptyOp::create(builder, result.getLoc(), type, sizes);
  }

  SmallVector<Operation *> members;
  SetVector<Operation *> ops;
  SetVector<Value> inputs;
  SmallVector<Value> results;
  DenseMap<Operation *, bool> recomputed;
};
} // namespace

/// A fill that is needed as a buffer is a dispatch of its own.
static void generalizeMaterializedFills(func::FuncOp host) {
  IRRewriter rewriter(host.getContext());
  for (auto fill : llvm::to_vector(host.getOps<linalg::FillOp>())) {
    auto needsBuffer = [&](OpOperand &use) {
      return !isa<linalg::LinalgOp>(use.getOwner()) ||
             use.getOwner()->getBlock() != fill->getBlock();
    };
    if (llvm::none_of(fill->getUses(), needsBuffer))
      continue;
    rewriter.setInsertionPoint(fill);
    auto copy = cast<linalg::LinalgOp>(rewriter.clone(*fill));
    fill->getResult(0).replaceUsesWithIf(copy->getResult(0), needsBuffer);
    (void)linalg::generalizeNamedOp(rewriter, copy);
  }
}

/// Gives `insert` a destination of its own, and has that filled before the
/// slice is computed, so that the slice can be computed in place.
static void prepareDestination(tensor::InsertSliceOp insert) {
  auto fill = insert.getDest().getDefiningOp<linalg::FillOp>();
  auto empty = (fill ? fill.getOutputs().front() : insert.getDest())
                   .getDefiningOp<tensor::EmptyOp>();
  if (!empty)
    return;
  OpBuilder builder(insert);
  Operation *producer = skipReshapes(insert.getSource()).getDefiningOp();
  SmallVector<Value> needed = empty.getDynamicSizes();
  if (fill)
    needed.push_back(fill.getInputs().front());
  if (producer && producer->getBlock() == insert->getBlock() &&
      llvm::all_of(needed, [&](Value value) {
        return succeeded(hoistAbove(value, producer));
      }))
    builder.setInsertionPoint(producer);
  insert.getDestMutable().assign(
      fillLike(builder, insert.getDest(), builder.clone(*empty)->getResult(0)));
}

static void formDispatches(func::FuncOp host, SymbolTable &symbols,
                           const Target *rowTarget) {
  eraseDeadOps(host);
  llvm::for_each(llvm::to_vector(host.getOps<tensor::InsertSliceOp>()),
                 prepareDestination);
  generalizeMaterializedFills(host);
  eraseDeadOps(host);
  Block::iterator position = std::next(host->getIterator());
  for (auto [number, computation] :
       llvm::enumerate(findComputations(host, rowTarget))) {
    std::string name = llvm::formatv(
        "{0}_dispatch_{1}_{2}", host.getName(), number,
        computation.statistics.empty()
            ? describeDispatch(computation.root)
            : "rowwise" +
                  describeExtents(computation.root.getStaticLoopRanges()));
    DispatchGroup(llvm::to_vector_of<Operation *>(computation.getOps()))
        .outline(name, symbols, position);
  }
  eraseDeadOps(host);
}

namespace {
struct FormDispatches final : cg::impl::FormDispatchesPassBase<FormDispatches> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Target *rowTarget = fuseRows ? findTargetOf(module) : nullptr;
    SymbolTable symbols(module);
    DenseSet<StringRef> callees;
    module.walk([&](DispatchOp op) { callees.insert(op.getCallee()); });
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (!callees.contains(function.getName()))
        formDispatches(function, symbols, rowTarget);
  }
};
} // namespace
