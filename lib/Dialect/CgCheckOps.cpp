#include "CgDialect.h"
#include "CheckBufferization.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace cg;

namespace {
/// What a check writes to: this keeps the op alive and aliases no buffer.
struct VerdictResource : SideEffects::Resource::Base<VerdictResource> {
  StringRef getName() final { return "cg.verdict"; }
};

/// For an op that means the same on buffers, writes to none, and whose results
/// are its operands.
template <typename OpTy>
struct ReadOnlyModel final
    : BufferizableOpInterface::ExternalModel<ReadOnlyModel<OpTy>, OpTy> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return true;
  }

  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const AnalysisState &) const {
    return false;
  }

  AliasingValueList getAliasingValues(Operation *op, OpOperand &,
                                      const AnalysisState &) const {
    if (op->getNumResults() == 0)
      return {};
    return {{op->getResult(0), BufferRelation::Equivalent}};
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    SmallVector<Value> buffers;
    for (Value operand : op->getOperands()) {
      FailureOr<Value> buffer = getBuffer(rewriter, operand, options, state);
      if (failed(buffer))
        return failure();
      buffers.push_back(*buffer);
    }
    ValueRange results = ValueRange(buffers).take_front(op->getNumResults());
    Operation *replacement = clone(rewriter, op, results.getTypes(), buffers);
    replaceOpWithBufferizedValues(rewriter, op, replacement->getResults());
    return success();
  }
};
} // namespace

LogicalResult CheckOp::verify() {
  Type actual = getActual().getType(), expected = getExpected().getType();
  if (getElementTypeOrSelf(actual) != getElementTypeOrSelf(expected) ||
      failed(verifyCompatibleShape(actual, expected)))
    return emitOpError() << "cannot compare " << actual << " with " << expected;
  return success();
}

void CheckOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Write::get(), VerdictResource::get());
  for (OpOperand &operand : (*this)->getOpOperands())
    if (isa<BaseMemRefType>(operand.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
}

void cg::registerCheckBufferization(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, CgDialect *) {
    CheckOp::attachInterface<ReadOnlyModel<CheckOp>>(*context);
    OpaqueOp::attachInterface<ReadOnlyModel<OpaqueOp>>(*context);
  });
}
