#include "Interpreter/Numerics/ShadowArithmetic.h"
#include "Ops.h"
#include "Views.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <cmath>

using namespace mlir;

namespace cg::interp {
namespace {

/// `linalg.pack` or `linalg.unpack`.
struct Relayout {
  Indices getPlainIndex(ArrayRef<int64_t> packedIndex,
                        ArrayRef<int64_t> tileSizes) const;
  bool run(Thread &t) const;

  ViewReg plain, packed;
  ArrayRef<int64_t> tiledDims, outerOrder;
  bool isPack;
  /// Empty if there is none.
  Reg padding;
};

} // namespace

Indices Relayout::getPlainIndex(ArrayRef<int64_t> packedIndex,
                                ArrayRef<int64_t> tileSizes) const {
  size_t rank = packedIndex.size() - tiledDims.size();
  Indices index(rank);
  for (size_t dim = 0; dim < rank; ++dim)
    index[outerOrder.empty() ? dim : outerOrder[dim]] = packedIndex[dim];
  for (auto [tile, dim] : llvm::enumerate(tiledDims))
    index[dim] = index[dim] * tileSizes[tile] + packedIndex[rank + tile];
  return index;
}

bool Relayout::run(Thread &t) const {
  const View &whole = t[plain];
  const View &tiles = t[packed];
  ArrayRef<int64_t> tileSizes =
      ArrayRef(tiles.sizes).take_back(tiledDims.size());
  SmallVector<Slot> element(whole.element.lanes);
  return forEachIndex(tiles.sizes, [&](ArrayRef<int64_t> packedIndex) {
    Indices index = getPlainIndex(packedIndex, tileSizes);
    bool isPadding = !llvm::equal(index, whole.sizes, std::less<>());
    int64_t inTiles = 0;
    int64_t inWhole = 0;
    if (!t.spend(4) || !locate(t, tiles, packedIndex, inTiles))
      return false;
    if (isPadding && !isPack)
      return true;
    if (isPadding && padding.count)
      return store(t, tiles, inTiles, t[padding]);
    if (!locate(t, whole, index, inWhole))
      return false;
    return isPack ? load(t, whole, inWhole, element) &&
                        store(t, tiles, inTiles, element)
                  : load(t, tiles, inTiles, element) &&
                        store(t, whole, inWhole, element);
  });
}

/// The view that an op with one output, its second operand, writes to.
static ViewReg emitSoleOutput(Decoder &d, Operation *op) {
  return emitUpdate(d, op->getOperand(1),
                    op->getNumResults() ? op->getResult(0) : Value());
}

static void decodePack(Decoder &d, linalg::PackOp op) {
  Value padding = op.getPaddingValue();
  Relayout relayout{d.view(op.getSource()), emitSoleOutput(d, op),
                    op.getInnerDimsPos(),   op.getOuterDimsPerm(),
                    /*isPack=*/true,        padding ? d.reg(padding) : Reg()};
  d.emit([=](Thread &t) { return relayout.run(t); });
}

static void decodeUnpack(Decoder &d, linalg::UnPackOp op) {
  Relayout relayout{emitSoleOutput(d, op), d.view(op.getSource()),
                    op.getInnerDimsPos(),  op.getOuterDimsPerm(),
                    /*isPack=*/false,      Reg()};
  d.emit([=](Thread &t) { return relayout.run(t); });
}

/// Has the errors of the op's decomposition, with each step in its type.
static bool softmaxShadowRow(Thread &t, ScalarType type, const View &from,
                             const View &to) {
  ShadowArithmetic floats(t.machine, type);
  std::vector<Estimate> values;
  Taint taint = 0;
  if (!loadAll(t, from, [&](ArrayRef<Slot> chunk) {
        for (const Slot &scalar : chunk) {
          values.push_back(floats.read(scalar));
          taint = std::max(taint, scalar.taint);
        }
      }))
    return false;
  Estimate greatest = Estimate::exactly(-INFINITY), sum;
  for (Estimate value : values)
    greatest = floats.takeExtreme(greatest, value, /*wantsGreater=*/true,
                                  /*keepsNan=*/true);
  for (Estimate &value : values) {
    value =
        floats.apply(FunctionKind::Approximate, floats.add(value, -greatest),
                     [](const double *x) { return std::exp(*x); });
    sum = floats.add(sum, value);
  }
  const Estimate *next = values.data();
  return storeAll(t, to, [&](MutableArrayRef<Slot> chunk) {
    for (Slot &scalar : chunk)
      scalar = floats.write(floats.divide(*next++, sum), taint);
  });
}

static bool softmaxRow(Thread &t, ScalarType type, const View &from,
                       const View &to) {
  std::vector<double> values;
  Taint taint = 0;
  if (!loadAll(t, from, [&](ArrayRef<Slot> chunk) {
        for (Slot scalar : chunk) {
          values.push_back(type.toDouble(scalar.bits));
          taint = std::max(taint, scalar.taint);
        }
      }))
    return false;
  double greatest = values.empty() ? 0 : *llvm::max_element(values);
  double sum = 0;
  for (double &value : values) {
    value = std::exp(value - greatest);
    sum += value;
  }
  const double *next = values.data();
  return storeAll(t, to, [&](MutableArrayRef<Slot> chunk) {
    for (Slot &scalar : chunk)
      scalar = {type.fromDouble(*next++ / sum), taint};
  });
}

static void decodeSoftmax(Decoder &d, linalg::SoftmaxOp op) {
  Type element = op.getInputOperandType().getElementType();
  if (!isa<FloatType>(element) ||
      element != op.getOutputOperandType().getElementType())
    return d.emitUnsupported("on these element types");
  d.emit([input = d.view(op.getInput()), output = emitSoleOutput(d, op),
          type = ScalarType::of(element), dim = op.getDimension()](Thread &t) {
    Indices rows = t[input].sizes;
    Indices row(rows.size(), 1);
    std::swap(rows[dim], row[dim]);
    auto runRow = t.machine.options.shadowing ? softmaxShadowRow : softmaxRow;
    return forEachIndex(rows, [&](ArrayRef<int64_t> index) {
      View from, to;
      return takeSlice(t, t[input], index, row, from) &&
             takeSlice(t, t[output], index, row, to) &&
             runRow(t, type, from, to);
    });
  });
}

void addLinalgUnstructuredOps(OpTable &table) {
  table.add(decodePack, decodeSoftmax, decodeUnpack);
}

} // namespace cg::interp
