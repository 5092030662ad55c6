#include "CarriedTensors.h"

#include "Passes/Kernel/Buffers.h"

using namespace mlir;
using namespace cg;

static bool isTensor(Value value) {
  return isa<RankedTensorType>(value.getType());
}

/// The tensor that `tensor` is an update of, on some path; null if none.
static Value getUpdated(Value tensor) {
  auto result = dyn_cast<OpResult>(tensor);
  if (!result)
    return nullptr;
  Operation *op = result.getOwner();
  unsigned number = result.getResultNumber();
  if (auto update = dyn_cast<DestinationStyleOpInterface>(op))
    return update.getTiedOpOperand(result)->get();
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return branch.thenYield().getOperand(number);
  if (isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op))
    return op->getOperand(0);
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  return loop && number < loop.getInits().size() ? loop.getInits()[number]
                                                 : Value();
}

/// The latest tensor from outside `op` that `tensor` is an update of, or else
/// the earliest inside.
static Value findOrigin(Value tensor, Operation *op) {
  while (op->isAncestor(tensor.getParentRegion()->getParentOp()))
    if (Value updated = getUpdated(tensor))
      tensor = updated;
    else
      break;
  return tensor;
}

/// Upstream takes the buffer that a loop starts from to be the loop's own, even
/// if the loop has another use for it.
static void separateInits(LoopLikeOpInterface loop) {
  OpBuilder builder(loop);
  for (OpOperand &init : loop.getInitsMutable()) {
    Value tensor = init.get();
    if (!isTensor(tensor) ||
        llvm::none_of(tensor.getUses(), [&](OpOperand &use) {
          return &use != &init && loop->isAncestor(use.getOwner());
        }))
      continue;
    if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
      init.set(builder.clone(*empty)->getResult(0));
    else
      init.set(bufferization::AllocTensorOp::create(
          builder, loop.getLoc(), cast<RankedTensorType>(tensor.getType()),
          ValueRange(), tensor));
  }
}

/// Upstream copies a tensor unless it has one position in both regions.
static void alignRegions(scf::WhileOp loop) {
  // The old positions, in the new order.
  SetVector<unsigned> before, after;
  for (auto [position, passed] :
       llvm::enumerate(loop.getConditionOp().getArgs())) {
    auto origin = dyn_cast<BlockArgument>(findOrigin(passed, loop));
    if (isTensor(passed) && origin &&
        origin.getOwner() == loop.getBeforeBody() &&
        before.insert(origin.getArgNumber()))
      after.insert(position);
  }
  if (before == after)
    return;
  before.insert_range(llvm::seq(loop->getNumOperands()));
  after.insert_range(llvm::seq(loop.getNumResults()));
  auto reorder = [](ValueRange values, const SetVector<unsigned> &order) {
    return llvm::map_to_vector(order,
                               [&](unsigned old) { return values[old]; });
  };
  auto reorderArguments = [&](Block *block, const SetVector<unsigned> &order) {
    for (Value old : reorder(block->getArguments(), order))
      old.replaceAllUsesWith(block->addArgument(old.getType(), old.getLoc()));
    block->eraseArguments(0, order.size());
  };
  reorderArguments(loop.getBeforeBody(), before);
  reorderArguments(loop.getAfterBody(), after);
  loop.getYieldOp()->setOperands(
      reorder(loop.getYieldOp().getResults(), before));
  scf::ConditionOp condition = loop.getConditionOp();
  condition.getArgsMutable().assign(reorder(condition.getArgs(), after));
  OpBuilder builder(loop);
  auto aligned = scf::WhileOp::create(builder, loop.getLoc(),
                                      condition.getArgs().getTypes(),
                                      reorder(loop.getInits(), before));
  aligned.getBefore().takeBody(loop.getBefore());
  aligned.getAfter().takeBody(loop.getAfter());
  for (auto [old, result] :
       llvm::zip(reorder(loop.getResults(), after), aligned.getResults()))
    old.replaceAllUsesWith(result);
  loop.erase();
}

/// Where one side of `branch` passes on a tensor and the other makes a new one,
/// has that overwrite it. Only the side that makes a tensor then copies.
static void shareDestinations(scf::IfOp branch) {
  for (OpResult result : branch.getResults()) {
    auto type = dyn_cast<RankedTensorType>(result.getType());
    if (!type || !type.hasStaticShape())
      continue;
    OpOperand *keeps =
        &branch.thenYield()->getOpOperand(result.getResultNumber());
    OpOperand *makes =
        &branch.elseYield()->getOpOperand(result.getResultNumber());
    auto isCarried = [&](OpOperand *side) {
      auto origin = dyn_cast<BlockArgument>(
          findOrigin(side->get(), branch->getParentOfType<func::FuncOp>()));
      return origin &&
             isa<LoopLikeOpInterface>(origin.getOwner()->getParentOp());
    };
    if (!isCarried(keeps))
      std::swap(keeps, makes);
    Value kept = findOrigin(keeps->get(), branch);
    if (!isCarried(keeps) || isCarried(makes) || kept.getType() != type)
      continue;
    OpBuilder builder(makes->getOwner());
    makes->set(tensor::InsertSliceOp::create(
        builder, branch.getLoc(), makes->get(), kept,
        getAsIndexOpFoldResult(builder.getContext(), type.getShape())));
  }
}

/// Canonicalization makes `select` of a branch that only chooses. An update
/// that it may discard is now made only where it is kept.
static void rewriteAsBranch(arith::SelectOp select) {
  if (!isTensor(select) || isTensor(select.getCondition()))
    return;
  OpBuilder builder(select);
  auto branch =
      scf::IfOp::create(builder, select.getLoc(), select.getType(),
                        select.getCondition(), /*withElseRegion=*/true);
  std::array<Value, 2> values = {select.getTrueValue(), select.getFalseValue()};
  select->replaceAllUsesWith(branch);
  select.erase();
  for (auto [side, value] : llvm::zip(branch->getRegions(), values)) {
    builder.setInsertionPointToEnd(&side.front());
    auto yield = scf::YieldOp::create(builder, branch.getLoc(), value);
    Operation *update = value.getDefiningOp();
    if (isa_and_nonnull<tensor::InsertOp, tensor::InsertSliceOp>(update) &&
        update->hasOneUse() && update->getBlock() == branch->getBlock() &&
        llvm::is_contained(values, getUpdated(value)))
      update->moveBefore(yield);
  }
}

/// Reads the parts of `tensor` that a block needs before the first of its ops
/// that updates the tensor.
static void readBeforeUpdate(Value tensor) {
  DenseMap<Block *, Operation *> firstUpdates;
  SmallVector<Value> reads;
  for (OpOperand &use : tensor.getUses()) {
    Operation *user = use.getOwner();
    if (isa<tensor::ExtractOp, tensor::ExtractSliceOp>(user))
      reads.push_back(user->getResult(0));
    auto update = dyn_cast<DestinationStyleOpInterface>(user);
    if (update ? !update.isDpsInit(&use) : !isa<LoopLikeOpInterface>(user))
      continue;
    for (; user != tensor.getParentBlock()->getParentOp();
         user = user->getParentOp()) {
      Operation *&first = firstUpdates[user->getBlock()];
      if (!first || user->isBeforeInBlock(first))
        first = user;
    }
  }
  for (Value read : reads)
    if (Operation *first = firstUpdates.lookup(read.getParentBlock()))
      (void)hoistAbove(read, first);
}

void cg::prepareCarriedTensors(func::FuncOp host) {
  auto isInLoop = [](Operation *op) {
    return op->getParentOfType<LoopLikeOpInterface>() != nullptr;
  };
  host.walk([](arith::SelectOp select) {
    if (!select->getParentOfType<gpu::LaunchOp>())
      rewriteAsBranch(select);
  });
  host.walk([&](Operation *op) {
    if (op->getParentOfType<gpu::LaunchOp>())
      return;
    if (isa<scf::ForOp, scf::WhileOp>(op))
      separateInits(cast<LoopLikeOpInterface>(op));
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      alignRegions(loop);
    else if (auto branch = dyn_cast<scf::IfOp>(op); branch && isInLoop(op))
      shareDestinations(branch);
  });
  SmallVector<Value> tensors;
  host.walk([&](Operation *op) {
    if (!isInLoop(op) || op->getParentOfType<gpu::LaunchOp>())
      return;
    llvm::append_range(tensors, op->getResults());
    if (!op->getPrevNode())
      llvm::append_range(tensors, op->getBlock()->getArguments());
  });
  llvm::for_each(llvm::make_filter_range(tensors, isTensor), readBeforeUpdate);
}
