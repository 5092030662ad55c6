#include "HostViews.h"

#include "Analysis/Memory.h"
#include "Dialect/CgDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace cg;

namespace {
struct ViewTranslator {
  const BufferView &source;
  function_ref<Expr(Value)> getScalar;

  std::vector<Expr> get(ArrayRef<OpFoldResult> values) const {
    std::vector<Expr> exprs;
    for (OpFoldResult value : values) {
      std::optional<int64_t> known = getConstantIntValue(value);
      exprs.push_back(known ? *known : getScalar(cast<Value>(value)));
    }
    return exprs;
  }

  /// The source's start, with no dimensions yet.
  BufferView start() const {
    return {source.buffer, source.element, source.offset, {}, {}};
  }

  BufferView operator()(memref::SubViewOp op) const {
    BufferView view = start();
    llvm::SmallBitVector dropped = findDroppedDims(op);
    for (auto [axis, offset, size, step] :
         llvm::enumerate(get(op.getMixedOffsets()), get(op.getMixedSizes()),
                         get(op.getMixedStrides()))) {
      view.offset = view.offset + offset * source.strides[axis];
      if (dropped[axis])
        continue;
      view.sizes.push_back(size);
      view.strides.push_back(step * source.strides[axis]);
    }
    return view;
  }

  BufferView operator()(memref::ReinterpretCastOp op) const {
    return {source.buffer, source.element, get(op.getMixedOffsets()).front(),
            get(op.getMixedSizes()), get(op.getMixedStrides())};
  }

  /// A group moves by the stride of its innermost dimension that is not 1.
  BufferView operator()(memref::CollapseShapeOp op) const {
    BufferView view = start();
    for (const ReassociationIndices &group : op.getReassociationIndices()) {
      Expr size = 1, stride = source.strides[group.front()];
      for (int64_t axis : group) {
        size = size * source.sizes[axis];
        stride = Expr::get(Expr::Kind::Select, {source.sizes[axis] - 1,
                                                source.strides[axis], stride});
      }
      view.sizes.push_back(size);
      view.strides.push_back(stride);
    }
    return view;
  }

  BufferView operator()(memref::ExpandShapeOp op) const {
    BufferView view = start();
    view.sizes = get(op.getMixedOutputShape());
    view.strides.resize(view.sizes.size(), 1);
    for (auto [group, inner] :
         llvm::zip(op.getReassociationIndices(), source.strides)) {
      Expr stride = inner;
      for (int64_t axis : llvm::reverse(group)) {
        view.strides[axis] = stride;
        stride = stride * view.sizes[axis];
      }
    }
    return view;
  }

  BufferView operator()(memref::TransposeOp op) const {
    BufferView view = start();
    AffineMap permutation = op.getPermutation();
    for (unsigned i = 0; i < permutation.getNumResults(); ++i) {
      view.sizes.push_back(source.sizes[permutation.getDimPosition(i)]);
      view.strides.push_back(source.strides[permutation.getDimPosition(i)]);
    }
    return view;
  }
};
} // namespace

std::optional<BufferView>
cg::translateViewOp(Operation *op, const BufferView &source,
                    function_ref<Expr(Value)> getScalar) {
  if (isa<memref::CastOp, memref::MemorySpaceCastOp, memref::AssumeAlignmentOp,
          OpaqueOp>(op))
    return source;
  // Views count scalars, and these ops would count vectors.
  if (isa<VectorType>(getElementTypeOrSelf(op->getOperand(0))))
    return std::nullopt;
  return TypeSwitch<Operation *, std::optional<BufferView>>(op)
      .Case<memref::SubViewOp, memref::ReinterpretCastOp,
            memref::CollapseShapeOp, memref::ExpandShapeOp,
            memref::TransposeOp>(ViewTranslator{source, getScalar})
      .Default(std::nullopt);
}
