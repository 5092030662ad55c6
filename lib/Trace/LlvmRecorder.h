// Makes the passes of LLVM's optimizer inner steps. In the IR that each leaves,
// the `gpu.module` has become a `gpu.binary` with the bitcode of that moment.

#ifndef CG_TRACE_LLVMRECORDER_H
#define CG_TRACE_LLVMRECORDER_H

#include "InterfaceHook.h"
#include "StepRecorder.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "Llvm/Optimizer.h"

namespace cg {

class LlvmRecorder {
public:
  explicit LlvmRecorder(StepRecorder &steps);

  /// Follows upstream's serializers for the targets that are known by now.
  void startPass();

  void optimize(llvm::function_ref<void()> transform,
                const OptimizeLlvmAction &action);

private:
  using Object = std::optional<llvm::SmallVector<char, 0>>;

  Object serialize(llvm::function_ref<Object()> original,
                   mlir::Attribute target, mlir::Operation *source,
                   const mlir::gpu::TargetOptions &options);
  bool follows(mlir::Operation *source);
  std::string writeBinary(mlir::Operation *source, mlir::Attribute target,
                          llvm::StringRef bitcode);
  void addOwnWork(mlir::Operation *source, mlir::Attribute target,
                  llvm::StringRef bitcode);

  StepRecorder &steps;
  InterfaceHook<mlir::gpu::TargetAttrInterface::Concept, Object,
                mlir::Attribute, mlir::Operation *,
                const mlir::gpu::TargetOptions &>
      hook;
  /// Whether the running pass has translated any kernels.
  bool hasTranslated = false;
  /// Whether the optimizer runs ahead of upstream's, and whether a pass was to
  /// be left out then.
  bool isRehearsing = false, hasSkipped = false;
};

} // namespace cg

#endif // CG_TRACE_LLVMRECORDER_H
