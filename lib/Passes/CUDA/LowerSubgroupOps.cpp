#include "Passes.h"

#include "Passes/Distribute/Subgroups.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

namespace cg {
#define GEN_PASS_DEF_LOWERSUBGROUPOPSPASS
#include "Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

constexpr int64_t warpLanes = 32;

static Value createWord(ImplicitLocOpBuilder &builder, int64_t value) {
  return arith::ConstantIntOp::create(builder, value, 32);
}

/// Those of `lanes`, which all get here, for which `condition` holds.
static Value ballot(ImplicitLocOpBuilder &builder, Value lanes,
                    Value condition) {
  return NVVM::VoteSyncOp::create(builder, lanes.getType(), lanes, condition,
                                  NVVM::VoteSyncKind::ballot);
}

namespace {
/// Says which lanes of a warp run a block. The hardware's `activemask` has only
/// those that happen to be converged, so the lanes vote before each branch.
class ActiveLanes {
public:
  Value of(Block *block) {
    if (!masks.contains(block)) {
      ImplicitLocOpBuilder builder(block->getParentOp()->getLoc(),
                                   OpBuilder::atBlockBegin(block));
      if (block->isEntryBlock())
        TypeSwitch<Operation *>(block->getParentOp())
            .Case<gpu::GPUFuncOp, scf::ForOp, scf::IfOp, scf::IndexSwitchOp,
                  scf::WhileOp>([&](auto op) { follow(op); });
      if (!masks.contains(block))
        masks[block] =
            LLVM::CallIntrinsicOp::create(
                builder, builder.getI32Type(),
                builder.getStringAttr("llvm.nvvm.activemask"), ValueRange())
                .getResult(0);
    }
    return masks[block];
  }

private:
  /// A vote does not wait for the lanes that a partial warp lacks.
  void follow(gpu::GPUFuncOp kernel) {
    if (!kernel.isKernel())
      return;
    auto builder =
        ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
    Value all = createWord(builder, -1);
    masks[&kernel.front()] =
        ballot(builder, all, arith::ConstantIntOp::create(builder, 1, 1));
  }

  void follow(scf::IfOp op) {
    Value outer = of(op->getBlock());
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    Value taken = ballot(builder, outer, op.getCondition());
    masks[op.thenBlock()] = taken;
    if (op.elseBlock())
      masks[op.elseBlock()] = arith::XOrIOp::create(builder, outer, taken);
  }

  void follow(scf::IndexSwitchOp op) {
    Value outer = of(op->getBlock()), rest = outer;
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    for (auto [number, value] : llvm::enumerate(op.getCases())) {
      Value matches =
          arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, op.getArg(),
                                arith::ConstantIndexOp::create(builder, value));
      Value taken = ballot(builder, outer, matches);
      masks[&op.getCaseBlock(number)] = taken;
      rest = arith::XOrIOp::create(builder, rest, taken);
    }
    masks[&op.getDefaultBlock()] = rest;
  }

  void follow(scf::ForOp op) {
    Value outer = of(op->getBlock());
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    auto stayAt = [&](Value lanes, Value index) {
      using enum arith::CmpIPredicate;
      return ballot(builder, lanes,
                    arith::CmpIOp::create(builder,
                                          op.getUnsignedCmp() ? ult : slt,
                                          index, op.getUpperBound()));
    };
    Value variable = carry(op, stayAt(outer, op.getLowerBound()));
    builder.setInsertionPoint(op.getBody()->getTerminator());
    Value next =
        arith::AddIOp::create(builder, op.getInductionVar(), op.getStep());
    LLVM::StoreOp::create(builder, stayAt(masks[op.getBody()], next), variable);
  }

  void follow(scf::WhileOp op) {
    Value variable = carry(op, of(op->getBlock()));
    ImplicitLocOpBuilder builder(op.getLoc(), op.getConditionOp());
    Value staying = ballot(builder, masks[op.getBeforeBody()],
                           op.getConditionOp().getCondition());
    LLVM::StoreOp::create(builder, staying, variable);
  }

  /// A variable that holds the mask for each region of `loop` as that starts.
  /// LLVM makes a register of it.
  Value carry(Operation *loop, Value initial) {
    auto builder = ImplicitLocOpBuilder::atBlockBegin(
        loop->getLoc(), &loop->getParentOfType<FunctionOpInterface>().front());
    Value variable = LLVM::AllocaOp::create(
        builder, builder.getType<LLVM::LLVMPointerType>(), initial.getType(),
        createWord(builder, 1));
    builder.setInsertionPoint(loop);
    LLVM::StoreOp::create(builder, initial, variable);
    for (Region &region : loop->getRegions()) {
      builder.setInsertionPointToStart(&region.front());
      masks[&region.front()] =
          LLVM::LoadOp::create(builder, initial.getType(), variable);
    }
    return variable;
  }

  DenseMap<Block *, Value> masks;
};

/// Lowers one op among the `active` lanes.
class WarpExchange {
public:
  WarpExchange(Operation *op, Value active)
      : builder(op->getLoc(), op), active(active) {}

  SmallVector<Value> lower(gpu::SubgroupReduceOp op) {
    return {reduceActiveLanes(builder, op, active,
                              std::bind_front(&WarpExchange::read, this))};
  }

  SmallVector<Value> lower(gpu::SubgroupBroadcastOp op) {
    Value lane = op.getLane();
    if (!lane)
      lane = math::CountTrailingZerosOp::create(builder, active);
    return {read(op.getSrc(), lane)};
  }

  SmallVector<Value> lower(gpu::ShuffleOp op) {
    Value lane = getLaneId(builder), source = getSourceLane(builder, op, lane);
    Value isValid = arith::CmpIOp::create(
        builder, arith::CmpIPredicate::ult,
        arith::MaxUIOp::create(builder, lane, source), op.getWidth());
    source = arith::SelectOp::create(builder, isValid, source, lane);
    return {read(op.getValue(), source), isValid};
  }

private:
  Value read(Value value, Value lane) {
    Value lastLane = createWord(builder, warpLanes - 1);
    return exchangeWords(builder, value, [&](Value word) -> Value {
      return NVVM::ShflOp::create(builder, word.getType(), active, word, lane,
                                  lastLane, NVVM::ShflKind::idx,
                                  /*return_value_and_is_valid=*/UnitAttr());
    });
  }

  ImplicitLocOpBuilder builder;
  Value active;
};
} // namespace

/// Upstream's shuffles are right only for a word and a whole warp, and take the
/// offset modulo its size.
static bool needsActiveLanes(Operation *op) {
  if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
    return !isWord(shuffle.getValue().getType()) ||
           getConstantIntValue(shuffle.getWidth()) != warpLanes ||
           !shuffle.getValid().use_empty();
  if (auto broadcast = dyn_cast<gpu::SubgroupBroadcastOp>(op))
    return !isa<BaseMemRefType>(broadcast.getType());
  return isa<gpu::SubgroupReduceOp>(op);
}

namespace {
struct LowerSubgroupOps final
    : cg::impl::LowerSubgroupOpsPassBase<LowerSubgroupOps> {
  void runOnOperation() override {
    SmallVector<Operation *> ops = listOps(getOperation(), needsActiveLanes);
    ActiveLanes lanes;
    for (Operation *op : ops) {
      WarpExchange exchange(op, lanes.of(op->getBlock()));
      TypeSwitch<Operation *>(op)
          .Case<gpu::ShuffleOp, gpu::SubgroupBroadcastOp,
                gpu::SubgroupReduceOp>([&](auto typed) {
            op->replaceAllUsesWith(exchange.lower(typed));
          });
      op->erase();
    }
    RewritePatternSet patterns(&getContext());
    addSubgroupNumbering(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
    getOperation().walk([](gpu::SubgroupSizeOp op) {
      IRRewriter(op).replaceOpWithNewOp<arith::ConstantIndexOp>(op, warpLanes);
    });
  }
};
} // namespace
