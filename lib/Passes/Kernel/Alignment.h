// Following the alignment of buffers from where they are made.

#ifndef CG_PASSES_KERNEL_ALIGNMENT_H
#define CG_PASSES_KERNEL_ALIGNMENT_H

#include "Buffers.h"
#include "Divisibility.h"

namespace cg {

/// Gives alignments in bytes, up to that of the widest access.
class AlignmentAnalysis {
public:
  explicit AlignmentAnalysis(mlir::ModuleOp module) : callSites(module) {}

  /// Of element `index` of a flat buffer.
  uint64_t ofElement(mlir::Value buffer, mlir::Value index);

  /// Of the pointer that the offset of `buffer` counts from.
  uint64_t ofBase(mlir::Value buffer);

private:
  uint64_t computeBase(mlir::Value buffer);
  uint64_t ofArgument(mlir::BlockArgument argument);

  CallSites callSites;
  Divisibility divisibility;
  llvm::DenseMap<mlir::Value, uint64_t> bases;
};

} // namespace cg

#endif // CG_PASSES_KERNEL_ALIGNMENT_H
