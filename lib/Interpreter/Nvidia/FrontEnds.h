// The ways in which lowered code names a PTX instruction.

#ifndef CG_INTERPRETER_NVIDIA_FRONTENDS_H
#define CG_INTERPRETER_NVIDIA_FRONTENDS_H

#include "Ptx.h"

namespace cg::interp {

/// For `llvm.inline_asm` and `nvvm.inline_ptx`.
void addInlinePtxOps(OpTable &table);

/// Emits `opcode` on the results of the current op and its `arguments`. `order`
/// has a letter for each operand: `r` for the results, or a digit for an
/// argument. Arguments past the end are left out.
void emitPtxOn(Decoder &d, const llvm::Twine &opcode, llvm::StringRef order,
               mlir::ValueRange arguments);

/// Emits `mma` or `wmma.mma` on `arguments` that are A, B and C in one row.
/// `a` and `b` are the types of the factors.
void emitProductOn(Decoder &d, llvm::StringRef opcode, MatrixShape shape,
                   llvm::StringRef a, llvm::StringRef b,
                   mlir::ValueRange arguments);

/// The PTX name of the elements of `type`, which may be a struct.
llvm::StringRef getPtxTypeName(mlir::Type type, bool isFactor = false);

/// The operands of a tensor copy.
struct TensorCopy {
  void emit(Decoder &d) const;

  PtxOperand shared, map;
  /// From the innermost dimension.
  PtxOperand coordinates;
  /// Empty for a copy to global memory.
  PtxOperand barrier = {};
  PtxOperand multicastMask = {};
};

/// Whether `op` of a kernel uses an mbarrier, and whether it has the copy
/// engine write to memory that need be none of the kernel's arguments.
bool usesMbarrier(mlir::Operation *op);
bool startsBulkStore(mlir::Operation *op);

} // namespace cg::interp

#endif // CG_INTERPRETER_NVIDIA_FRONTENDS_H
