#include "Views.h"

#include "Interpreter/Core/RawAccess.h"
#include "Interpreter/Numerics/ShadowArithmetic.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace mlir;

namespace cg::interp {

/// How many of `size` indices, from `offset` on in steps of `stride`, come
/// before the first that lies outside [0, bound).
static int64_t countInside(int64_t offset, int64_t size, int64_t stride,
                           int64_t bound) {
  if (offset < 0 || offset >= bound)
    return 0;
  if (stride == 0)
    return size;
  int64_t room = stride > 0 ? bound - 1 - offset : -offset;
  return std::min(size, (stride == 1 ? room : room / stride) + 1);
}

static bool sliceView(Thread &thread, const View &source,
                      ArrayRef<int64_t> offsets, ArrayRef<int64_t> sizes,
                      ArrayRef<int64_t> strides,
                      const llvm::SmallBitVector &dropped, bool mayOverrun,
                      View &result) {
  result.buffer = source.buffer;
  result.element = source.element;
  result.base = source.base;
  result.offset = source.offset;
  result.sizes.clear();
  result.strides.clear();
  result.limits.clear();
  bool isValid = true;
  bool droppedOutside = false;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    int64_t inside = countInside(offsets[dim], sizes[dim], strides[dim],
                                 source.getBounds()[dim]);
    isValid &= sizes[dim] >= 0;
    result.offset += offsets[dim] * source.strides[dim];
    if (dropped[dim]) {
      droppedOutside |= inside == 0;
      continue;
    }
    result.sizes.push_back(sizes[dim]);
    result.strides.push_back(strides[dim] * source.strides[dim]);
    result.limits.push_back(inside);
  }
  if (droppedOutside)
    llvm::fill(result.limits, 0);
  if (result.limits == result.sizes || llvm::is_contained(sizes, 0))
    result.limits.clear();
  // A view of rank 0 has no limits to remember an overrun by.
  bool overruns = !result.limits.empty() || (droppedOutside && !mayOverrun &&
                                             !llvm::is_contained(sizes, 0));
  if (isValid && (mayOverrun || !overruns))
    return true;
  return thread.fail(FailureKind::OutOfBounds,
                     "the slice at " + formatIndex(offsets) + " with sizes " +
                         formatIndex(sizes) + " and strides " +
                         formatIndex(strides) + " is not within the shape " +
                         formatShape(source.sizes));
}

bool takeSlice(Thread &thread, const View &source, ArrayRef<int64_t> offsets,
               ArrayRef<int64_t> sizes, View &result) {
  return sliceView(thread, source, offsets, sizes, Indices(sizes.size(), 1),
                   llvm::SmallBitVector(sizes.size()), /*mayOverrun=*/false,
                   result);
}

ViewSlice::ViewSlice(Decoder &d, OffsetSizeAndStrideOpInterface op,
                     llvm::SmallBitVector dropped)
    : offsets(d.indices(op.getMixedOffsets())),
      sizes(d.indices(op.getMixedSizes())),
      strides(d.indices(op.getMixedStrides())), dropped(std::move(dropped)) {}

bool ViewSlice::apply(Thread &thread, const View &source, View &result,
                      bool mayOverrun) const {
  Indices offsetValues, sizeValues, strideValues;
  return thread.readIndices(offsets, offsetValues) &&
         thread.readIndices(sizes, sizeValues) &&
         thread.readIndices(strides, strideValues) &&
         sliceView(thread, source, offsetValues, sizeValues, strideValues,
                   dropped, mayOverrun, result);
}

static bool agrees(int64_t declared, int64_t actual) {
  return ShapedType::isDynamic(declared) || declared == actual;
}

static bool hasLayout(const View &view, MemRefType type) {
  auto [strides, offset] = type.getStridesAndOffset();
  if (view.getScalarCount() == 0)
    return true;
  if (type.getLayout().isIdentity() && !view.isDense())
    return false;
  for (auto [size, declared, actual] :
       llvm::zip(view.sizes, strides, view.strides))
    if (size != 1 && !agrees(declared, actual))
      return false;
  return agrees(offset, view.offset);
}

bool checkType(Thread &thread, const View &view, ShapedType type) {
  if (!type.hasRank())
    return true;
  if (!llvm::equal(type.getShape(), view.sizes, agrees))
    return thread.fail(FailureKind::InvalidOperation,
                       llvm::formatv("a value of shape {0} is no '{1}'",
                                     formatShape(view.sizes), type));
  if (auto memref = dyn_cast<MemRefType>(type);
      memref && !hasLayout(view, memref))
    return thread.fail(
        FailureKind::InvalidOperation,
        llvm::formatv("a view with strides {0} and offset {1} is no '{2}'",
                      formatIndex(view.strides), view.offset, type));
  return true;
}

void emitAllocation(Decoder &d, Value result, const Regs &sizes,
                    Storage storage) {
  d.emit([=, to = d.view(result),
          element = ElementLayout::of(result.getType())](Thread &t) {
    Indices shape;
    if (!t.readIndices(sizes, shape))
      return false;
    if (storage == Storage::Workgroup && t.workgroup)
      return getSharedBuffer(t, t.pc, t[to], element, shape);
    return allocate(t, t[to], element, shape, storage);
  });
}

void emitDeallocation(Decoder &d, Value memref) {
  d.emit([view = d.view(memref)](Thread &t) { return deallocate(t, t[view]); });
}

void emitViewCopy(Decoder &d, ViewReg from, ViewReg to) {
  d.emit([=](Thread &t) { return copy(t, t[from], t[to]); });
}

void emitFill(Decoder &d, ViewReg target, Reg element) {
  d.emit([=](Thread &t) { return fill(t, t[target], t[element]); });
}

void emitLoad(Decoder &d, ViewReg source, const Regs &index, Reg result) {
  if (result.count == 1)
    return d.emit([=](Thread &t) {
      return loadAt(t, t[source], index, t.scalar(result));
    });
  d.emit([=](Thread &t) {
    int64_t position = 0;
    return locate(t, t[source], index, position) &&
           load(t, t[source], position, t[result]);
  });
}

void emitStore(Decoder &d, ViewReg target, const Regs &index, Reg value) {
  if (value.count == 1)
    return d.emit([=](Thread &t) {
      return storeAt(t, t[target], index, t.scalar(value));
    });
  d.emit([=](Thread &t) {
    int64_t position = 0;
    return locate(t, t[target], index, position) &&
           store(t, t[target], position, t[value]);
  });
}

/// Loads or stores `vector` row by row.
static void emitVectorAccess(Decoder &d, Value memref, const Regs &start,
                             Value vector, int64_t alignment, bool isStore) {
  auto type = cast<VectorType>(vector.getType());
  bool isElement = isa<VectorType>(getElementTypeOrSelf(memref));
  ArrayRef<int64_t> shape = isElement ? ArrayRef<int64_t>() : type.getShape();
  if (shape.size() > std::max<size_t>(start.size(), 1))
    return d.emitUnsupported(
        "of a vector with more dimensions than its memref");
  int64_t rowElements = shape.empty() ? 1 : shape.consume_back();
  uint32_t rowScalars = isElement ? type.getNumElements() : rowElements;

  d.emit([=, base = d.view(memref), reg = d.reg(vector)](Thread &t) {
    const View &view = t[base];
    Indices index;
    Indices row(shape.size());
    uint32_t done = 0;
    do {
      if (!t.readIndices(start, index))
        return false;
      for (auto [dim, offset] : llvm::enumerate(row))
        index[index.size() - 1 - row.size() + dim] += offset;
      int64_t position = 0;
      MutableArrayRef<Slot> scalars = t[reg.slice(done, rowScalars)];
      if (!locateRow(t, view, index, rowElements, position) ||
          (!done && !checkAlignment(t, view, position, alignment)) ||
          !(isStore ? store(t, view, position, scalars)
                    : load(t, view, position, scalars)))
        return false;
      done += rowScalars;
    } while (advance(row, shape));
    return true;
  });
}

void emitVectorLoad(Decoder &d, Value memref, const Regs &index, Value vector,
                    int64_t alignment) {
  emitVectorAccess(d, memref, index, vector, alignment, /*isStore=*/false);
}

void emitVectorStore(Decoder &d, Value memref, const Regs &index, Value vector,
                     int64_t alignment) {
  emitVectorAccess(d, memref, index, vector, alignment, /*isStore=*/true);
}

ViewReg emitUpdate(Decoder &d, Value destination, Value result) {
  if (!isa<TensorType>(destination.getType()))
    return d.view(destination);
  d.emit([from = d.consume(destination), to = d.view(result)](Thread &t) {
    return prepareUpdate(t, from, t[to]);
  });
  return d.view(result);
}

static bool readResource(DenseResourceElementsAttr attr,
                         function_ref<void(uint64_t)> visit) {
  auto type = ScalarType::of(attr.getType());
  int64_t bytes = std::max(1, (1 << type.getLog2StorageBits()) / 8);
  ArrayRef<char> data = attr.getData();
  if (std::ssize(data) != attr.getNumElements() * bytes)
    return false;
  for (; !data.empty(); data = data.drop_front(bytes)) {
    uint64_t bits = 0;
    std::memcpy(&bits, data.data(), bytes);
    visit(type.wrap(bits));
  }
  return true;
}

bool readElements(ElementsAttr attr, function_ref<void(uint64_t)> visit) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attr))
    return readResource(resource, visit);
  int64_t count = attr.isSplat() ? 1 : attr.getNumElements();
  if (isa<FloatType>(attr.getElementType())) {
    auto values = attr.try_value_begin<APFloat>();
    for (int64_t i = 0; values && i < count; ++i, ++*values)
      visit((**values).bitcastToAPInt().getZExtValue());
    return values.has_value();
  }
  auto values = attr.try_value_begin<APInt>();
  for (int64_t i = 0; values && i < count; ++i, ++*values)
    visit((**values).getZExtValue());
  return values.has_value();
}

std::optional<View> createConstant(Decoder &d, ShapedType type,
                                   ElementsAttr attr, Storage storage,
                                   Location origin) {
  std::optional<View> view = View::create(
      d.machine.memory, ElementLayout::of(type), type.getShape(), storage,
      origin,
      d.machine.options.checks ? std::optional<Taint>(0) : std::nullopt);
  const Shadowing *rules = d.machine.options.shadowing;
  bool hasShadows =
      rules && (storage == Storage::Global || !rules->inexactConstants.empty());
  if (!view || (hasShadows && !view->buffer->addShadows())) {
    d.emit([=](Thread &t) {
      return t.failOutOfMemory(llvm::formatv("a '{0}'", type));
    });
    return std::nullopt;
  }
  int64_t count = view->getScalarCount();
  if (!attr || count == 0)
    return view;
  int64_t position = 0;
  Slot scalar;
  auto write = [&] {
    if (hasShadows)
      storeShadows(*view, position, scalar);
    writeScalars(*view, position++, scalar);
  };
  if (!readElements(attr, [&, element = ScalarType::of(type)](uint64_t bits) {
        scalar = makeConstant(d.machine, element, bits);
        write();
      })) {
    d.emitUnsupported("whose data is absent");
    return std::nullopt;
  }
  while (scalar.bits && position < count)
    write();
  return view;
}

static bool isInSpace(Type memref, gpu::AddressSpace space, int64_t number,
                      spirv::StorageClass storageClass) {
  Attribute attr = cast<BaseMemRefType>(memref).getMemorySpace();
  if (auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(attr))
    return named.getValue() == space;
  if (auto named = dyn_cast_if_present<spirv::StorageClassAttr>(attr))
    return named.getValue() == storageClass;
  auto numbered = dyn_cast_if_present<IntegerAttr>(attr);
  return numbered && numbered.getValue() == number;
}

bool isWorkgroupMemory(Type memref) {
  return isInSpace(memref, gpu::AddressSpace::Workgroup, 3,
                   spirv::StorageClass::Workgroup);
}

bool isPrivateMemory(Type memref) {
  return isInSpace(memref, gpu::AddressSpace::Private, 5,
                   spirv::StorageClass::Function);
}

} // namespace cg::interp
