// A pass that crashes or hangs does not say at which op. But the op that it
// works on is in a register or on the stack, and the nearer to the top, the
// more likely it is the one.

#ifndef CG_TRACE_STACKPROBE_H
#define CG_TRACE_STACKPROBE_H

#include "mlir/IR/Operation.h"

#include <atomic>
#include <csignal>

namespace cg {

/// Watches the thread that makes it. There is one at most.
class StackProbe {
public:
  /// `found` gets the number of the op in a pre-order walk, or -1. It is
  /// updated now and then, since a run that hangs is killed without warning.
  explicit StackProbe(std::atomic<int64_t> &found);
  StackProbe(const StackProbe &) = delete;
  ~StackProbe();

  /// Looks for the ops that `root` has now.
  void watch(mlir::Operation *root);

  /// Takes the last argument of a signal handler, and is safe in one.
  static void probe(void *interrupted);

private:
  void search(const ucontext_t &interrupted);

  std::atomic<int64_t> &found;
  uintptr_t stackBegin = 0, stackEnd = 0;
  /// The addresses of ops, and of their first results, to their numbers.
  llvm::DenseMap<uintptr_t, int64_t> numbers;
  timer_t timer = {};
};

} // namespace cg

#endif // CG_TRACE_STACKPROBE_H
