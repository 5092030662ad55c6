// The ops that do the same to a tensor as to a memref.

#include "Ops.h"
#include "Views.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace cg::interp {

static void decodeDim(Decoder &d, Operation *op) {
  d.emit([source = d.view(op->getOperand(0)), index = d.reg(op->getOperand(1)),
          result = d.reg(op->getResult(0))](Thread &t) {
    Slot dim = t.scalar(index);
    if (!t.requireDefined(dim, "to choose a dimension"))
      return false;
    if (dim.bits >= t[source].getRank())
      return t.fail(FailureKind::OutOfBounds,
                    "the shape " + formatShape(t[source].sizes) +
                        " has no dimension " + Twine(dim.bits));
    t.scalar(result) = {static_cast<uint64_t>(t[source].sizes[dim.bits])};
    return true;
  });
}

static void decodeRank(Decoder &d, Operation *op) {
  d.emit([source = d.view(op->getOperand(0)), result = d.reg(op->getResult(0))](
             Thread &t) { t.scalar(result) = {t[source].getRank()}; });
}

static void decodeViewCast(Decoder &d, Operation *op) {
  d.emit([from = d.consume(op->getOperand(0)), to = d.view(op->getResult(0)),
          type = cast<ShapedType>(op->getResult(0).getType())](Thread &t) {
    t.pass(from, t[to]);
    return checkType(t, t[to], type);
  });
}

/// Moves the first operand to the result, densely if it is a tensor.
static ViewReg emitReshapeSource(Decoder &d, Operation *op) {
  Value source = op->getOperand(0);
  d.emit([from = d.consume(source), to = d.view(op->getResult(0)),
          isTensor = isa<TensorType>(source.getType())](Thread &t) {
    t.pass(from, t[to]);
    return !isTensor || t[to].isDense() ||
           clone(t, t[to], t[to], Storage::Tensor);
  });
  return d.view(op->getResult(0));
}

static bool failReshape(Thread &t, ArrayRef<int64_t> from,
                        ArrayRef<int64_t> to) {
  return t.fail(FailureKind::InvalidOperation,
                "the shape " + formatShape(from) + " cannot become " +
                    formatShape(to));
}

static void setLayout(View &view, const Indices &sizes,
                      const Indices &strides) {
  view.sizes = sizes;
  view.strides = strides;
  view.limits.clear();
}

static bool collapse(Thread &t, View &view,
                     ArrayRef<ReassociationIndices> groups) {
  Indices sizes, strides;
  for (const ReassociationIndices &group : groups) {
    int64_t size = 1;
    int64_t stride = view.strides[group.back()];
    for (int64_t dim : llvm::reverse(group)) {
      if (size == 1 && view.sizes[dim] != 1)
        stride = view.strides[dim];
      if (view.sizes[dim] != 1 && view.strides[dim] != stride * size &&
          view.getScalarCount())
        return t.fail(FailureKind::InvalidOperation,
                      "the collapsed dimensions are not contiguous");
      size *= view.sizes[dim];
    }
    sizes.push_back(size);
    strides.push_back(stride);
  }
  setLayout(view, sizes, strides);
  return true;
}

template <typename Op>
static void decodeCollapse(Decoder &d, Op op) {
  d.emit([result = emitReshapeSource(d, op),
          groups = op.getReassociationIndices()](Thread &t) {
    return collapse(t, t[result], groups);
  });
}

static bool expand(Thread &t, View &view, ArrayRef<ReassociationIndices> groups,
                   const Indices &sizes) {
  Indices strides(sizes.size(), 1);
  for (auto [source, group] : llvm::enumerate(groups)) {
    int64_t size = 1;
    for (int64_t dim : llvm::reverse(group)) {
      strides[dim] = view.strides[source] * size;
      size = sizes[dim] < 0 ? -1 : getSaturatedProduct({size, sizes[dim]});
      if (size < 0)
        break;
    }
    if (size != view.sizes[source])
      return failReshape(t, view.sizes, sizes);
  }
  setLayout(view, sizes, strides);
  return true;
}

template <typename Op>
static void decodeExpand(Decoder &d, Op op) {
  d.emit([result = emitReshapeSource(d, op),
          groups = op.getReassociationIndices(),
          shape = d.sizes(op.getStaticOutputShape(), op.getOutputShape())](
             Thread &t) {
    Indices sizes;
    return t.readIndices(shape, sizes) && expand(t, t[result], groups, sizes);
  });
}

static void decodeReshape(Decoder &d, Operation *op) {
  d.emit([result = emitReshapeSource(d, op), shape = d.view(op->getOperand(1)),
          type = cast<ShapedType>(op->getResult(0).getType())](Thread &t) {
    SmallVector<Slot> slots;
    if (!loadAll(t, t[shape],
                 [&](auto part) { llvm::append_range(slots, part); }))
      return false;
    Indices sizes;
    for (Slot size : slots) {
      if (!t.requireDefined(size, "as a size"))
        return false;
      sizes.push_back(size.bits);
    }
    View &view = t[result];
    if (getSaturatedProduct(sizes) != getSaturatedProduct(view.sizes) ||
        llvm::any_of(sizes, [](int64_t size) { return size < 0; }))
      return failReshape(t, view.sizes, sizes);
    view.setDenseShape(sizes);
    return checkType(t, view, type);
  });
}

void addViewOps(OpTable &table) {
  table.addAll<tensor::DimOp, memref::DimOp>(decodeDim);
  table.addAll<tensor::RankOp, memref::RankOp>(decodeRank);
  table.addAll<tensor::CastOp, tensor::BitcastOp, memref::CastOp,
               memref::MemorySpaceCastOp>(decodeViewCast);
  table.addAll<tensor::ReshapeOp, memref::ReshapeOp>(decodeReshape);
  table.add(decodeCollapse<tensor::CollapseShapeOp>,
            decodeCollapse<memref::CollapseShapeOp>,
            decodeExpand<tensor::ExpandShapeOp>,
            decodeExpand<memref::ExpandShapeOp>);
}

} // namespace cg::interp
