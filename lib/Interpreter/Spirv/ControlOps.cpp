// The branches, calls and barriers of the spirv dialect.

#include "Interpreter/Ops/Control.h"
#include "SpirvOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

#include <mutex>

using namespace mlir;

namespace cg::interp {

static void decodeStructured(Decoder &d, Operation *op) {
  d.decodeRegion(op->getRegion(0), op->getResults());
}

/// Whether `op` only computes, perhaps with variables of its function.
static bool onlyComputes(Operation *op) {
  if (isa<spirv::LoadOp, spirv::StoreOp>(op))
    return isa_and_present<spirv::VariableOp>(
        op->getOperand(0).getDefiningOp());
  if (op->getNumRegions())
    return llvm::all_of(op->getRegion(0).getOps(),
                        [](Operation &inner) { return onlyComputes(&inner); });
  return isa<spirv::VariableOp>(op) ||
         (isMemoryEffectFree(op) &&
          !isa<spirv::ReturnOp, spirv::ReturnValueOp>(op));
}

/// Whether that holds for all that runs before the ways of `branch` meet again.
static bool onlyChoosesValues(Operation *branch) {
  Block *start = branch->getBlock();
  PostDominanceInfo dominance;
  Block *meeting = dominance.findNearestCommonDominator(
      branch->getSuccessor(0), branch->getSuccessor(1));
  SetVector<Block *> between(start->succ_begin(), start->succ_end());
  for (size_t next = 0; next < between.size(); ++next) {
    Block *block = between[next];
    if (block == meeting)
      continue;
    if (!llvm::all_of(*block, [](Operation &op) { return onlyComputes(&op); }))
      return false;
    between.insert_range(block->getSuccessors());
  }
  return true;
}

/// SPIR-V cannot freeze a value, and takes an undefined one to have some bits.
/// So a branch on it is an error only if more than values depend on the way.
static void decodeSpirvCondBranch(Decoder &d, spirv::BranchConditionalOp op) {
  struct Verdict {
    std::once_flag once;
    bool isHarmless = false;
  };
  Label otherwise = d.makeLabel();
  d.emit([=, condition = d.reg(op.getCondition()),
          verdict =
              std::make_shared<Verdict>()](Thread &t) -> const Instruction * {
    const Slot &choice = t.scalar(condition);
    if (choice.taint) {
      std::call_once(verdict->once,
                     [&] { verdict->isHarmless = onlyChoosesValues(op); });
      if (!verdict->isHarmless &&
          !t.requireDefined(choice, "to decide a branch"))
        return nullptr;
    }
    return choice.bits ? t.pc->next : *otherwise;
  });
  emitEdge(d, op, op.getTrueTarget(), op.getTrueTargetOperands());
  d.bind(otherwise);
  emitEdge(d, op, op.getFalseTarget(), op.getFalseTargetOperands());
}

static void decodeSpirvSwitch(Decoder &d, spirv::SwitchOp op) {
  for (auto [index, target] : llvm::enumerate(op.getTargets())) {
    Label next = d.makeLabel();
    emitJumpUnlessEqual(
        d, d.reg(op.getSelector()),
        op.getLiterals()->getValues<APInt>()[index].getZExtValue(), next);
    emitEdge(d, op, target, op.getTargetOperands()[index]);
    d.bind(next);
  }
  emitEdge(d, op, op.getDefaultTarget(), op.getDefaultOperands());
}

static void decodeFunctionCall(Decoder &d, spirv::FunctionCallOp op) {
  emitCall(d, op, op.getCalleeAttr(), op.getArguments());
}

static void decodeAssumeTrue(Decoder &d, spirv::KHRAssumeTrueOp op) {
  d.emit([condition = d.reg(op.getCondition())](Thread &t) {
    return t.requireDefined(t.scalar(condition), "as an assumption") &&
           (t.scalar(condition).bits ||
            t.fail(FailureKind::InvalidOperation, "the assumption is false"));
  });
}

/// It orders the kinds of memory that it names, or that a memory barrier names
/// after the last access before it.
static void decodeControlBarrier(Decoder &d, spirv::ControlBarrierOp op) {
  using enum spirv::MemorySemantics;
  spirv::MemorySemantics ordered = op.getMemorySemantics();
  for (Operation *before = op->getPrevNode(); before;
       before = before->getPrevNode())
    if (auto fence = dyn_cast<spirv::MemoryBarrierOp>(before))
      ordered = ordered | fence.getMemorySemantics();
    else if (!isMemoryEffectFree(before))
      break;
  bool ordersBuffers =
      bitEnumContainsAny(ordered, UniformMemory | CrossWorkgroupMemory);
  bool ordersShared = bitEnumContainsAny(ordered, WorkgroupMemory);
  if (op.getExecutionScope() == spirv::Scope::Subgroup) {
    d.machine.hasSubgroupJoins = true;
    return d.emitCollective({Collective::Scope::Subgroup, [=](Lanes lanes) {
                               if (ordersBuffers || ordersShared)
                                 SyncGraph::joinThreads(lanes);
                               return true;
                             }});
  }
  if (op.getExecutionScope() != spirv::Scope::Workgroup)
    return d.emitUnsupported("of this scope");
  if (ordersBuffers)
    return emitBarrier(d);
  d.emitCollective({Collective::Scope::Workgroup, [=](Lanes threads) {
                      for (Thread *thread : threads)
                        thread->accessor.sharedBarriers += ordersShared;
                      return true;
                    }});
}

void addSpirvControlOps(OpTable &table) {
  using namespace spirv;
  table.add(decodeAssumeTrue, decodeControlBarrier, decodeFunctionCall,
            decodeSpirvCondBranch, decodeSpirvSwitch);
  table.addAll<LoopOp, SelectionOp, SpecConstantOperationOp>(decodeStructured);
  table.addExit(YieldOp::getOperationName());
  table.addAll<BranchOp>(table.get<cf::BranchOp>());
  table.addAll<UnreachableOp>(table.get<ub::UnreachableOp>());
  // Every atomic acquires and releases.
  table.addAll<MemoryBarrierOp>([](Decoder &, Operation *) {});
}

} // namespace cg::interp
