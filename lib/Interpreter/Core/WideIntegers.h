// Integers of over 64 bits. One takes a slot for each 64, the lowest first. The
// op table does not see them, since a `ScalarType` cannot describe them.

#ifndef CG_INTERPRETER_CORE_WIDEINTEGERS_H
#define CG_INTERPRETER_CORE_WIDEINTEGERS_H

#include "mlir/IR/Operation.h"
#include "mlir/IR/TypeUtilities.h"

namespace cg::interp {

class Decoder;

/// The slots of a scalar of `type`, or of an element of it.
inline int64_t countSlotsPerElement(mlir::Type type) {
  auto integer =
      llvm::dyn_cast<mlir::IntegerType>(mlir::getElementTypeOrSelf(type));
  return integer && integer.getWidth()
             ? llvm::divideCeil(integer.getWidth(), 64)
             : 1;
}

/// Emits `op` if it works on such integers in a way that is known, and returns
/// whether it did.
bool decodeWideIntegerOp(Decoder &d, mlir::Operation *op);

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_WIDEINTEGERS_H
