// Which ops of the IR in this process have changed since they were last stored.
// A digest is far cheaper than writing the IR.

#ifndef CG_TRACE_CHANGETRACKER_H
#define CG_TRACE_CHANGETRACKER_H

#include "mlir/IR/Operation.h"

namespace cg {

/// Follows *units*: the ops that can be stored by themselves, such as modules
/// and functions.
class ChangeTracker {
public:
  explicit ChangeTracker(mlir::Operation *root) : root(root) {}

  /// The innermost unit that is or holds `op`; null if that is not in the root.
  mlir::Operation *findUnit(mlir::Operation *op) const;

  /// The outermost units that are or are in `unit`, and have changed since the
  /// last call that covered them.
  llvm::SmallVector<mlir::Operation *> update(mlir::Operation *unit);

  /// How many ops all calls have looked at.
  size_t work = 0;

  /// Whether a call of `update` has seen `unit`.
  bool knows(mlir::Operation *unit) const { return records.contains(unit); }

  /// As `Patch` has it. Nothing around `unit` may have changed.
  const std::string &getPath(mlir::Operation *unit) const;

private:
  struct Record {
    /// Of all but the units in it.
    llvm::hash_code digest{0};
    std::string path;
  };
  bool isUnit(mlir::Operation *op) const;
  /// Calls `onUnit` with each unit that is directly in `op`, and its path.
  llvm::hash_code digest(
      mlir::Operation *op, const llvm::Twine &path,
      llvm::function_ref<void(mlir::Operation *, const llvm::Twine &)> onUnit);

  mlir::Operation *root;
  llvm::DenseMap<mlir::Operation *, Record> records;
};

} // namespace cg

#endif // CG_TRACE_CHANGETRACKER_H
