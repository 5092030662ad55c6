// Checking that a kernel can be distributed, and giving it its threads.

#include "Distribution.h"
#include "Passes/Kernel/Kernels.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace cg;

static bool touchesVectors(Operation *op) {
  return llvm::any_of(op->getOperands(), isVector) ||
         llvm::any_of(op->getResults(), isVector);
}

/// Whether `op` is `[m, n] += [m, k] * [k, n]`, with operands in either order.
static bool isMatrixProduct(vector::ContractionOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  auto spans = [](AffineMap map, unsigned first, unsigned second) {
    return map.getNumDims() == 3 && map.getNumResults() == 2 &&
           map.isFunctionOfDim(first) && map.isFunctionOfDim(second);
  };
  return op.getKind() == vector::CombiningKind::ADD && spans(maps[0], 0, 2) &&
         spans(maps[1], 1, 2) && spans(maps[2], 0, 1) &&
         maps[2].getDimPosition(0) == 0;
}

/// Whether `op` only splits or merges dimensions that are powers of two, so
/// that no digit of a layout straddles two.
static bool keepsDigits(vector::ShapeCastOp op) {
  // The sizes that are no powers of two, each with the elements behind it.
  auto findOthers = [](VectorType type) {
    SmallVector<std::pair<int64_t, int64_t>> others;
    for (auto [size, stride] :
         llvm::zip(type.getShape(), computeStrides(type.getShape())))
      if (!llvm::isPowerOf2_64(size))
        others.emplace_back(size, stride);
    return others;
  };
  return findOthers(op.getSourceVectorType()) == findOthers(op.getType());
}

static bool canDistribute(Operation *op) {
  for (Type type : op->getResultTypes())
    if (auto vector = dyn_cast<VectorType>(type))
      if (!llvm::all_of(vector.getShape(), isVectorTileSize))
        return false;
  return TypeSwitch<Operation *, bool>(op)
      .Case<vector::TransferReadOp, vector::TransferWriteOp>([](auto transfer) {
        return !transfer.getMask() &&
               isa<MemRefType>(transfer.getBase().getType());
      })
      .Case(isMatrixProduct)
      .Case(keepsDigits)
      .Case([](arith::ConstantOp op) {
        return isa<SplatElementsAttr>(op.getValue());
      })
      .Case([](vector::BroadcastOp op) {
        return op.computeBroadcastedUnitDims().empty();
      })
      .Case([](vector::ExtractOp op) {
        return op.getSourceVectorType().getRank() == 0;
      })
      .Case(
          [](scf::ForOp op) { return llvm::all_of(op.getResults(), isVector); })
      .Case<vector::MultiDimReductionOp, vector::StepOp, vector::TransposeOp,
            scf::YieldOp>([](auto) { return true; })
      .Default(OpTrait::hasElementwiseMappableTraits);
}

/// Canonicalization moves constant vectors out of a kernel; this undoes it.
static void sinkVectorConstants(gpu::LaunchOp launch) {
  for (Operation *op : collectKernelOps<Operation *>(launch))
    for (OpOperand &operand : op->getOpOperands()) {
      auto constant = operand.get().getDefiningOp<arith::ConstantOp>();
      if (constant && isVector(constant) && !launch->isAncestor(constant))
        operand.set(OpBuilder::atBlockBegin(&launch.getBody().front())
                        .clone(*constant)
                        ->getResult(0));
    }
}

LogicalResult cg::distributeKernel(gpu::LaunchOp launch,
                                   ContractionUnit &unit) {
  StrategyAttr strategy = getStrategy(launch);
  if (!strategy || !hasOneThread(launch) ||
      collectKernelOps<vector::TransferWriteOp>(launch).empty())
    return success();
  const Target *target = getTarget(launch);
  if (!target)
    return failure();
  int64_t threads = strategy.getThreads();
  if (threads % target->getThreadGranule() != 0 || threads > target->maxThreads)
    return emitError(launch.getLoc())
           << "the strategy has " << threads
           << " threads; it needs a multiple of " << target->getThreadGranule()
           << ", up to " << target->maxThreads;

  sinkVectorConstants(launch);
  SmallVector<Operation *> ops = llvm::filter_to_vector(
      collectKernelOps<Operation *>(launch), touchesVectors);
  for (Operation *op : ops)
    if (!canDistribute(op))
      return op->emitOpError("cannot be distributed to threads");
  Workgroup workgroup{launch, *target, setThreadCount(launch, threads),
                      threads};
  if (failed(distributeOps(workgroup, unit, ops)))
    return failure();
  eraseDeadOps(launch);
  return success();
}

LogicalResult cg::distributeToMatrixUnit(gpu::LaunchOp launch,
                                         ContractionUnit &unit, Api api) {
  StrategyAttr strategy = getStrategy(launch);
  if (!strategy || strategy.getKind() != StrategyKind::TensorCore)
    return success();
  const Target *target = getTarget(launch);
  if (!target)
    return failure();
  if (target->api != api || !target->matrixUnit)
    return emitError(launch.getLoc())
           << target->arch << " lacks the matrix unit that this step is for";
  return distributeKernel(launch, unit);
}
