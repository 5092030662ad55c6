// Seeing values while a program runs.

#ifndef CG_INTERPRETER_CORE_OBSERVER_H
#define CG_INTERPRETER_CORE_OBSERVER_H

#include "cg/Runtime/HostTensor.h"
#include "mlir/IR/Operation.h"

namespace cg::interp {

/// Within kernels it is called on several threads, unless there is one job.
class Observer {
public:
  virtual ~Observer() = default;

  /// Whether it chooses any op within a kernel.
  virtual bool looksIntoKernels() const { return true; }

  /// The results and operands of `op` to be shown each time it has run. An
  /// operand that is a tensor may have been consumed by then.
  virtual llvm::SmallVector<mlir::Value> choose(mlir::Operation *op) = 0;

  /// Whether to show them this time.
  virtual bool wants(mlir::Operation *op) = 0;

  /// Elements that are undefined, or outside the sample, are `unknown`.
  virtual void see(mlir::Operation *op, std::vector<HostTensor> values) = 0;

  /// The program starts, which it may do more than once in one run.
  virtual void start() = 0;
};

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_OBSERVER_H
