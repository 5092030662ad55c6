#include "Subviews.h"

#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;

llvm::SmallBitVector cg::findDroppedDims(memref::SubViewOp op) {
  MemRefType result = op.getType();
  MemRefType whole = memref::SubViewOp::inferResultType(
      op.getSourceType(), op.getStaticOffsets(), op.getStaticSizes(),
      op.getStaticStrides());
  SmallVector<int64_t> strides = whole.getStridesAndOffset().first,
                       keptStrides = result.getStridesAndOffset().first;
  llvm::SmallBitVector dropped(whole.getRank());
  // The strides say which of several dimensions of size 1 is kept.
  for (bool byStrides : {true, false}) {
    int64_t kept = 0;
    for (auto [dim, size] : llvm::enumerate(whole.getShape())) {
      dropped[dim] =
          size == 1 &&
          (kept == result.getRank() || result.getDimSize(kept) != 1 ||
           (byStrides && strides[dim] != keptStrides[kept]));
      kept += !dropped[dim] && kept < result.getRank();
    }
    if (whole.getRank() - int64_t(dropped.count()) == result.getRank())
      break;
  }
  return dropped;
}
