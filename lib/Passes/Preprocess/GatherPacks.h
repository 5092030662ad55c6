// Packing and unpacking as gathers, for the tile sizes that are not constants.

#ifndef CG_LIB_PASSES_PREPROCESS_GATHERPACKS_H
#define CG_LIB_PASSES_PREPROCESS_GATHERPACKS_H

#include "Passes/Dialects.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace cg {

mlir::LogicalResult gatherPack(mlir::linalg::PackOp op,
                               mlir::PatternRewriter &rewriter);
mlir::LogicalResult gatherUnPack(mlir::linalg::UnPackOp op,
                                 mlir::PatternRewriter &rewriter);

} // namespace cg

#endif // CG_LIB_PASSES_PREPROCESS_GATHERPACKS_H
