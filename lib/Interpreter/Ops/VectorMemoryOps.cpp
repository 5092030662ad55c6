// The vector ops that access memory. What a mask or an edge leaves out is not
// accessed, so its address is not checked.

#include "Elementwise.h"
#include "Ops.h"
#include "Views.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::vector;

namespace cg::interp {

static bool accessScalars(Thread &t, const View &view, int64_t position,
                          MutableArrayRef<Slot> scalars, bool isStore) {
  return isStore ? store(t, view, position, scalars)
                 : load(t, view, position, scalars);
}

static void decodeVectorLoad(Decoder &d, vector::LoadOp op) {
  emitVectorLoad(d, op.getBase(), d.regs(op.getIndices()), op,
                 op.getAlignment().value_or(0));
}

static void decodeVectorStore(Decoder &d, vector::StoreOp op) {
  emitVectorStore(d, op.getBase(), d.regs(op.getIndices()),
                  op.getValueToStore(), op.getAlignment().value_or(0));
}

namespace {

/// `vector.transfer_read` or `vector.transfer_write`.
class Transfer {
public:
  Transfer(Decoder &d, VectorTransferOpInterface op, ViewReg base,
           Value vector);
  bool run(Thread &t) const;

private:
  /// One dimension of the vector.
  struct Axis {
    /// The dimension of the memory that it runs along; none for a broadcast.
    std::optional<unsigned> dim;
    bool mayOverrun = false;
    int64_t maskStride = 0;
  };

  bool runRow(Thread &t, Indices &index, int64_t maskOffset,
              MutableArrayRef<Slot> row) const;

  ViewReg base;
  Regs start;
  Reg vector, mask;
  bool isStore;
  /// All axes but the last, which is `rowAxis`.
  SmallVector<Axis, 2> axes;
  Indices shape;
  Axis rowAxis;
  int64_t rowLength = 1;
};

/// A load or store of single elements under a mask.
struct MaskedAccess {
  enum class Kind { Consecutive, Compressed, Indexed };

  bool run(Thread &t) const;
  bool locateElement(Thread &t, ArrayRef<int64_t> first, uint32_t element,
                     int64_t taken, int64_t &position) const;

  Kind kind;
  bool isStore;
  ViewReg base;
  Regs start;
  Reg vector, mask;
  int64_t alignment;
  /// For `Indexed`.
  Reg offsets = {};
  std::optional<ScalarType> offsetType = {};
};

} // namespace

Transfer::Transfer(Decoder &d, VectorTransferOpInterface op, ViewReg base,
                   Value vector)
    : base(base), start(d.regs(op.getIndices())), vector(d.reg(vector)),
      mask(op.getMask() ? d.reg(op.getMask()) : getEnclosingMask(d, op)),
      isStore(isa<TransferWriteOp>(op)),
      shape(op.getVectorType().getShape().take_front(op.getTransferRank())) {
  for (auto [i, expr] : llvm::enumerate(op.getPermutationMap().getResults())) {
    auto dim = dyn_cast<AffineDimExpr>(expr);
    axes.push_back({dim ? std::optional(dim.getPosition()) : std::nullopt,
                    dim && !op.isDimInBounds(i)});
  }
  // The mask has the memory's order of dimensions, and no broadcast ones.
  int64_t stride = 1;
  for (unsigned dim = start.size(); dim-- > 0;)
    for (auto [axis, size] : llvm::zip(axes, shape))
      if (axis.dim == dim)
        axis.maskStride = std::exchange(stride, stride * size);
  if (!axes.empty()) {
    rowAxis = axes.pop_back_val();
    rowLength = shape.pop_back_val();
  }
}

bool Transfer::runRow(Thread &t, Indices &index, int64_t maskOffset,
                      MutableArrayRef<Slot> row) const {
  const View &view = t[base];
  int64_t length = rowLength;
  if (rowAxis.mayOverrun)
    length = std::min(length, view.sizes[*rowAxis.dim] - index[*rowAxis.dim]);
  unsigned lanes = view.element.lanes;
  int64_t position = 0;
  if (length > 0 && !mask.count && rowAxis.dim == view.getRank() - 1 &&
      view.strides.back() == 1)
    return locateRow(t, view, index, length, position) &&
           accessScalars(t, view, position, row.take_front(length * lanes),
                         isStore);

  for (int64_t i = 0; i < length; ++i) {
    Slot enabled =
        mask.count ? t[mask][maskOffset + i * rowAxis.maskStride] : Slot{1};
    if (!t.requireDefined(enabled, "to mask an access") ||
        (enabled.bits &&
         !(locate(t, view, index, position) &&
           accessScalars(t, view, position, row.slice(i * lanes, lanes),
                         isStore))))
      return false;
    if (rowAxis.dim)
      ++index[*rowAxis.dim];
  }
  return true;
}

bool Transfer::run(Thread &t) const {
  const View &view = t[base];
  Indices first, index;
  if (!t.readIndices(start, first))
    return false;
  MutableArrayRef<Slot> rest = t[vector];
  size_t rowScalars = rowLength * view.element.lanes;
  Indices row(shape.size());
  do {
    index = first;
    int64_t maskOffset = 0;
    bool isInside = true;
    for (auto [axis, offset] : llvm::zip(axes, row)) {
      if (!axis.dim)
        continue;
      index[*axis.dim] += offset;
      maskOffset += offset * axis.maskStride;
      isInside &= !axis.mayOverrun || index[*axis.dim] < view.sizes[*axis.dim];
    }
    if (isInside && !runRow(t, index, maskOffset, rest.take_front(rowScalars)))
      return false;
    rest = rest.drop_front(rowScalars);
  } while (advance(row, shape));
  return true;
}

/// Whether the vector's elements are those of the memory, not a bit cast.
static bool transfersElements(VectorTransferOpInterface op) {
  Type element = op.getShapedType().getElementType();
  VectorType vector = op.getVectorType();
  if (auto inner = dyn_cast<VectorType>(element))
    return inner.getElementType() == vector.getElementType() &&
           inner.getShape() ==
               vector.getShape().drop_front(op.getTransferRank());
  return element == vector.getElementType();
}

static void decodeTransferRead(Decoder &d, TransferReadOp op) {
  if (!transfersElements(op))
    return d.emitUnsupported("that changes the element type");
  d.emit([transfer = Transfer(d, op, d.view(op.getBase()), op),
          padding = d.reg(op.getPadding()), result = d.reg(op)](Thread &t) {
    if (padding.count == 1)
      llvm::fill(t[result], t.scalar(padding));
    else
      for (uint32_t i = 0; i < result.count; ++i)
        t[result][i] = t[padding][i % padding.count];
    return transfer.run(t);
  });
}

static void decodeTransferWrite(Decoder &d, TransferWriteOp op) {
  if (!transfersElements(op))
    return d.emitUnsupported("that changes the element type");
  d.emit([transfer = Transfer(
              d, op, emitUpdate(d, op.getBase(), op.getResult()),
              op.getValueToStore())](Thread &t) { return transfer.run(t); });
}

bool MaskedAccess::locateElement(Thread &t, ArrayRef<int64_t> first,
                                 uint32_t element, int64_t taken,
                                 int64_t &position) const {
  const View &view = t[base];
  Indices index(first);
  if (kind != Kind::Indexed) {
    int64_t offset = kind == Kind::Compressed ? taken : element;
    if (!index.empty())
      index.back() += offset;
    return locate(t, view, index, position) &&
           (taken || checkAlignment(t, view, position - offset, alignment));
  }
  if (!t.requireDefined(t[offsets][element], "as an address"))
    return false;
  // An offset may run on into other rows.
  if (!index.empty())
    index.back() += offsetType->toSigned(t[offsets][element].bits);
  for (int dim = std::ssize(index) - 1; dim > 0 && view.sizes[dim] > 0; --dim) {
    index[dim - 1] += llvm::divideFloorSigned(index[dim], view.sizes[dim]);
    index[dim] = llvm::mod(index[dim], view.sizes[dim]);
  }
  return locate(t, view, index, position) &&
         checkAlignment(t, view, position, alignment);
}

bool MaskedAccess::run(Thread &t) const {
  Indices first;
  int64_t taken = 0;
  for (uint32_t i = 0; i < mask.count; ++i) {
    if (!t.requireDefined(t[mask][i], "to mask an access"))
      return false;
    if (!t[mask][i].bits)
      continue;
    int64_t position = 0;
    if ((!taken && !t.readIndices(start, first)) ||
        !locateElement(t, first, i, taken, position) ||
        !accessScalars(t, t[base], position, t[vector][i], isStore))
      return false;
    ++taken;
  }
  return true;
}

static void emitMaskedAccess(Decoder &d, Value vector,
                             const MaskedAccess &access) {
  if (access.kind != MaskedAccess::Kind::Indexed &&
      cast<VectorType>(vector.getType()).getRank() > 1)
    return d.emitUnsupported("of a vector with several dimensions");
  d.emit([=](Thread &t) { return access.run(t); });
}

template <typename Op, MaskedAccess::Kind Kind>
static void decodeMaskedLoad(Decoder &d, Op op) {
  d.emitCopy(d.reg(op.getPassThru()), d.reg(op));
  emitMaskedAccess(d, op,
                   {Kind, /*isStore=*/false, d.view(op.getBase()),
                    d.regs(op.getIndices()), d.reg(op), d.reg(op.getMask()),
                    static_cast<int64_t>(op.getAlignment().value_or(0))});
}

template <typename Op, MaskedAccess::Kind Kind>
static void decodeMaskedStore(Decoder &d, Op op) {
  emitMaskedAccess(d, op.getValueToStore(),
                   {Kind, /*isStore=*/true, d.view(op.getBase()),
                    d.regs(op.getIndices()), d.reg(op.getValueToStore()),
                    d.reg(op.getMask()),
                    static_cast<int64_t>(op.getAlignment().value_or(0))});
}

template <typename Op>
static void emitIndexedAccess(Decoder &d, Op op, ViewReg base, Value vector) {
  Reg mask = d.reg(op.getMask());
  if (Reg outer = getEnclosingMask(d, op); outer.count) {
    Reg both = d.temporary(mask.count);
    emitCombine(d, CombiningKind::AND, ScalarType::of(op.getMask().getType()),
                both, mask, outer);
    mask = both;
  }
  emitMaskedAccess(d, vector,
                   {MaskedAccess::Kind::Indexed, std::is_same_v<Op, ScatterOp>,
                    base, d.regs(op.getOffsets()), d.reg(vector), mask,
                    static_cast<int64_t>(op.getAlignment().value_or(0)),
                    d.reg(op.getIndices()),
                    ScalarType::of(op.getIndices().getType())});
}

static void decodeGather(Decoder &d, GatherOp op) {
  d.emitCopy(d.reg(op.getPassThru()), d.reg(op));
  emitIndexedAccess(d, op, d.view(op.getBase()), op);
}

static void decodeScatter(Decoder &d, ScatterOp op) {
  emitIndexedAccess(d, op, emitUpdate(d, op.getBase(), op.getResult()),
                    op.getValueToStore());
}

static void decodeTypeCast(Decoder &d, TypeCastOp op) {
  d.emit([source = d.view(op.getMemref()), result = d.view(op),
          element = ElementLayout::of(op.getType()),
          shape = op.getType().getShape()](Thread &t) {
    View &view = t[result] = t[source];
    view.base = view.getStart();
    view.offset = 0;
    view.element = element;
    view.setDenseShape(shape);
  });
}

void addVectorMemoryOps(OpTable &table) {
  using enum MaskedAccess::Kind;
  table.add(decodeGather);
  table.add(decodeMaskedLoad<MaskedLoadOp, Consecutive>);
  table.add(decodeMaskedLoad<ExpandLoadOp, Compressed>);
  table.add(decodeMaskedStore<MaskedStoreOp, Consecutive>);
  table.add(decodeMaskedStore<CompressStoreOp, Compressed>);
  table.add(decodeScatter, decodeTransferRead, decodeTransferWrite,
            decodeTypeCast, decodeVectorLoad, decodeVectorStore);
}

} // namespace cg::interp
