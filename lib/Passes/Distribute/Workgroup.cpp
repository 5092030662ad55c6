// Index arithmetic on the threads of a workgroup.

#include "Analysis/Memory.h"
#include "Distribution.h"
#include "Passes/Kernel/Kernels.h"

using namespace mlir;
using namespace cg;

Value Workgroup::evaluate(OpBuilder &builder, Location loc,
                          AffineExpr expr) const {
  return applyAffine(builder, loc, expr, threadId);
}

SmallVector<AffineExpr>
Workgroup::getCoordinates(const Layout &layout,
                          ArrayRef<int64_t> offset) const {
  CG_ASSERT(offset.size() == layout.getRank());
  AffineExpr id = getAffineSymbolExpr(0, threadId.getContext());
  SmallVector<AffineExpr> coordinates;
  for (auto [dim, distance] : llvm::enumerate(offset))
    coordinates.push_back(layout.getThreadStart(dim, id, threadCount) +
                          distance);
  return coordinates;
}

Value Workgroup::hasOnlyBits(OpBuilder &builder, Location loc,
                             int64_t bits) const {
  int64_t others = (threadCount - 1) & ~bits;
  if (others == 0)
    return nullptr;
  Value present = arith::AndIOp::create(
      builder, loc, threadId,
      arith::ConstantIndexOp::create(builder, loc, others));
  return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq, present,
                               arith::ConstantIndexOp::create(builder, loc, 0));
}

vector::TransferReadOp cg::getSharedRead(Value vector) {
  auto read = vector.getDefiningOp<vector::TransferReadOp>();
  return read && isSharedMemory(read.getBase()) && !read.hasOutOfBoundsDim() &&
                 read.getPermutationMap().isIdentity()
             ? read
             : nullptr;
}

int64_t ContractionOperand::getDepth() const {
  return cast<VectorType>(vector.getType()).getDimSize(endsInK ? 1 : 0);
}

std::pair<int64_t, int64_t> cg::arrangeWorkers(int64_t workers, int64_t rows,
                                               int64_t columns) {
  int64_t down = 1, across = 1;
  while (down * across < workers)
    (rows / down > columns / across ? down : across) *= 2;
  return {down, across};
}

std::pair<SubgroupSplit, SubgroupSplit>
cg::splitAmongSubgroups(const Workgroup &workgroup, vector::ContractionOp op) {
  ArrayRef<int64_t> shape = cast<VectorType>(op.getAccType()).getShape();
  int64_t lanes = workgroup.target.subgroupSize;
  CG_ASSERT(lanes > 0 && "a matrix unit has subgroups of known size");
  auto [down, across] =
      arrangeWorkers(workgroup.threadCount / lanes, shape[0], shape[1]);
  return {{down, lanes * across, shape[0] / down},
          {across, lanes, shape[1] / across}};
}

LogicalResult cg::checkSubgroupTile(const Workgroup &workgroup,
                                    vector::ContractionOp op, int64_t side) {
  auto [rows, columns] = splitAmongSubgroups(workgroup, op);
  SmallVector<int64_t> bounds;
  op.getIterationBounds(bounds);
  if (llvm::all_of(
          ArrayRef{rows.size, columns.size, bounds[2]},
          [&](int64_t size) { return size >= side && size % side == 0; }))
    return success();
  return emitError(op.getLoc())
         << "a " << bounds[0] << "x" << bounds[1] << "x" << bounds[2]
         << " tile is too small for " << workgroup.threadCount
         << " threads: each subgroup needs at least " << side << "x" << side
         << "x" << side;
}
