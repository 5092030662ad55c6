// The ops that the interpreter knows, dialect by dialect.

#ifndef CG_INTERPRETER_OPS_OPS_H
#define CG_INTERPRETER_OPS_OPS_H

namespace cg::interp {

class OpTable;

void addAffineOps(OpTable &table);
void addAmdgpuOps(OpTable &table);
void addAsyncOps(OpTable &table);
void addBufferizationOps(OpTable &table);
void addCgOps(OpTable &table);
/// `cf`, `func`, `ub` and the builtin cast.
void addControlFlowOps(OpTable &table);
/// `arith`'s constant, select and casts, and those of `index`.
void addConversionOps(OpTable &table);
/// `arith` and `math` on floats.
void addFloatOps(OpTable &table);
void addGpuOps(OpTable &table);
void addGpuCollectiveOps(OpTable &table);
void addGpuMatrixOps(OpTable &table);
void addHopperOps(OpTable &table);
/// `arith`, `index` and `math` on integers.
void addIntegerOps(OpTable &table);
void addLinalgOps(OpTable &table);
/// The ops of `linalg` that lack the structured-op interface.
void addLinalgUnstructuredOps(OpTable &table);
/// These four borrow the handlers of other dialects, and come after those.
void addLlvmArithmeticOps(OpTable &table);
void addLlvmControlOps(OpTable &table);
void addLlvmMemoryOps(OpTable &table);
void addLlvmValueOps(OpTable &table);
void addMemRefOps(OpTable &table);
void addNvgpuOps(OpTable &table);
void addNvvmOps(OpTable &table);
void addPrintOps(OpTable &table);
void addRocdlOps(OpTable &table);
void addScfOps(OpTable &table);
void addTensorOps(OpTable &table);
void addVectorMemoryOps(OpTable &table);
void addVectorReductionOps(OpTable &table);
void addVectorShapeOps(OpTable &table);
/// The ops that `tensor` and `memref` have in common.
void addViewOps(OpTable &table);

} // namespace cg::interp

#endif // CG_INTERPRETER_OPS_OPS_H
