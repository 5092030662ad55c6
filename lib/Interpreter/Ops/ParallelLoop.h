// Loops whose iterations may run in any order, or all at once.

#ifndef CG_INTERPRETER_OPS_PARALLELLOOP_H
#define CG_INTERPRETER_OPS_PARALLELLOOP_H

#include "Interpreter/Core/Decoder.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace cg::interp {

struct ParallelLoop {
  Regs lowerBounds, upperBounds, steps, inductionVars;
  /// Tensors that the iterations write, besides the memrefs that they capture.
  llvm::SmallVector<ViewReg> outputs = {};
  /// Whether each iteration is a workgroup, with shared memory of its own.
  bool isGrid = false;
};

/// Runs the iterations of a parallel loop.
class ParallelLoopCode {
public:
  /// `body` is as from `Decoder::decodeNested`.
  ParallelLoopCode(Decoder &d, mlir::Operation *op, const ParallelLoop &loop,
                   Label body);

  /// Sets `trips` to the extent of each dimension.
  bool getTrips(Thread &t, Indices &trips) const;
  /// Sets the induction variables for the iteration at `index`.
  void enterIteration(Thread &t, llvm::ArrayRef<int64_t> index) const;
  /// Watches what the iterations may write for races.
  bool track(Thread &t, RaceScope &scope) const;

  /// Runs all iterations in order. They are checked for races: those of the
  /// outermost loop like workgroups, of the next like threads.
  bool run(Thread &t) const;

private:
  /// What the iterations are to the race detector.
  enum class Role { Unchecked, Groups, Threads };

  Role getRole(const Thread &t) const;
  bool iterate(Thread &t, Role role, llvm::ArrayRef<int64_t> trips) const;

  ParallelLoop loop;
  Label body;
  ScalarType indexType;
  int64_t cost;
  llvm::SmallVector<ViewReg> written;
  /// A launch is checked by itself, and knows no enclosing iteration.
  bool mayLaunch;
};

/// Whether `matches` holds of an op within `scope`, or of one that it calls.
bool mayReach(mlir::Operation *scope,
              llvm::function_ref<bool(mlir::Operation *)> matches);

/// Emits the loop `op`, whose iterations run in order.
void emitParallelLoop(Decoder &d, mlir::Operation *op, const ParallelLoop &loop,
                      llvm::function_ref<void()> decodeIteration);

/// Emits `op` as its mapping to workgroups, warps or threads asks.
void emitForall(Decoder &d, mlir::scf::ForallOp op, ParallelLoop loop,
                llvm::function_ref<void()> decodeBody,
                llvm::function_ref<void()> decodeInsertions);

} // namespace cg::interp

#endif // CG_INTERPRETER_OPS_PARALLELLOOP_H
