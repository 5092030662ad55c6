// What an op is. Traits and interfaces answer for a registered op; for an
// opaque one, the conventions of MLIR's generic form do.

#ifndef CG_REDUCE_STRUCTURE_H
#define CG_REDUCE_STRUCTURE_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace cg {

/// The ops within `root` that satisfy `wanted`: parents before their children,
/// and within a block the last first, so that users come before definitions.
std::vector<mlir::Operation *>
collectOps(mlir::Operation *root,
           llvm::function_ref<bool(mlir::Operation *)> wanted = nullptr);

/// Attributes, whether or not they are held as properties.
mlir::NamedAttrList getAttributes(mlir::Operation *op);
/// A null value removes the attribute.
void setAttribute(mlir::Operation *op, llvm::StringRef name,
                  mlir::Attribute value);

/// The name of the attribute that groups the op's operands, or empty.
llvm::StringRef getSegmentsName(mlir::Operation *op);

/// Null if the op is no symbol.
mlir::StringAttr getSymbolName(mlir::Operation *op);

/// Null if the op is no function.
mlir::FunctionType getFunctionType(mlir::Operation *op);

/// Whether the op is a function with a body.
bool isFunctionDefinition(mlir::Operation *op);

bool isTerminator(mlir::Operation *op);

/// The terminator of `block`, or null.
mlir::Operation *getTerminator(mlir::Block &block);

/// The terminators that leave the region, rather than branch within it.
llvm::SmallVector<mlir::Operation *> getExits(mlir::Region &region);

/// If the op is a function of one block, its return.
mlir::Operation *findOnlyExit(mlir::Operation *function);

/// Whether the op is neither a terminator nor a symbol.
bool isPlainOp(mlir::Operation *op);

/// Whether the op has one result, which depends on nothing.
bool isSource(mlir::Operation *op);

/// Whether values from outside the op are known to be unusable within it.
bool isIsolated(mlir::Operation *op);

/// If `user`, which names `function`, calls it: the index of its first operand
/// that is an argument.
std::optional<unsigned> findCallArguments(mlir::Operation *user,
                                          mlir::Operation *function);

} // namespace cg

#endif // CG_REDUCE_STRUCTURE_H
