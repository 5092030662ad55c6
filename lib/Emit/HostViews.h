// The memref ops that only make another view of a buffer.

#ifndef CG_LIB_EMIT_HOSTVIEWS_H
#define CG_LIB_EMIT_HOSTVIEWS_H

#include "Runtime/Bundle.h"
#include "mlir/IR/Operation.h"

namespace cg {

/// The view that `op` makes of `source`, its first operand. Returns nothing if
/// `op` is not such an op.
std::optional<BufferView>
translateViewOp(mlir::Operation *op, const BufferView &source,
                llvm::function_ref<Expr(mlir::Value)> getScalar);

} // namespace cg

#endif // CG_LIB_EMIT_HOSTVIEWS_H
