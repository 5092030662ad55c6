#include "Analysis/Memory.h"
#include "Elementwise.h"
#include "Ops.h"
#include "Views.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace cg::interp {

/// Shared memory and the stack are aligned as stated, and no better.
static void emitStatedAlignment(Decoder &d, Value buffer,
                                std::optional<uint64_t> alignment) {
  if (alignment)
    d.emit([=, view = d.view(buffer)](Thread &t) {
      Storage storage = t[view].buffer->storage;
      if (storage == Storage::Workgroup || storage == Storage::Stack)
        t[view].buffer->alignment = *alignment;
    });
}

/// Allocates the span of a memref with static strides, and views it.
static void emitStridedAllocation(Decoder &d, Value result, Storage storage) {
  auto type = cast<MemRefType>(result.getType());
  auto [strides, offset] = type.getStridesAndOffset();
  if (!type.hasStaticShape() || ShapedType::isDynamic(offset) ||
      llvm::any_of(strides, [](int64_t stride) { return stride < 0; }))
    return d.emitUnsupported("with a dynamic layout");
  int64_t span = offset + 1;
  for (auto [size, stride] : llvm::zip(type.getShape(), strides))
    span += std::max<int64_t>(size - 1, 0) * stride;
  emitAllocation(d, result, {d.constant(span)}, storage);
  d.emit([=, to = d.view(result), shape = type.getShape()](Thread &t) {
    t[to].offset = offset;
    t[to].sizes = Indices(shape);
    t[to].strides = Indices(ArrayRef(strides));
  });
}

template <typename Op>
static void decodeAlloc(Decoder &d, Op op) {
  MemRefType type = op.getType();
  Storage storage =
      std::is_same_v<Op, memref::AllocOp> ? Storage::Heap : Storage::Stack;
  if (isWorkgroupMemory(type))
    storage = Storage::Workgroup;
  if (type.getLayout().isIdentity())
    emitAllocation(d, op, d.sizes(type.getShape(), op.getDynamicSizes()),
                   storage);
  else
    emitStridedAllocation(d, op, storage);
  emitStatedAlignment(d, op, op.getAlignment());
}

static void decodeAllocaScope(Decoder &d, memref::AllocaScopeOp op) {
  d.decodeRegion(op.getBodyRegion(), op.getResults());
  d.emitStackRelease(op);
}

static void decodeDealloc(Decoder &d, memref::DeallocOp op) {
  emitDeallocation(d, op.getMemref());
}

static void decodeRealloc(Decoder &d, memref::ReallocOp op) {
  emitAllocation(
      d, op, d.sizes(op.getType().getShape(), op->getOperands().drop_front()),
      Storage::Heap);
  d.emit([from = d.view(op.getSource()), to = d.view(op)](Thread &t) {
    int64_t kept = std::min(t[from].sizes[0], t[to].sizes[0]);
    View source, target;
    return takeSlice(t, t[from], {0}, kept, source) &&
           takeSlice(t, t[to], {0}, kept, target) && copy(t, source, target) &&
           deallocate(t, t[from]);
  });
}

static std::optional<View> createGlobal(Decoder &d, memref::GlobalOp global) {
  auto contents =
      dyn_cast_if_present<ElementsAttr>(global.getInitialValueAttr());
  std::optional<View> view = createConstant(d, global.getType(), contents,
                                            Storage::Global, global.getLoc());
  if (!view)
    return view;
  Buffer &buffer = *view->buffer;
  buffer.readOnly = global.getConstant();
  if (!contents && buffer.taints.get())
    std::fill_n(buffer.taints.get(), buffer.getGranuleCount(),
                d.machine.addOrigin(
                    {FailureKind::Uninitialized,
                     {global.getLoc(), "this global has no initial value"}}));
  return view;
}

static void decodeGetGlobal(Decoder &d, memref::GetGlobalOp op) {
  auto global = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
      op, op.getNameAttr());
  MemRefType type = op.getType();
  ViewReg result = d.view(op);
  if (!type.getLayout().isIdentity())
    return d.emitUnsupported("with a layout");
  // One of no elements stands for the dynamic shared memory of the launch.
  if (isWorkgroupMemory(type) && type.getNumElements() == 0)
    return d.emit([=, element = ElementLayout::of(type)](Thread &t) {
      int64_t bytes = t.workgroup ? t.workgroup->launch.dynamicSharedBytes : 0;
      if (!getSharedBuffer(t, &t.worker, t[result], ElementLayout(), bytes))
        return false;
      t[result].element = element;
      t[result].setDenseShape(type.getShape());
      return true;
    });
  if (isWorkgroupMemory(type)) {
    d.emit([=, key = global.getOperation(),
            element = ElementLayout::of(type)](Thread &t) {
      return getSharedBuffer(t, key, t[result], element, type.getShape());
    });
    return emitStatedAlignment(d, op, global.getAlignment());
  }
  if (!d.machine.globals.contains(global)) {
    std::optional<View> view = createGlobal(d, global);
    if (!view)
      return;
    d.machine.globals[global] = *view;
  }
  d.emit(
      [=, view = d.machine.globals[global]](Thread &t) { t[result] = view; });
}

static void emitAlignmentCheck(Decoder &d, Value memref, ValueRange indices,
                               std::optional<uint64_t> alignment) {
  if (alignment)
    d.emit([=, view = d.view(memref), index = d.regs(indices)](Thread &t) {
      int64_t position = 0;
      return locate(t, t[view], index, position) &&
             checkAlignment(t, t[view], position, *alignment);
    });
}

static void decodeLoad(Decoder &d, memref::LoadOp op) {
  emitAlignmentCheck(d, op.getMemRef(), op.getIndices(), op.getAlignment());
  emitLoad(d, d.view(op.getMemRef()), d.regs(op.getIndices()), d.reg(op));
}

static void decodeStore(Decoder &d, memref::StoreOp op) {
  emitAlignmentCheck(d, op.getMemRef(), op.getIndices(), op.getAlignment());
  emitStore(d, d.view(op.getMemRef()), d.regs(op.getIndices()),
            d.reg(op.getValue()));
}

static void decodeCopy(Decoder &d, memref::CopyOp op) {
  emitViewCopy(d, d.view(op.getSource()), d.view(op.getTarget()));
}

/// Emits an atomic that loads `previous`, runs `emitUpdated` and stores its
/// result. No other thread runs in between.
static void emitAtomic(Decoder &d, Value memref, ValueRange indices,
                       Value previous, function_ref<Reg()> emitUpdated) {
  d.machine.hasAtomics |= !isWorkgroupMemory(memref.getType());
  d.machine.hasAcquires |= !previous.use_empty();
  AccessKind kind =
      previous.use_empty() ? AccessKind::Atomic : AccessKind::Acquire;
  Reg current = d.reg(previous);
  ViewReg view = d.view(memref);
  Reg where = d.temporary();
  d.emit([=, index = d.regs(indices)](Thread &t) {
    int64_t position = 0;
    if (!locate(t, t[view], index, position))
      return false;
    t.scalar(where).bits = position;
    return load(t, t[view], position, t[current], kind);
  });
  d.emit([=, updated = emitUpdated()](Thread &t) {
    return store(t, t[view], t.scalar(where).bits, t[updated],
                 AccessKind::Atomic);
  });
}

static void decodeAtomicRmw(Decoder &d, memref::AtomicRMWOp op) {
  emitAtomic(d, op.getMemref(), op.getIndices(), op, [&] {
    std::optional<CombiningKind> kind = getCombiningKind(op.getKind());
    if (!kind)
      return d.reg(op.getValue());
    Reg updated = d.temporary(d.reg(op).count);
    emitCombine(d, *kind, ScalarType::of(op.getType()), updated, d.reg(op),
                d.reg(op.getValue()));
    return updated;
  });
}

static void decodeGenericAtomicRmw(Decoder &d, memref::GenericAtomicRMWOp op) {
  emitAtomic(d, op.getMemref(), op.getIndices(), op, [&] {
    Block &body = op.getAtomicBody().front();
    d.alias(op.getCurrentValue(), d.reg(op));
    d.decodeBody(body);
    return d.reg(body.back().getOperand(0));
  });
}

static void decodeSubView(Decoder &d, memref::SubViewOp op) {
  d.emit([slice = ViewSlice(d, op, findDroppedDims(op)),
          source = d.view(op.getSource()), result = d.view(op)](Thread &t) {
    return slice.apply(t, t[source], t[result], /*mayOverrun=*/true);
  });
}

static void decodeReinterpretCast(Decoder &d, memref::ReinterpretCastOp op) {
  d.emit([source = d.view(op.getSource()), result = d.view(op),
          offset = d.index(op.getMixedOffsets().front()),
          sizes = d.indices(op.getMixedSizes()),
          strides = d.indices(op.getMixedStrides())](Thread &t) {
    View &view = t[result] = t[source];
    view.offset = t.scalar(offset).bits;
    view.limits.clear();
    if (!t.requireDefined(t.scalar(offset), "as an address") ||
        !t.readIndices(sizes, view.sizes))
      return false;
    // A negative size admits no index.
    for (int64_t &size : view.sizes)
      size = std::max<int64_t>(size, 0);
    return t.readIndices(strides, view.strides);
  });
}

static void decodeView(Decoder &d, memref::ViewOp op) {
  ElementLayout element = ElementLayout::of(op.getType());
  // Only what a launcher passes is packed; lowering gives an element a byte.
  if (isWorkgroupMemory(op.getType()))
    element.log2Bits = std::max(element.log2Bits, 3U);
  d.emit([source = d.view(op.getSource()), shift = d.reg(op.getByteShift()),
          sizes = d.sizes(op.getType().getShape(), op.getSizes()), element,
          result = d.view(op)](Thread &t) {
    Indices shape;
    if (!t.requireDefined(t.scalar(shift), "as an address") ||
        !t.readIndices(sizes, shape))
      return false;
    int64_t byte = t[source].getStart() + t.scalar(shift).bits;
    if (!checkAlignment(t, t[source], byte, (1 << element.log2Bits) / 8))
      return false;
    View &view = t[result] = t[source];
    view.element = element;
    view.base = byte * 8 >> element.log2Bits;
    view.offset = 0;
    for (int64_t &size : shape)
      size = std::max<int64_t>(size, 0);
    view.setDenseShape(shape);
    return true;
  });
}

static void decodeMemRefTranspose(Decoder &d, memref::TransposeOp op) {
  Indices order;
  for (unsigned dim = 0; dim < op.getPermutation().getNumResults(); ++dim)
    order.push_back(op.getPermutation().getDimPosition(dim));
  d.emit([=, source = d.view(op.getIn()), result = d.view(op)](Thread &t) {
    View &view = t[result] = t[source];
    for (Indices *values : {&view.sizes, &view.strides, &view.limits})
      if (!values->empty())
        applyPermutationToVector(*values, order);
  });
}

static void decodeMetadata(Decoder &d, memref::ExtractStridedMetadataOp op) {
  d.emit([source = d.view(op.getSource()), base = d.view(op.getBaseBuffer()),
          numbers = d.regs(op->getResults().drop_front())](Thread &t) {
    const View &view = t[source];
    const Reg *number = numbers.begin();
    for (ArrayRef<int64_t> values :
         {ArrayRef(view.offset), ArrayRef(view.sizes), ArrayRef(view.strides)})
      for (uint64_t value : values)
        t.scalar(*number++) = {value};
    t[base] = view;
    t[base].offset = 0;
    t[base].setDenseShape({});
  });
}

static void decodePointer(Decoder &d,
                          memref::ExtractAlignedPointerAsIndexOp op) {
  d.emit([source = d.view(op.getSource()), result = d.reg(op)](Thread &t) {
    t.scalar(result) = {};
    return takeAddress(t, t[source], t.scalar(result).bits);
  });
}

static void decodeAssumeAlignment(Decoder &d, memref::AssumeAlignmentOp op) {
  d.emit([source = d.view(op.getMemref()), result = d.view(op),
          bytes = op.getAlignment()](Thread &t) {
    const View &view = t[result] = t[source];
    return view.getScalarCount() == 0 ||
           checkAlignment(t, view, view.getStart(), bytes);
  });
}

static void decodeDistinctObjects(Decoder &d, memref::DistinctObjectsOp op) {
  d.emitMoves(op->getOperands(), op->getResults());
}

void addMemRefOps(OpTable &table) {
  table.add(decodeAlloc<memref::AllocOp>, decodeAlloc<memref::AllocaOp>,
            decodeAllocaScope, decodeAssumeAlignment, decodeAtomicRmw,
            decodeCopy, decodeDealloc, decodeDistinctObjects,
            decodeGenericAtomicRmw, decodeGetGlobal, decodeLoad,
            decodeMemRefTranspose, decodeMetadata, decodePointer, decodeRealloc,
            decodeReinterpretCast, decodeStore, decodeSubView, decodeView);
  table.addAll<memref::PrefetchOp>([](Decoder &, Operation *) {});
}

} // namespace cg::interp
