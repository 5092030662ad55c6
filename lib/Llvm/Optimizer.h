// LLVM's optimizer, run so that a trace can follow its passes.

#ifndef CG_LLVM_OPTIMIZER_H
#define CG_LLVM_OPTIMIZER_H

#include "mlir/IR/Action.h"
#include "mlir/IR/Operation.h"

namespace llvm {
class Module;
class PassInstrumentationCallbacks;
class TargetMachine;
} // namespace llvm

namespace cg {

/// The LLVM IR that a `gpu.module` has become for one of its targets.
struct TranslatedKernels {
  mlir::Operation *source;
  mlir::Attribute target;
  llvm::Module &module;
};

/// Whoever handles this may add to `callbacks` before the optimizer runs.
struct OptimizeLlvmAction : mlir::tracing::ActionImpl<OptimizeLlvmAction> {
  static constexpr llvm::StringLiteral tag = "optimize-llvm";

  OptimizeLlvmAction(llvm::ArrayRef<mlir::IRUnit> units,
                     TranslatedKernels kernels,
                     llvm::PassInstrumentationCallbacks &callbacks)
      : ActionImpl(units), kernels(kernels), callbacks(callbacks) {}

  TranslatedKernels kernels;
  llvm::PassInstrumentationCallbacks &callbacks;
};

/// Runs LLVM's default pipeline of a level from 0 to 3, as that action.
void optimizeLlvm(TranslatedKernels kernels, llvm::TargetMachine &machine,
                  unsigned level, bool runsSlpVectorizer);

} // namespace cg

#endif // CG_LLVM_OPTIMIZER_H
