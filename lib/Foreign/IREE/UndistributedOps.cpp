// Some of IREE's pipelines distribute one op after another. In between, a
// kernel reads thread ids, and still has ops that stand for the work of a whole
// subgroup or workgroup. All its threads reach such an op with the same
// operands, and it is meant to happen once.

#include "Iree.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace cg;

namespace {
/// Among which threads a value is known to be the same.
enum class Spread { Workgroup, Subgroup, Thread };

class Uniformity {
public:
  explicit Uniformity(int64_t lanes) : lanes(lanes) {}

  /// Ops must be visited before their users, and before the ops in them.
  void visit(Operation *op);
  /// Of the operands of `op`, and of what decides whether it runs.
  Spread getSpread(Operation *op) const;

private:
  Spread getResultSpread(OpResult result) const;
  bool countsSubgroups(OpResult result) const;

  int64_t lanes;
  DenseMap<Value, Spread> values;
  DenseMap<Operation *, Spread> controls;
};
} // namespace

static bool isThreadIdX(Value value) {
  auto id = value.getDefiningOp<gpu::ThreadIdOp>();
  return id && id.getDimension() == gpu::Dimension::x;
}

/// Whether `result` divides the thread's id by a multiple of the lanes.
bool Uniformity::countsSubgroups(OpResult result) const {
  Operation *op = result.getOwner();
  if (op->getNumOperands() != 1 || !isThreadIdX(op->getOperand(0)))
    return false;
  if (auto split = dyn_cast<affine::AffineDelinearizeIndexOp>(op))
    return llvm::product_of(split.getStaticBasis().take_back(
               op->getNumResults() - 1 - result.getResultNumber())) %
               lanes ==
           0;
  auto apply = dyn_cast<affine::AffineApplyOp>(op);
  auto evaluate = [&](int64_t id) {
    SmallVector<Attribute> folded;
    (void)apply.getMap().constantFold(Builder(op).getIndexAttr(id), folded);
    return folded;
  };
  constexpr int64_t mostThreads = 1024;
  return apply && llvm::all_of(llvm::seq(mostThreads), [&](int64_t id) {
           return evaluate(id) == evaluate(id - id % lanes);
         });
}

Spread Uniformity::getResultSpread(OpResult result) const {
  Operation *op = result.getOwner();
  if (isa<gpu::SubgroupIdOp>(op) || countsSubgroups(result) ||
      (isa<gpu::ThreadIdOp>(op) && !isThreadIdX(result)))
    return Spread::Subgroup;
  if (isa<memref::AllocOp, memref::AllocaOp>(op))
    return gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(
               cast<MemRefType>(result.getType()))
               ? Spread::Workgroup
               : Spread::Thread;
  if (isa<gpu::ThreadIdOp, gpu::LaneIdOp, gpu::GlobalIdOp>(op) ||
      op->getNumRegions())
    return Spread::Thread;
  return getSpread(op);
}

Spread Uniformity::getSpread(Operation *op) const {
  Spread spread = controls.lookup(op->getParentOp());
  // A vector that is written may have gone through a loop, which is not
  // followed.
  for (Value operand :
       op->getOperands().drop_front(isa<vector::TransferWriteOp>(op)))
    spread = std::max(spread, values.lookup(operand));
  return spread;
}

void Uniformity::visit(Operation *op) {
  for (OpResult result : op->getResults())
    values[result] = getResultSpread(result);
  if (!op->getNumRegions())
    return;
  Spread control = isa<scf::ForOp, scf::IfOp>(op)
                       ? controls.lookup(op->getParentOp())
                       : Spread::Thread;
  for (Value operand : op->getOperands().take_front(3))
    control = std::max(control, values.lookup(operand));
  controls[op] = control;
  for (Region &region : op->getRegions())
    for (BlockArgument argument : region.getArguments())
      values[argument] = argument.getArgNumber() ? Spread::Thread : control;
}

static bool writesWholeTile(Operation *op) {
  if (auto write = dyn_cast<vector::TransferWriteOp>(op))
    return !op->getNumResults() &&
           llvm::count_if(write.getVectorType().getShape(),
                          [](int64_t size) { return size > 1; }) > 1;
  bool isStructured = isa<linalg::LinalgOp, memref::CopyOp>(op) ||
                      op->getName().getDialectNamespace() == "iree_linalg_ext";
  return isStructured && !op->getNumResults() && op->getNumOperands() &&
         isa<MemRefType>(op->getOperands().back().getType());
}

/// Has the first of the threads run `op`, while the others wait.
static void runOnce(Operation *op, Spread spread) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto wait = [&] {
    using enum spirv::MemorySemantics;
    if (spread == Spread::Workgroup)
      gpu::BarrierOp::create(builder);
    else
      spirv::ControlBarrierOp::create(
          builder, spirv::Scope::Subgroup, spirv::Scope::Subgroup,
          AcquireRelease | UniformMemory | WorkgroupMemory);
  };
  Value id = gpu::LaneIdOp::create(builder, IntegerAttr());
  if (spread == Spread::Workgroup)
    id = arith::OrIOp::create(
        builder, id, gpu::SubgroupIdOp::create(builder, IntegerAttr()));
  wait();
  auto first = scf::IfOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, id,
                            arith::ConstantIndexOp::create(builder, 0)));
  wait();
  op->moveBefore(first.thenYield());
}

void cg::runUndistributedOpsOnce(func::FuncOp function,
                                 const LaunchFacts &facts) {
  if (!function.getBody().hasOneBlock() || !readsThreadIds(function))
    return;
  int64_t lanes = getStatedSubgroupSize(function).value_or(32);
  Uniformity uniformity(lanes);
  SmallVector<std::pair<Operation *, Spread>> found;
  // The body of a loop over workgroups is the same for all threads.
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != function && !isWorkgroupLoop(op))
      uniformity.visit(op);
    if (writesWholeTile(op))
      found.emplace_back(op, uniformity.getSpread(op));
  });
  bool hasWholeSubgroups =
      facts.workgroupSize && facts.workgroupSize->front() % lanes == 0;
  for (auto [op, spread] : found)
    if (spread == Spread::Workgroup ||
        (spread == Spread::Subgroup && hasWholeSubgroups))
      runOnce(op, spread);
}
