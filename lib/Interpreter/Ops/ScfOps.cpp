#include "Control.h"
#include "Dialect/FrozenCondition.h"
#include "Ops.h"
#include "ParallelLoop.h"
#include "Views.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace cg::interp {

static void decodeFor(Decoder &d, scf::ForOp op) {
  emitCountedLoop(d,
                  {d.reg(op.getLowerBound()), d.reg(op.getUpperBound()),
                   d.reg(op.getStep()), op.getUnsignedCmp()},
                  *op.getBody(), op.getInitArgs(), op.getResults());
}

/// The register of the `condition` by which `op` branches.
static Reg decodeCondition(Decoder &d, Operation *op, Value condition) {
  if (!op->hasAttr(frozenConditionAttrName))
    return d.reg(condition);
  Reg frozen = d.temporary();
  d.emit([=, source = d.reg(condition)](Thread &t) {
    t[frozen][0] = {t.scalar(source).bits};
  });
  return frozen;
}

static void decodeIf(Decoder &d, scf::IfOp op) {
  emitIfElse(d, op, decodeCondition(d, op, op.getCondition()));
}

static void decodeWhile(Decoder &d, scf::WhileOp op) {
  Block &before = *op.getBeforeBody();
  Block &after = *op.getAfterBody();
  Label top = d.makeLabel();
  Label end = d.makeLabel();
  d.emitMoves(op.getInits(), before.getArguments());
  d.emitLoopEntry(&before);
  d.bind(top);
  d.decodeBody(before);
  d.emitYield(before, after.getArguments(), /*skip=*/1);
  d.emitJumpUnless(decodeCondition(d, op, op.getConditionOp().getCondition()),
                   end);
  d.decodeBody(after);
  d.emitYield(after, before.getArguments());
  d.emitLoopRepeat(&before, top);
  d.bind(end);
  d.emitResults(after.getArguments(), op.getResults());
}

static void decodeExecuteRegion(Decoder &d, scf::ExecuteRegionOp op) {
  d.decodeRegion(op.getRegion(), op.getResults());
}

static void decodeIndexSwitch(Decoder &d, scf::IndexSwitchOp op) {
  Label end = d.makeLabel();
  for (auto [value, region] : llvm::zip(op.getCases(), op.getCaseRegions())) {
    Label next = d.makeLabel();
    emitJumpUnlessEqual(d, d.reg(op.getArg()), value, next);
    d.decodeRegion(region, op.getResults());
    d.emitJump(end);
    d.bind(next);
  }
  d.decodeRegion(op.getDefaultRegion(), op.getResults());
  d.bind(end);
}

static void decodeForall(Decoder &d, scf::ForallOp op) {
  ParallelLoop loop{
      d.indices(op.getMixedLowerBound()), d.indices(op.getMixedUpperBound()),
      d.indices(op.getMixedStep()), d.regs(op.getInductionVars())};
  // Each iteration sees the outputs as they were, and writes to the results.
  for (auto [output, result] : llvm::zip(op.getOutputs(), op.getResults())) {
    loop.outputs.push_back(d.view(result));
    d.emit([from = d.view(output), to = d.view(result)](Thread &t) {
      return clone(t, t[from], t[to], Storage::Tensor);
    });
  }
  auto decodeBody = [&] {
    for (auto [output, argument] :
         llvm::zip(op.getOutputs(), op.getRegionIterArgs()))
      d.emit([from = d.view(output), to = d.view(argument)](Thread &t) {
        t[to] = t[from];
      });
    d.decodeBody(*op.getBody());
  };
  emitForall(d, op, loop, decodeBody, [&] {
    for (Operation &insertion : op.getTerminator().getYieldingOps())
      d.decodeOp(&insertion);
  });
}

static void decodeParallel(Decoder &d, scf::ParallelOp op) {
  d.emitMoves(op.getInitVals(), op.getResults());
  ParallelLoop loop{d.regs(op.getLowerBound()), d.regs(op.getUpperBound()),
                    d.regs(op.getStep()), d.regs(op.getInductionVars())};
  emitParallelLoop(d, op, loop, [&] {
    d.decodeBody(*op.getBody());
    auto reduce = cast<scf::ReduceOp>(op.getBody()->getTerminator());
    SmallVector<Value> terms;
    for (Region &region : reduce.getReductions())
      terms.push_back(region.getArgument(1));
    d.emitYield(*op.getBody(), terms);
    for (auto [result, region] :
         llvm::zip(op.getResults(), reduce.getReductions())) {
      d.emitMoves(result, region.getArgument(0));
      d.decodeRegion(region, result);
    }
  });
}

void addScfOps(OpTable &table) {
  table.addExit(scf::ReduceReturnOp::getOperationName());
  table.add(decodeExecuteRegion, decodeFor, decodeForall, decodeIf,
            decodeIndexSwitch, decodeParallel, decodeWhile);
}

} // namespace cg::interp
