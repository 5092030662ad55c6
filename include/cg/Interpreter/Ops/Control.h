// Building blocks for branches, loops and calls.

#ifndef CG_INTERPRETER_OPS_CONTROL_H
#define CG_INTERPRETER_OPS_CONTROL_H

#include "cg/Interpreter/Decoder.h"

namespace cg::interp {

/// Emits `op`, which runs its first region if `condition` holds, and otherwise
/// its second.
void emitIfElse(Decoder &d, mlir::Operation *op, Reg condition);
void emitJumpUnlessEqual(Decoder &d, Reg value, uint64_t bits, Label target);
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

struct ParallelLoop {
  Regs lowerBounds, upperBounds, steps, inductionVars;
  /// Tensors that the iterations write, besides the memrefs that they capture.
  llvm::SmallVector<ViewReg> outputs = {};
  /// Whether each iteration is a workgroup, with shared memory of its own.
  bool isGrid = false;
};

/// Emits the loop `op`, whose iterations run in order and are checked for
/// races: those of the outermost one like workgroups, of the next like threads.
void emitParallelLoop(Decoder &d, mlir::Operation *op, const ParallelLoop &loop,
                      llvm::function_ref<void()> decodeIteration);

} // namespace cg::interp

#endif // CG_INTERPRETER_OPS_CONTROL_H
