// The handles of a transform schedule, as JSON that holds for any copy of the
// IR. An op is `[name, k, n]`: of the n ops of its name, the one at index k. A
// value has a fourth entry, its index among the results and then the block
// arguments of its op. A parameter is the text of its attribute.

#ifndef CG_TRACE_HANDLES_H
#define CG_TRACE_HANDLES_H

#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "llvm/Support/JSON.h"

namespace cg {

class PayloadIndex {
public:
  explicit PayloadIndex(mlir::Operation *root);

  /// Leaves out what is no longer in the IR.
  llvm::json::Array describe(mlir::Value handle,
                             const mlir::transform::TransformState &state);

  /// Fails with an error at `handle` if the IR does not fit the description.
  mlir::FailureOr<llvm::SmallVector<mlir::transform::MappedValue>>
  resolve(mlir::Value handle, const llvm::json::Value &description);

private:
  mlir::transform::MappedValue resolveOne(mlir::Value handle,
                                          const llvm::json::Value &entry);

  llvm::StringMap<std::vector<mlir::Operation *>> opsByName;
  llvm::DenseMap<mlir::Operation *, int64_t> indices;
};

} // namespace cg

#endif // CG_TRACE_HANDLES_H
