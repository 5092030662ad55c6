// Naming an op so that it can be told to people, and found in other copies of
// the IR.

#ifndef CG_TRACE_OPSITE_H
#define CG_TRACE_OPSITE_H

#include "mlir/IR/Operation.h"

namespace cg {

/// An op, as far as it is known. Each part may be empty.
struct OpSite {
  /// As in `@main` or `@kernels::@matmul`.
  std::string function = {};
  /// The op's name.
  std::string op = {};
  /// As in `file:line:column`.
  std::string location = {};

  static OpSite of(mlir::Operation *op);

  /// Such as `'arith.addi' at in.mlir:3:5`.
  std::string describeOp() const;
};

/// The first place in a file that `location` names; empty if none.
std::string formatLocation(mlir::Location location);

/// Whether any op in `root` says where it comes from.
bool hasLocations(mlir::Operation *root);

/// The names of the symbols that are or hold `op`, as in `@a::@b`.
std::string getSymbolPath(mlir::Operation *op);

/// Whether `op` is a function, even of a dialect that is not registered.
bool isFunctionLike(mlir::Operation *op);

/// The function that is or holds `op`, or null.
mlir::Operation *getEnclosingFunction(mlir::Operation *op);

/// The functions in or at `root` that have a body.
std::vector<mlir::Operation *> collectFunctions(mlir::Operation *root);

/// The symbol in `root` that has this path, or null.
mlir::Operation *findSymbol(mlir::Operation *root, llvm::StringRef path);

/// The first op that has the name and the location of `place`, as far as it has
/// them. One within its function is preferred. Null if there is none.
mlir::Operation *findOp(mlir::Operation *root, const OpSite &place);

/// A pattern being tried on an op.
struct Rewrite {
  std::string pattern;
  OpSite place;
  /// Unlike one of a conversion, it can be left out.
  bool isGreedy = true;
};

} // namespace cg

#endif // CG_TRACE_OPSITE_H
