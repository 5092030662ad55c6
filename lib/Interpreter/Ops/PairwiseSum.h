// Long floating-point sums. linalg leaves their order open, and in the order of
// the loops they would lose most of their digits.

#ifndef CG_INTERPRETER_OPS_PAIRWISESUM_H
#define CG_INTERPRETER_OPS_PAIRWISESUM_H

#include "Interpreter/Core/Decoder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace cg::interp {

/// Goes after the body of `op`, whose loops are at `point` of `extents`. If
/// `output` may be a long sum that is no contraction, gives what to store there
/// in place of what the body yields. The reduction loops must then be the
/// innermost.
std::optional<Reg> emitPairwiseSum(Decoder &d, mlir::linalg::LinalgOp op,
                                   mlir::OpOperand &output, Reg point,
                                   Reg extents);

} // namespace cg::interp

#endif // CG_INTERPRETER_OPS_PAIRWISESUM_H
