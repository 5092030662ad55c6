#include "Passes/Vulkan/Passes.h"

#include "Passes/Vulkan/Integers/Indices.h"
#include "Subgroups.h"

namespace cg {
#define GEN_PASS_DEF_FILLSUBGROUPSPASS
#include "Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// The operands that decide where a thread goes next.
static MutableArrayRef<OpOperand> getControls(Operation *op) {
  if (isa<scf::ForOp>(op))
    return op->getOpOperands().take_front(3);
  return op->getOpOperands().take_front(
      isa<scf::IfOp, scf::IndexSwitchOp, scf::ConditionOp>(op));
}

namespace {
/// Makes the threads that were added to a workgroup do nothing but reach its
/// barriers.
class IdleThreads {
public:
  IdleThreads(gpu::GPUFuncOp kernel, Value isReal, Value isFirst)
      : kernel(kernel), isReal(isReal), isFirst(isFirst) {}

  void keepIdle(Region &region) {
    for (Operation &op : llvm::make_early_inc_range(region.getOps())) {
      if (containsOp<gpu::BarrierOp>(&op) ||
          op.hasTrait<OpTrait::IsTerminator>()) {
        for (OpOperand &control : getControls(&op))
          share(control);
        for (Region &inner : op.getRegions())
          keepIdle(inner);
      } else if (!isPure(&op) &&
                 !hasSingleEffect<MemoryEffects::Allocate>(&op) &&
                 !isa<memref::DeallocOp>(op)) {
        guard(&op);
      }
    }
  }

private:
  void guard(Operation *op) {
    OpBuilder builder(op);
    auto choice = scf::IfOp::create(
        builder, op->getLoc(), isReal,
        [&](OpBuilder &inside, Location loc) {
          scf::YieldOp::create(inside, loc, op->getResults());
        },
        [&](OpBuilder &inside, Location loc) {
          SmallVector<Value> results;
          for (Type type : op->getResultTypes())
            results.push_back(ub::PoisonOp::create(inside, loc, type));
          scf::YieldOp::create(inside, loc, results);
        });
    op->moveBefore(choice.thenYield());
    op->replaceUsesWithIf(choice.getResults(), [&](OpOperand &use) {
      return use.getOwner() != choice.thenYield();
    });
  }

  /// All threads agree on the way to a barrier, but an idle one may not have
  /// loaded what decides it. The first thread tells it.
  void share(OpOperand &control) {
    Value value = control.get();
    if (matchPattern(value, m_Constant()))
      return;
    ImplicitLocOpBuilder builder(value.getLoc(), control.getOwner());
    Value &cell = cells[value.getType()];
    if (!cell)
      cell = kernel.addWorkgroupAttribution(
          MemRefType::get({}, value.getType(), AffineMap(),
                          builder.getAttr<gpu::AddressSpaceAttr>(
                              gpu::AddressSpace::Workgroup)),
          kernel.getLoc());
    scf::IfOp::create(builder, isFirst, [&](OpBuilder &inside, Location loc) {
      memref::StoreOp::create(inside, loc, value, cell);
      scf::YieldOp::create(inside, loc);
    });
    gpu::BarrierOp::create(builder);
    control.set(memref::LoadOp::create(builder, cell));
    gpu::BarrierOp::create(builder);
  }

  gpu::GPUFuncOp kernel;
  Value isReal, isFirst;
  DenseMap<Type, Value> cells;
};
} // namespace

/// Lays the threads of `kernel` out along x, and adds idle ones up to
/// `threads`.
static void flattenWorkgroup(gpu::GPUFuncOp kernel, int32_t threads) {
  SmallVector<int32_t> sizes(*kernel.getKnownBlockSize());
  int32_t count = llvm::product_of(sizes);
  expandIndexOps(kernel);
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  auto linear = gpu::ThreadIdOp::create(builder, gpu::Dimension::x);
  auto isBelow = [&](int64_t end) -> Value {
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, linear,
                                 index(end));
  };
  Value isReal = isBelow(count), isFirst = isBelow(1);
  kernel.walk([&](Operation *op) {
    builder.setInsertionPoint(op);
    Value original;
    if (auto id = dyn_cast<gpu::ThreadIdOp>(op); id && id != linear)
      original = getThreadCoordinate(builder, linear, sizes, id.getDimension());
    if (auto size = dyn_cast<gpu::BlockDimOp>(op))
      original = index(sizes[unsigned(size.getDimension())]);
    if (isa<gpu::NumSubgroupsOp>(op)) {
      Value lanes = gpu::SubgroupSizeOp::create(builder, nullptr);
      Value last = arith::DivUIOp::create(builder, index(count - 1), lanes);
      original = arith::AddIOp::create(builder, last, index(1));
    }
    if (original) {
      op->getResult(0).replaceAllUsesWith(original);
      op->erase();
    }
  });
  kernel.setKnownBlockSize(ArrayRef<int32_t>{threads, 1, 1});
  if (threads != count)
    IdleThreads(kernel, isReal, isFirst).keepIdle(kernel.getBody());
}

namespace {
struct FillSubgroups final : cg::impl::FillSubgroupsPassBase<FillSubgroups> {
  void runOnOperation() override {
    DenseMap<Operation *, int32_t> flattened;
    getOperation().walk([&](gpu::GPUModuleOp module) {
      const Target *target = getTarget(module);
      if (!target)
        return signalPassFailure();
      std::optional<SubgroupNeed> need = findSubgroupNeed(module, *target);
      for (auto kernel : module.getOps<gpu::GPUFuncOp>()) {
        std::optional<ArrayRef<int32_t>> sizes = kernel.getKnownBlockSize();
        if (need && sizes && sizes->front() % need->getGranule() != 0)
          flattenWorkgroup(kernel,
                           flattened[kernel] = int32_t(llvm::alignTo(
                               llvm::product_of(*sizes), need->getGranule())));
      }
    });
    if (flattened.empty())
      return markAllAnalysesPreserved();
    SymbolTableCollection symbols;
    getOperation().walk([&](gpu::LaunchFuncOp launch) {
      int32_t threads = flattened.lookup(
          symbols.lookupNearestSymbolFrom(launch, launch.getKernel()));
      if (!threads)
        return;
      ImplicitLocOpBuilder builder(launch.getLoc(), launch);
      auto size = [&](int64_t value) -> Value {
        return arith::ConstantOp::create(
            builder,
            builder.getIntegerAttr(launch.getBlockSizeX().getType(), value));
      };
      launch.getBlockSizeXMutable().assign(size(threads));
      launch.getBlockSizeYMutable().assign(size(1));
      launch.getBlockSizeZMutable().assign(size(1));
    });
  }
};
} // namespace
