// What a tensor of the host program is computed from, as fusion sees it.

#ifndef CG_PASSES_PREPROCESS_PRODUCERS_H
#define CG_PASSES_PREPROCESS_PRODUCERS_H

#include "Passes/Dialects.h"

namespace cg {

/// Whether `op` is directly in a function, and not in a loop or a kernel.
bool isTopLevel(mlir::Operation *op);

/// Whether `op`, which may be null, collapses or expands a tensor's shape.
bool isReshape(mlir::Operation *op);

/// The tensor that `value` is a reshape of, or else `value`.
mlir::Value skipReshapes(mlir::Value value);

/// The uses of `value` and of its reshapes, other than by those reshapes.
/// `reshapes` gains them, each before its users.
llvm::SmallVector<mlir::OpOperand *>
getUsesThroughReshapes(mlir::Value value,
                       llvm::SmallVectorImpl<mlir::Operation *> &reshapes);

/// `op` if it is a generic on tensors, without effects or reduction loops, that
/// computes each element of its results once. `op` may be null.
mlir::linalg::GenericOp asElementwise(mlir::Operation *op);

/// `op` if it is a generic on tensors with a reduction loop. `op` may be null.
mlir::linalg::GenericOp asRoot(mlir::Operation *op);

/// Whether `op` is elementwise and yields the elements of its one input.
bool onlyMovesElements(mlir::linalg::GenericOp op);

/// Whether an operand's dimension follows anything but one loop or none.
bool hasWindow(mlir::linalg::GenericOp op);

/// Whether `op` transposes or broadcasts, and at most widens the elements. A
/// consumer can do that at no cost.
bool isFreeToRepeat(mlir::linalg::GenericOp op);

/// Whether the elementwise `op` can be computed on vectors with any tile.
bool suitsVectors(mlir::linalg::GenericOp op);

/// Whether `value` comes from a root op through reshapes and elementwise ops
/// alone, so that an elementwise user can join the root's epilogue.
bool continuesEpilogue(mlir::Value value);

/// Whether the elementwise `op` can join the epilogue of some root op.
bool isInEpilogue(mlir::linalg::GenericOp op);

/// Whether `pad` puts a static border of zeros round all but the last dimension
/// of a tensor that has memory, as a `cg.padded_view` does.
bool hasZeroBorder(mlir::tensor::PadOp pad);

/// Whether `op` is such a pad, is marked `cg.on_load`, and feeds only
/// convolutions that become dispatches.
bool isPaddedOnLoad(mlir::Operation *op);

} // namespace cg

#endif // CG_PASSES_PREPROCESS_PRODUCERS_H
