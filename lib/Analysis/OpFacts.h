// What an op is, from its dialect's table or else from its interfaces. Tables
// go by name, since another compiler's ops are not registered here.

#ifndef CG_ANALYSIS_OPFACTS_H
#define CG_ANALYSIS_OPFACTS_H

#include "Limits.h"

namespace cg::analysis {

// clang-format off
enum class OpRole : uint8_t {
  Unknown,
  /// Known, and nothing that is counted: a view, a constant, a whole matmul.
  Plain,
  /// Its types tell whether `Arithmetic` is on floats or on indices.
  Arithmetic, Address, Matrix, Barrier, Branch, Loop,
  /// The operands tell the memory space, and the value the width.
  Load, Store, Gather, Scatter,
  /// Of no stated width. A copy into shared memory is a global load.
  GlobalLoad, GlobalStore, SharedLoad, SharedStore,
  /// Its result is a new memref.
  Allocates,
  /// A `Reference` takes the address of a symbol.
  Function, Call, Reference, Terminator,
  /// Found only in code that launches kernels.
  Host
};
// clang-format on

/// A row of a table. Both lists are separated by spaces. An op's name may be a
/// glob; a lone `*` is any other op that the dialect has in this MLIR.
struct OpFacts {
  llvm::StringLiteral dialects;
  OpRole role;
  llvm::StringLiteral ops;
};

/// What a folder above this one knows about a compiler's IR.
struct CompilerFacts {
  llvm::ArrayRef<OpFacts> ops;
  /// Adds what only its own types and attributes tell. Gets every profile.
  void (*amendProfile)(Profile &) = nullptr;
  /// The limits that the attributes of a kernel, or of an op around it, state.
  std::optional<TargetLimits> (*findLimits)(mlir::Operation *) = nullptr;
};

/// Call this at start-up, before there are threads.
void addCompilerFacts(const CompilerFacts &facts);
llvm::ArrayRef<CompilerFacts> getCompilerFacts();

/// From the tables alone. `exists` is false if this MLIR has no such op.
OpRole getRole(llvm::StringRef opName, bool exists = true);
OpRole getRole(mlir::Operation *op);

} // namespace cg::analysis

#endif // CG_ANALYSIS_OPFACTS_H
