#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_PIPELINECOPIESPASS
#include "Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// Rewrites a loop of the form
///   barrier; copy tile i to shared memory; wait; barrier; compute on it
/// into
///   wait for tile i; barrier; copy tile i + stages - 1; compute on tile i
/// The one barrier both publishes tile i and frees the slot of tile i - 1.
class LoopPipeliner {
public:
  LoopPipeliner(scf::ForOp loop, int64_t stages) : loop(loop), stages(stages) {}

  LogicalResult analyze() {
    SmallVector<gpu::BarrierOp> barriers(loop.getOps<gpu::BarrierOp>());
    if (barriers.size() != 2 || !isZeroInteger(loop.getLowerBound()) ||
        !isOneInteger(loop.getStep()))
      return failure();
    opening = barriers[0];
    closing = barriers[1];
    wait = dyn_cast<nvgpu::DeviceAsyncWaitOp>(closing->getPrevNode());
    if (!wait || wait.getNumGroups() ||
        wait.getAsyncDependencies().getDefiningOp() != wait->getPrevNode() ||
        !isa<nvgpu::DeviceAsyncCreateGroupOp>(wait->getPrevNode()))
      return failure();

    for (Operation &op : *loop.getBody()) {
      if (&op == wait)
        break;
      if (&op != opening && failed(addToCopyStage(&op)))
        return failure();
    }
    for (Operation *op = closing->getNextNode(); op; op = op->getNextNode())
      if (!isMemoryEffectFree(op) && !hasSingleEffect<MemoryEffects::Read>(op))
        return failure();
    return success(llvm::all_of(llvm::make_first_range(slots), [&](Value tile) {
      return llvm::all_of(tile.getUsers(), [&](Operation *user) {
        return user->getBlock() == loop.getBody();
      });
    }));
  }

  void rewrite() {
    Location loc = loop.getLoc();
    auto launch = loop->getParentOfType<gpu::LaunchOp>();
    for (auto &[tile, buffer] : slots)
      buffer =
          createSharedBuffer(launch, tile.getLoc(), stages * getSlotSize(tile),
                             getElementTypeOrSelf(tile));

    OpBuilder builder(loop);
    // In an outer loop, the previous round may still be reading the slots.
    if (loop->getParentOp() != launch)
      gpu::BarrierOp::create(builder, loc);
    Value group;
    for (int64_t early = 0; early < stages - 1; ++early) {
      Value step = arith::ConstantIndexOp::create(builder, loc, early);
      group = emitCopyStage(builder, step, /*slot=*/step);
    }
    auto [readSlot, writeSlot] = carrySlots();

    // The hardware counts groups in flight; the token only names the stream.
    builder.setInsertionPoint(closing);
    nvgpu::DeviceAsyncWaitOp::create(builder, loc, group,
                                     builder.getI32IntegerAttr(stages - 2));
    SmallVector<Operation *> reads;
    for (Operation *op = closing; op; op = op->getNextNode())
      if (moveToSlot(op, readSlot))
        reads.push_back(op);
    builder.setInsertionPointAfter(closing);
    AffineExpr s0 = builder.getAffineSymbolExpr(0);
    Value ahead = emitCopyStage(
        builder,
        applyAffine(builder, loc, s0 + (stages - 1), loop.getInductionVar()),
        writeSlot);
    interleave(ahead.getDefiningOp<nvgpu::DeviceAsyncCreateGroupOp>(), reads);
    builder.setInsertionPointAfter(loop);
    nvgpu::DeviceAsyncWaitOp::create(builder, loc, group,
                                     /*numGroups=*/nullptr);

    wait.erase();
    opening.erase();
    for (Operation *op : llvm::reverse(copyStage))
      if (op->use_empty())
        op->erase();
    eraseDeadOps(launch);
  }

private:
  LogicalResult addToCopyStage(Operation *op) {
    if (op->getNumRegions() != 0)
      return failure();
    // An op on loop-carried values is left where it is, for the compute stage.
    if (llvm::any_of(op->getOperands(), [&](Value operand) {
          return llvm::is_contained(loop.getRegionIterArgs(), operand) ||
                 carried.contains(operand.getDefiningOp());
        })) {
      carried.insert(op);
      return success(isPure(op));
    }
    copyStage.push_back(op);
    bool isCopy =
        isMemoryEffectFree(op) || isa<nvgpu::DeviceAsyncCreateGroupOp>(op);
    for (OpOperand &use : op->getOpOperands()) {
      std::optional<Address> address = getAddress(use);
      if (!address)
        continue;
      bool onlyReads = hasSingleEffect<MemoryEffects::Read>(op);
      if (!isSharedMemory(use.get())) {
        isCopy |= onlyReads;
        continue;
      }
      if (onlyReads || address->indices.size() != 1 ||
          !isWholeBuffer(use.get()))
        return failure();
      slots.try_emplace(use.get());
      isCopy = true;
    }
    return success(isCopy);
  }

  /// Whether `tile` is the only way to reach its allocation.
  static bool isWholeBuffer(Value tile) {
    while (auto cast = tile.getDefiningOp<memref::ReinterpretCastOp>()) {
      tile = cast.getSource();
      if (!tile.hasOneUse())
        return false;
    }
    return tile.getDefiningOp<memref::AllocOp>() &&
           cast<MemRefType>(tile.getType()).hasStaticShape();
  }

  static int64_t getSlotSize(Value tile) {
    auto type = cast<MemRefType>(tile.getType());
    return llvm::alignTo(type.getNumElements(),
                         sharedBufferAlignment /
                             getByteSize(type.getElementType()));
  }

  /// Makes the loop carry the slots that it reads and writes. As remainders of
  /// the induction variable, LLVM would give each access its own counter.
  std::pair<Value, Value> carrySlots() {
    IRRewriter rewriter(loop);
    Location loc = loop.getLoc();
    auto constant = [&](int64_t value) -> Value {
      return arith::ConstantIndexOp::create(rewriter, loc, value);
    };
    Value first = constant(0), one = constant(1), last = constant(stages - 1);
    auto advance = [&](OpBuilder &builder, Location,
                       ArrayRef<BlockArgument> slots) {
      Value read = slots.front();
      Value wraps = arith::CmpIOp::create(builder, loc,
                                          arith::CmpIPredicate::eq, read, last);
      Value next = arith::AddIOp::create(builder, loc, read, one);
      return SmallVector<Value>{
          arith::SelectOp::create(builder, loc, wraps, first, next), read};
    };
    loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
        rewriter, {first, last}, /*replaceInitOperandUsesInLoop=*/false,
        advance));
    ValueRange added = loop.getRegionIterArgs().take_back(2);
    return {added[0], added[1]};
  }

  /// Redirects the accesses of `op` to `slot`; false if it has none to a tile.
  bool moveToSlot(Operation *op, Value slot) {
    OpBuilder builder(op);
    AffineExpr index, number;
    bindSymbols(op->getContext(), index, number);
    for (OpOperand &use : op->getOpOperands()) {
      Value buffer = slots.lookup(use.get());
      if (!buffer)
        continue;
      OpOperand &position = getAddress(use)->indices[0];
      position.set(applyAffine(builder, op->getLoc(),
                               index + number * getSlotSize(use.get()),
                               {position.get(), slot}));
      use.set(buffer);
      return true;
    }
    return false;
  }

  /// Spreads the copies of `group` over the middle half of `reads`: the first
  /// reads start the arithmetic, which the copies can then hide behind. A
  /// short iteration hides nothing, and is better off fetching first.
  static void interleave(nvgpu::DeviceAsyncCreateGroupOp group,
                         ArrayRef<Operation *> reads) {
    constexpr size_t minReads = 32;
    if (reads.size() < minReads)
      return;
    OperandRange tokens = group.getInputTokens();
    for (auto [index, token] : llvm::enumerate(tokens))
      token.getDefiningOp()->moveAfter(
          reads[(reads.size() - 1) / 4 +
                index * reads.size() / 2 / tokens.size()]);
    group->moveAfter(reads.back());
  }

  /// Starts the copies of iteration `step`, and returns their group. Past the
  /// end it fetches the last tile again, which is cheaper than a branch.
  Value emitCopyStage(OpBuilder &builder, Value step, Value slot) {
    Location loc = loop.getLoc();
    AffineExpr s0 = builder.getAffineSymbolExpr(0);
    Value last = applyAffine(builder, loc, s0 - 1, loop.getUpperBound());
    IRMapping mapping;
    mapping.map(loop.getInductionVar(),
                builder.createOrFold<arith::MinSIOp>(loc, step, last));
    for (Operation *op : copyStage)
      moveToSlot(builder.clone(*op, mapping), slot);
    return mapping.lookup(wait.getAsyncDependencies());
  }

  scf::ForOp loop;
  int64_t stages;
  gpu::BarrierOp opening, closing;
  nvgpu::DeviceAsyncWaitOp wait;
  SmallVector<Operation *> copyStage;
  DenseSet<Operation *> carried;
  /// For each shared tile, the buffer that holds a slot for each stage.
  llvm::MapVector<Value, Value> slots;
};
} // namespace

/// The copies ahead of a loop need at least one tile to fetch, so a loop that
/// may have none moves under a test.
static void skipIfEmpty(scf::ForOp loop) {
  if (getConstantIntValue(loop.getUpperBound()) > 0)
    return;
  OpBuilder builder(loop);
  Location loc = loop.getLoc();
  Value runs =
      arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::slt,
                            loop.getLowerBound(), loop.getUpperBound());
  auto test = scf::IfOp::create(builder, loc, loop.getResultTypes(), runs,
                                /*addThenBlock=*/true, /*addElseBlock=*/true);
  loop->replaceAllUsesWith(test);
  builder.setInsertionPointToEnd(test.elseBlock());
  scf::YieldOp::create(builder, loc, loop.getInitArgs());
  builder.setInsertionPointToEnd(test.thenBlock());
  loop->moveBefore(scf::YieldOp::create(builder, loc, loop.getResults()));
}

namespace {
struct PipelineCopies final : cg::impl::PipelineCopiesPassBase<PipelineCopies> {
  void runOnOperation() override {
    for (auto loop : collectKernelOps<scf::ForOp>(getOperation())) {
      StrategyAttr strategy =
          getStrategy(loop->getParentOfType<gpu::LaunchOp>());
      if (!strategy || strategy.getStages() < 2)
        continue;
      LoopPipeliner pipeliner(loop, strategy.getStages());
      if (failed(pipeliner.analyze()))
        continue;
      skipIfEmpty(loop);
      pipeliner.rewrite();
    }
  }
};
} // namespace
