// Carries the ops of self-checking tests through one-shot bufferization.

#ifndef CG_DIALECT_CHECKBUFFERIZATION_H
#define CG_DIALECT_CHECKBUFFERIZATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace cg {

/// Makes `cg.opaque` and `cg.check` bufferizable.
void registerCheckBufferization(mlir::DialectRegistry &registry);

} // namespace cg

#endif // CG_DIALECT_CHECKBUFFERIZATION_H
