// The overflow flags of an op whose width changes.

#ifndef CG_LIB_PASSES_VULKAN_OVERFLOW_H
#define CG_LIB_PASSES_VULKAN_OVERFLOW_H

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace cg {

/// What cannot overflow at one width may well do so at another.
inline void dropOverflowFlags(mlir::Operation *op) {
  namespace arith = mlir::arith;
  if (auto flags =
          llvm::dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(flags.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(
                    op->getContext(), arith::IntegerOverflowFlags::none));
}

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_OVERFLOW_H
