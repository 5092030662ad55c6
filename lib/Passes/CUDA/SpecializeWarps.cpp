#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "Support/Sources.h"

namespace cg {
#define GEN_PASS_DEF_SPECIALIZEWARPSPASS
#include "Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// Rewrites a kernel whose loop has the form
///   barrier; the first thread fetches tile i; all wait for it; multiply
/// so that one more warp does the fetching, into a ring of slots. Each slot has
/// a barrier that says when it is full, and one that says when it is free.
class WarpSpecializer {
public:
  WarpSpecializer(gpu::LaunchOp launch, hopper::MultiplyOp product)
      : launch(launch), product(product) {}

  LogicalResult analyze() {
    loop = dyn_cast<scf::ForOp>(product->getParentOp());
    wait = findOnly<hopper::WaitOp>();
    init = findOnly<hopper::InitBarrierOp>();
    barrier = findOnly<gpu::BarrierOp>();
    auto arrival = findOnly<hopper::ArriveOp>();
    consumers = getStrategy(launch).getThreads();
    stages = getStrategy(launch).getStages();
    if (!loop || loop->getParentOp() != launch || !wait || !arrival || !init ||
        !barrier || getConstantIntValue(launch.getBlockSizeX()) != consumers)
      return failure();
    fetch = dyn_cast<scf::IfOp>(arrival->getParentOp());
    return success(fetch && fetch->getParentOp() == loop &&
                   wait->getParentOp() == loop &&
                   barrier->getParentOp() == loop &&
                   product.getLhs().getDefiningOp<memref::AllocOp>() &&
                   product.getRhs().getDefiningOp<memref::AllocOp>());
  }

  void rewrite() {
    Location loc = loop.getLoc();
    Value thread = setThreadCount(launch, consumers + 32);
    Operation *oldStart = &*llvm::find_if_not(launch.getBody().front(),
                                              llvm::IsaPred<memref::AllocOp>);
    ImplicitLocOpBuilder builder(loc, oldStart);
    createRing(builder, thread);
    auto compare = [&](arith::CmpIPredicate predicate) {
      return scf::IfOp::create(
          builder, arith::CmpIOp::create(builder, predicate, thread,
                                         index(builder, consumers)));
    };
    scf::IfOp producer = compare(arith::CmpIPredicate::eq);
    scf::IfOp consumer = compare(arith::CmpIPredicate::slt);
    Block *body = consumer.thenBlock();
    body->getOperations().splice(
        body->begin(), oldStart->getBlock()->getOperations(),
        oldStart->getIterator(),
        oldStart->getBlock()->getTerminator()->getIterator());
    builder.setInsertionPoint(producer.thenYield());
    emitProducer(builder);
    rewriteConsumer();
    eraseDeadOps(launch);
  }

private:
  /// Null if the kernel has none, or several.
  template <typename OpT>
  OpT findOnly() {
    SmallVector<OpT> ops = collectKernelOps<OpT>(launch);
    return ops.size() == 1 ? ops.front() : nullptr;
  }

  static Value index(ImplicitLocOpBuilder &builder, int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  }

  void createRing(ImplicitLocOpBuilder &builder, Value thread) {
    Location loc = builder.getLoc();
    full = createSharedBuffer(launch, loc, stages, builder.getI64Type());
    free = createSharedBuffer(launch, loc, stages, builder.getI64Type());
    for (Value tile : {product.getLhs(), product.getRhs()}) {
      auto type = cast<MemRefType>(tile.getType());
      Value ring = createSharedBuffer(launch, tile.getLoc(),
                                      stages * type.getNumElements(),
                                      type.getElementType());
      ring.getDefiningOp<memref::AllocOp>().setAlignment(
          hopper::blockAlignment);
      rings[tile] = ring;
    }
    auto first = scf::IfOp::create(
        builder, arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                                       thread, index(builder, 0)));
    ImplicitLocOpBuilder once(loc, first.getThenBodyBuilder());
    for (int64_t slot = 0; slot < stages; ++slot) {
      hopper::InitBarrierOp::create(once, full, index(once, slot), 1);
      hopper::InitBarrierOp::create(once, free, index(once, slot), consumers);
    }
    gpu::BarrierOp::create(builder);
  }

  /// The slot of iteration `step`, and how often the ring has gone round.
  std::pair<Value, Value> locate(ImplicitLocOpBuilder &builder, Value step) {
    Value count = arith::ConstantIntOp::create(builder, stages, 32);
    step = arith::IndexCastUIOp::create(builder, count.getType(), step);
    auto toIndex = [&](Value value) -> Value {
      return arith::IndexCastUIOp::create(builder, builder.getIndexType(),
                                          value);
    };
    Value slot = toIndex(arith::RemUIOp::create(builder, step, count));
    return {slot, toIndex(arith::DivUIOp::create(builder, step, count))};
  }

  void moveToSlot(OpOperand &tile, OpOperand &start, Value slot) {
    OpBuilder builder(tile.getOwner());
    int64_t size = cast<MemRefType>(tile.get().getType()).getNumElements();
    start.set(applyAffine(builder, tile.getOwner()->getLoc(),
                          builder.getAffineSymbolExpr(0) +
                              builder.getAffineSymbolExpr(1) * size,
                          {start.get(), slot}));
    tile.set(rings.lookup(tile.get()));
  }

  /// Computes `value` again at `builder`, unless it is there already.
  Value recompute(OpBuilder &builder, Value value, IRMapping &known) {
    auto isAvailable = [&](Value source) {
      Operation *op = source.getDefiningOp();
      return known.contains(source) || !launch->isAncestor(op) ||
             isa<memref::AllocOp>(op);
    };
    for (Operation *op : collectSourceOps(value, isAvailable))
      builder.clone(*op, known);
    return known.lookupOrDefault(value);
  }

  void emitProducer(ImplicitLocOpBuilder &builder) {
    IRMapping known;
    Value zero = index(builder, 0), one = index(builder, 1);
    auto steps = scf::ForOp::create(
        builder, zero, recompute(builder, loop.getUpperBound(), known), one);
    builder.setInsertionPointToStart(steps.getBody());
    known.map(loop.getInductionVar(), steps.getInductionVar());
    auto [slot, round] = locate(builder, steps.getInductionVar());
    hopper::WaitOp::create(builder, free, slot,
                           arith::SubIOp::create(builder, round, one));
    for (Operation &op : fetch.thenBlock()->without_terminator()) {
      if (auto arrival = dyn_cast<hopper::ArriveOp>(op))
        hopper::ArriveOp::create(builder, op.getLoc(), full, slot,
                                 arrival.getBytes());
      if (!isa<hopper::LoadBlockOp>(op))
        continue;
      for (Value operand : op.getOperands())
        recompute(builder, operand, known);
      auto load = cast<hopper::LoadBlockOp>(builder.clone(op, known));
      moveToSlot(load.getBlocksMutable(), load.getStartMutable(), slot);
      load.getBarriersMutable().set(full);
      load.getBarrierMutable().set(slot);
    }
  }

  void rewriteConsumer() {
    ImplicitLocOpBuilder builder(wait.getLoc(), wait);
    auto [slot, round] = locate(builder, loop.getInductionVar());
    hopper::WaitOp::create(builder, full, slot, round);
    moveToSlot(product.getLhsMutable(), product.getLhsStartMutable(), slot);
    moveToSlot(product.getRhsMutable(), product.getRhsStartMutable(), slot);
    builder.setInsertionPointAfter(product);
    hopper::ArriveOp::create(builder, free, slot);
    wait.erase();
    fetch.erase();
    barrier.erase();
    init.erase();
  }

  gpu::LaunchOp launch;
  hopper::MultiplyOp product;
  scf::ForOp loop;
  scf::IfOp fetch;
  hopper::WaitOp wait;
  hopper::InitBarrierOp init;
  gpu::BarrierOp barrier;
  int64_t consumers = 0, stages = 0;
  Value full, free;
  DenseMap<Value, Value> rings;
};

struct SpecializeWarps final
    : cg::impl::SpecializeWarpsPassBase<SpecializeWarps> {
  void runOnOperation() override {
    for (auto product : collectKernelOps<hopper::MultiplyOp>(getOperation())) {
      auto launch = product->getParentOfType<gpu::LaunchOp>();
      if (!getStrategy(launch) || getStrategy(launch).getStages() < 2)
        continue;
      WarpSpecializer specializer(launch, product);
      if (succeeded(specializer.analyze()))
        specializer.rewrite();
    }
  }
};
} // namespace
