#ifndef CG_ANALYSIS_SUBVIEWS_H
#define CG_ANALYSIS_SUBVIEWS_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace cg {

/// The dimensions of its source that `op` leaves out. The op's own method takes
/// every step for 1, and is undefined where the strides then do not match.
llvm::SmallBitVector findDroppedDims(mlir::memref::SubViewOp op);

} // namespace cg

#endif // CG_ANALYSIS_SUBVIEWS_H
