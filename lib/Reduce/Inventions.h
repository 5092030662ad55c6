// An error about a whole function does not say which op is at fault. An
// argument or a result that the reducer has made up may then bring the same
// message by itself, and the op that brought it at first would go.

#ifndef CG_REDUCE_INVENTIONS_H
#define CG_REDUCE_INVENTIONS_H

#include "Oracle.h"

namespace cg {

class InventionGuard {
public:
  InventionGuard(const Oracle &oracle, ContextFactory makeContext);

  /// False if a function of `candidate` takes or gives vectors or tensors, and
  /// none did at first.
  bool admits(const Case &candidate) const;

private:
  Syntax syntax;
  ContextFactory makeContext;
  /// None if the error names an op.
  std::optional<llvm::DenseSet<mlir::TypeID>> kinds;
};

} // namespace cg

#endif // CG_REDUCE_INVENTIONS_H
