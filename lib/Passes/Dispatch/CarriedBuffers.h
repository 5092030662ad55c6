// Keeping each static tensor that a loop or a branch passes on in one buffer,
// whichever path is taken, since the host cannot choose between buffers.

#ifndef CG_PASSES_DISPATCH_CARRIEDBUFFERS_H
#define CG_PASSES_DISPATCH_CARRIEDBUFFERS_H

#include "Passes/Dialects.h"

namespace cg {

class CarriedBuffers {
public:
  /// Takes `host` before its bufferization.
  explicit CarriedBuffers(mlir::func::FuncOp host);

  /// Follows bufferization. Copies only what is not in its buffer already.
  void settle();

private:
  /// What a terminator passes on, and the buffer that it belongs in.
  using Move = std::pair<mlir::OpOperand *, mlir::Value>;

  bool holdsStaticTensor(mlir::OpOperand &passed) const;
  llvm::SmallVector<Move> stayInInits(mlir::ValueRange inits,
                                      mlir::Block &entered, mlir::Block &left);
  void join(mlir::OpResult result, llvm::ArrayRef<mlir::OpOperand *> paths);

  mlir::func::FuncOp host;
  /// The buffers that the program itself passes on, which keep their identity.
  llvm::DenseSet<mlir::Value> ownBuffers;
};

} // namespace cg

#endif // CG_PASSES_DISPATCH_CARRIEDBUFFERS_H
