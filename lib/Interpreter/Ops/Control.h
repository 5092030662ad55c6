// Building blocks for branches, loops and calls.

#ifndef CG_INTERPRETER_OPS_CONTROL_H
#define CG_INTERPRETER_OPS_CONTROL_H

#include "Interpreter/Core/Decoder.h"

namespace cg::interp {

/// Emits `op`, which runs its first region if `condition` holds, and otherwise
/// its second.
void emitIfElse(Decoder &d, mlir::Operation *op, Reg condition);
void emitJumpUnlessEqual(Decoder &d, Reg value, uint64_t bits, Label target);
/// Emits the jump of `branch` to a block.
void emitEdge(Decoder &d, mlir::Operation *branch, mlir::Block *target,
              mlir::ValueRange arguments);
/// Emits a call of the function that `callee` names as seen from `op`.
void emitCall(Decoder &d, mlir::Operation *op, mlir::SymbolRefAttr callee,
              mlir::ValueRange arguments);

struct CountedLoop {
  Reg lowerBound, upperBound, step;
  bool isUnsigned = false;
};

/// Emits a loop over `body`, whose arguments are the induction variable and
/// then the values carried from `inits` to `results`.
void emitCountedLoop(Decoder &d, const CountedLoop &loop, mlir::Block &body,
                     mlir::ValueRange inits, mlir::ValueRange results);

/// Sets `trips` to the number of iterations, up to the greatest `int64_t`.
bool countTrips(Thread &t, const CountedLoop &loop, ScalarType type,
                int64_t &trips);
/// About the least that an iteration over `body` costs.
int64_t estimateSteps(mlir::Block &body);

/// Emits a meeting of all threads of the workgroup, which orders memory.
void emitBarrier(Decoder &d);

} // namespace cg::interp

#endif // CG_INTERPRETER_OPS_CONTROL_H
