#include "Ops.h"
#include "Views.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace cg::interp {

static ViewReg emitNewTensor(Decoder &d, Value result,
                             ValueRange dynamicSizes) {
  ArrayRef<int64_t> shape = cast<ShapedType>(result.getType()).getShape();
  emitAllocation(d, result, d.sizes(shape, dynamicSizes), Storage::Tensor);
  return d.view(result);
}

static void decodeEmpty(Decoder &d, tensor::EmptyOp op) {
  emitNewTensor(d, op, op.getDynamicSizes());
}

static void decodeSplat(Decoder &d, tensor::SplatOp op) {
  emitFill(d, emitNewTensor(d, op, op.getDynamicSizes()), d.reg(op.getInput()));
}

static void decodeTensorFromElements(Decoder &d, tensor::FromElementsOp op) {
  d.emit([result = emitNewTensor(d, op, {}),
          elements = d.regs(op.getElements())](Thread &t) {
    for (auto [i, element] : llvm::enumerate(elements))
      if (!store(t, t[result], i * element.count, t[element]))
        return false;
    return true;
  });
}

static void decodeTensorExtract(Decoder &d, tensor::ExtractOp op) {
  emitLoad(d, d.view(op.getTensor()), d.regs(op.getIndices()), d.reg(op));
}

static void decodeTensorInsert(Decoder &d, tensor::InsertOp op) {
  emitStore(d, emitUpdate(d, op.getDest(), op), d.regs(op.getIndices()),
            d.reg(op.getScalar()));
}

static void decodeExtractSlice(Decoder &d, tensor::ExtractSliceOp op) {
  d.emit([slice = ViewSlice(d, op, op.getDroppedDims()),
          source = d.view(op.getSource()), result = d.view(op)](Thread &t) {
    return slice.apply(t, t[source], t[result]);
  });
}

template <typename Op>
static void emitSliceCopy(Decoder &d, Op op, ViewReg destination) {
  d.emit([=, slice = ViewSlice(d, op, op.getDroppedDims()),
          source = d.view(op.getSource())](Thread &t) {
    View part;
    return slice.apply(t, t[destination], part) && copy(t, t[source], part);
  });
}

static void decodeInsertSlice(Decoder &d, tensor::InsertSliceOp op) {
  emitSliceCopy(d, op, emitUpdate(d, op.getDest(), op));
}

static void decodeParallelInsertSlice(Decoder &d,
                                      tensor::ParallelInsertSliceOp op) {
  emitSliceCopy(d, op, d.view(op.getTiedOpResult()));
}

namespace {
/// A region that computes one element from its index.
class ElementBody {
public:
  ElementBody(Decoder &d, Block &block)
      : arguments(d.regs(block.getArguments())),
        code(d.decodeNested([&] { d.decodeBody(block); })),
        value(d.reg(block.back().getOperand(0))) {}

  bool storeAt(Thread &t, const View &view, ArrayRef<int64_t> index) const {
    for (auto [argument, coordinate] : llvm::zip(arguments, index))
      t.scalar(argument) = {static_cast<uint64_t>(coordinate)};
    int64_t position = 0;
    return t.runNested(code) && locate(t, view, index, position) &&
           store(t, view, position, t[value]);
  }

private:
  Regs arguments;
  Label code;
  Reg value;
};
} // namespace

static void decodeGenerate(Decoder &d, tensor::GenerateOp op) {
  d.emit([result = emitNewTensor(d, op, op.getDynamicExtents()),
          body = ElementBody(d, op.getBody().front())](Thread &t) {
    return forEachIndex(t[result].sizes, [&](ArrayRef<int64_t> index) {
      return body.storeAt(t, t[result], index);
    });
  });
}

static bool isInBox(ArrayRef<int64_t> index, ArrayRef<int64_t> offsets,
                    ArrayRef<int64_t> sizes) {
  for (auto [coordinate, offset, size] : llvm::zip(index, offsets, sizes))
    if (coordinate < offset || coordinate >= offset + size)
      return false;
  return true;
}

static void decodePad(Decoder &d, tensor::PadOp op) {
  d.emit([source = d.view(op.getSource()), result = d.view(op),
          lowRegs = d.indices(op.getMixedLowPad()),
          highRegs = d.indices(op.getMixedHighPad()), type = op.getType(),
          body = ElementBody(d, op.getRegion().front())](Thread &t) {
    const View &from = t[source];
    View &to = t[result];
    Indices low, shape;
    if (!t.readIndices(lowRegs, low) || !t.readIndices(highRegs, shape))
      return false;
    for (size_t dim = 0; dim < shape.size(); ++dim)
      shape[dim] += low[dim] + from.sizes[dim];
    View inner;
    return allocate(t, to, from.element, shape, Storage::Tensor) &&
           checkType(t, to, type) && takeSlice(t, to, low, from.sizes, inner) &&
           copy(t, from, inner) &&
           forEachIndex(shape, [&](ArrayRef<int64_t> index) {
             return isInBox(index, low, from.sizes) ||
                    body.storeAt(t, to, index);
           });
  });
}

static void decodeConcat(Decoder &d, tensor::ConcatOp op) {
  d.emit([inputs = d.places(op.getInputs()), result = d.view(op),
          dim = op.getDim()](Thread &t) {
    const View &first = t[*inputs.front().view];
    Indices shape = first.sizes;
    for (const Place &input : llvm::drop_begin(inputs))
      shape[dim] += t[*input.view].sizes[dim];
    if (!allocate(t, t[result], first.element, shape, Storage::Tensor))
      return false;
    Indices offsets(shape.size());
    for (const Place &input : inputs) {
      shape[dim] = t[*input.view].sizes[dim];
      View part;
      if (!takeSlice(t, t[result], offsets, shape, part) ||
          !copy(t, t[*input.view], part))
        return false;
      offsets[dim] += shape[dim];
    }
    return true;
  });
}

/// Calls `visit` for each tuple in `coordinates`, with its number and the slice
/// of `whole` that it names along `dims`.
static bool
forEachIndexedSlice(Thread &t, const View &whole, const View &coordinates,
                    ArrayRef<int64_t> dims,
                    function_ref<bool(int64_t, const View &)> visit) {
  std::vector<Slot> tuples;
  if (!loadAll(t, coordinates,
               [&](auto chunk) { llvm::append_range(tuples, chunk); }))
    return false;
  Indices offsets(whole.getRank());
  Indices sizes = whole.sizes;
  for (size_t number = 0; number < tuples.size() / dims.size(); ++number) {
    for (auto [i, dim] : llvm::enumerate(dims)) {
      Slot coordinate = tuples[number * dims.size() + i];
      if (!t.requireDefined(coordinate, "as an address"))
        return false;
      offsets[dim] = coordinate.bits;
      sizes[dim] = 1;
    }
    View slice;
    if (!takeSlice(t, whole, offsets, sizes, slice) || !visit(number, slice))
      return false;
  }
  return true;
}

/// Part `number` of a dense tensor that is made of parts shaped like `slice`.
static View getPartLike(const View &parts, int64_t number, const View &slice) {
  View part = parts;
  part.setDenseShape(slice.sizes);
  part.offset += number * getSaturatedProduct(slice.sizes);
  return part;
}

static void decodeTensorGather(Decoder &d, tensor::GatherOp op) {
  if (!op.getType().hasStaticShape())
    return d.emitUnsupported("with a dynamic result");
  d.emit([result = emitNewTensor(d, op, {}), source = d.view(op.getSource()),
          coordinates = d.view(op.getIndices()),
          dims = op.getGatherDims()](Thread &t) {
    return forEachIndexedSlice(
        t, t[source], t[coordinates], dims,
        [&](int64_t number, const View &slice) {
          return copy(t, slice, getPartLike(t[result], number, slice));
        });
  });
}

static void decodeTensorScatter(Decoder &d, tensor::ScatterOp op) {
  d.emit([result = emitUpdate(d, op.getDest(), op),
          source = d.view(op.getSource()),
          coordinates = d.view(op.getIndices()),
          dims = op.getScatterDims()](Thread &t) {
    View parts;
    return clone(t, t[source], parts, Storage::Tensor) &&
           forEachIndexedSlice(
               t, t[result], t[coordinates], dims,
               [&](int64_t number, const View &slice) {
                 return copy(t, getPartLike(parts, number, slice), slice);
               });
  });
}

void addTensorOps(OpTable &table) {
  table.add(decodeConcat, decodeEmpty, decodeExtractSlice, decodeGenerate,
            decodeInsertSlice, decodePad, decodeParallelInsertSlice,
            decodeSplat, decodeTensorExtract, decodeTensorFromElements,
            decodeTensorGather, decodeTensorInsert, decodeTensorScatter);
}

} // namespace cg::interp
