// AMD's buffer instructions, and its loads to LDS.

#include "BufferResources.h"
#include "Interpreter/Lowered/Lanes.h"
#include "Interpreter/Lowered/Pointers.h"
#include "Interpreter/Ops/Elementwise.h"
#include "Intrinsics.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"

using namespace mlir;

namespace cg::interp::amd {

constexpr uint64_t unlimitedBytes = uint64_t{1} << 32;

static void decodeMakeResource(Decoder &d, const IntrinsicCall &call) {
  // RDNA's OOB_SELECT, of which one value turns the check off.
  constexpr uint64_t firstCheckBit = 28, unchecked = 2;
  d.emit([operands = d.regs(call.op->getOperands()),
          result = d.reg(call.getResult())](Thread &t) {
    // A stride has 14 bits; the next asks for a cache swizzle of that stride.
    constexpr int64_t cacheSwizzle = 1 << 14;
    Indices fields;
    if (!t.readIndices(operands, fields))
      return false;
    uint64_t base = fields[0], stride = fields[1], bytes = uint32_t(fields[2]),
             flags = fields[3];
    if (stride && !(stride & cacheSwizzle))
      return t.fail(FailureKind::Unsupported, "a resource with a stride");
    if (bytes && (flags >> firstCheckBit) % 4 == unchecked)
      bytes = unlimitedBytes;
    return pointIntoResource(t, {base, bytes}, t.scalar(result));
  });
}

/// Finds the resource and the byte offset of an access, or fails.
using Locator = std::function<bool(Thread &, BufferResource &, uint32_t &)>;

/// The scalar offset is added after the check.
static Locator locatingByPointer(Decoder &d, const IntrinsicCall &call) {
  return [operands =
              d.regs({call["resource"], call["offset"], call["scalarOffset"]})](
             Thread &t, BufferResource &resource, uint32_t &offset) {
    Indices numbers;
    if (!t.readIndices(operands, numbers))
      return false;
    std::optional<BufferResource> found = findResource(t.scalar(operands[0]));
    if (!found)
      return t.fail(FailureKind::Unsupported, "a resource made of its bits");
    resource = {found->base + numbers[2], found->bytes};
    offset = numbers[1];
    return true;
  };
}

static int64_t getElementBytes(const View &view) {
  return (view.element.lanes << view.element.log2Bits) / 8;
}

template <typename Op>
static Locator locatingByIndex(Decoder &d, Op op) {
  Regs index = d.regs(op.getIndices());
  index.push_back(op.getSgprOffset() ? d.reg(op.getSgprOffset())
                                     : d.constant(0));
  return [=, memref = d.view(op.getMemref()), isChecked = op.getBoundsCheck(),
          first = op.getIndexOffset().value_or(0)](
             Thread &t, BufferResource &resource, uint32_t &offset) {
    const View &view = t[memref];
    Indices indices;
    if (!t.readIndices(index, indices) || !takeAddress(t, view, resource.base))
      return false;
    int64_t bytes = getElementBytes(view), element = first, end = 1;
    for (auto [i, size, stride] :
         llvm::zip(indices, view.sizes, view.strides)) {
      element += i * stride;
      end = std::max(end, size * stride);
    }
    resource.base += (view.offset + indices.back()) * bytes;
    resource.bytes = isChecked ? end * bytes : unlimitedBytes;
    offset = element * bytes;
    return true;
  };
}

/// Emits a failure unless the scalars of `value` fill whole bytes.
static std::optional<ScalarType> requireBytes(Decoder &d, Value value) {
  std::optional<ScalarType> type = ScalarType::find(value.getType());
  if (type && type->getLog2StorageBits() >= 3)
    return type;
  d.emitUnsupported("on elements that are not whole bytes");
  return std::nullopt;
}

static void emitTransfer(Decoder &d, const Locator &locate, Value value,
                         bool isStore) {
  if (std::optional<ScalarType> type = requireBytes(d, value))
    d.emit([=, scalars = d.reg(value)](Thread &t) {
      BufferResource resource{};
      uint32_t offset = 0;
      return locate(t, resource, offset) &&
             resource.access(t, offset, *type, t[scalars],
                             isStore ? AccessKind::Write : AccessKind::Read,
                             isStore);
    });
}

/// Combines `value` with memory, or without a `kind` replaces that if it equals
/// `expected`.
static void emitAtomic(Decoder &d, const Locator &locate,
                       std::optional<CombiningKind> kind, Value value,
                       Value expected = {}) {
  Operation *op = d.getCurrentOp();
  std::optional<ScalarType> type = requireBytes(d, value);
  if (!type)
    return;
  Reg operand = d.reg(value), compared = kind ? operand : d.reg(expected);
  Reg previous = op->getNumResults() ? d.reg(op->getResult(0))
                                     : d.temporary(operand.count);
  if (previous.count != operand.count || compared.count != operand.count)
    return d.emitUnsupported("whose result is unlike its operands");
  d.machine.hasAtomics = true;
  d.machine.hasAcquires |= !op->use_empty();
  d.emit([=, read = op->use_empty() ? AccessKind::Atomic
                                    : AccessKind::Acquire](Thread &t) {
    BufferResource resource{};
    uint32_t offset = 0;
    if (!locate(t, resource, offset) ||
        !resource.access(t, offset, *type, t[previous], read, false))
      return false;
    bool isEqual = llvm::equal(t[previous], t[compared],
                               [](Slot a, Slot b) { return a.bits == b.bits; });
    SmallVector<Slot, 2> updated(t[kind || isEqual ? operand : previous]);
    for (auto [before, after] : llvm::zip(t[previous], updated))
      if (kind)
        after = combine(t.machine, *kind, *type, before, after);
    return resource.access(t, offset, *type, updated, AccessKind::Atomic, true);
  });
}

static void decodeLoad(Decoder &d, amdgpu::RawBufferLoadOp op) {
  emitTransfer(d, locatingByIndex(d, op), op, /*isStore=*/false);
}

static void decodeStore(Decoder &d, amdgpu::RawBufferStoreOp op) {
  emitTransfer(d, locatingByIndex(d, op), op.getValue(), /*isStore=*/true);
}

template <typename Op, CombiningKind Kind>
static void decodeAtomic(Decoder &d, Op op) {
  emitAtomic(d, locatingByIndex(d, op), Kind, op.getValue());
}

static void decodeCompareAndSwap(Decoder &d,
                                 amdgpu::RawBufferAtomicCmpswapOp op) {
  emitAtomic(d, locatingByIndex(d, op), std::nullopt, op.getSrc(), op.getCmp());
}

/// An access outside the result's shape is a fault, as for any memref, though
/// the descriptor might catch it.
static void decodeBufferCast(Decoder &d, amdgpu::FatRawBufferCastOp op) {
  if (op.getValidBytes())
    return d.emitUnsupported("with a size of its own");
  d.emit([source = d.view(op.getSource()), result = d.view(op),
          resetsOffset = op.getResetOffset()](Thread &t) {
    View &view = t[result] = t[source];
    if (resetsOffset) {
      view.base = view.getStart();
      view.offset = 0;
    }
  });
}

/// Each lane copies `bytes` from its `source`. They land side by side, from the
/// first lane's `destination` on, each padded to one word or four. The copy
/// ends at once, since the backend inserts the waits.
static void emitLoadToLds(Decoder &d, Reg source, Reg destination,
                          uint64_t bytes, int64_t offset = 0) {
  if (!llvm::is_contained({1U, 2U, 4U, 12U, 16U}, bytes))
    return d.emitUnsupported("of this size");
  uint64_t stride = bytes > 4 ? 16 : 4, padding = bytes < 4 ? 4 - bytes : 0;
  emitForEachLane(d, [=](Lanes lanes, Thread &t) {
    Thread &first = **llvm::find_if(lanes, std::identity());
    Slot to =
        addBytes(first.scalar(destination), offset + ids::lane(t) * stride);
    return moveBytes(t, to, addBytes(t.scalar(source), offset), {bytes}) &&
           setBytes(t, addBytes(to, bytes), {}, {padding});
  });
}

static void decodeLoadToLds(Decoder &d, const IntrinsicCall &call) {
  emitLoadToLds(d, d.reg(call["source"]), d.reg(call["lds"]),
                call.getNumber("size"), int32_t(call.getNumber("offset")));
}

static void decodeBufferLoadToLds(Decoder &d, const IntrinsicCall &call) {
  Reg source = d.temporary();
  d.emit([=, locate = locatingByPointer(d, call)](Thread &t) {
    BufferResource resource{};
    uint32_t offset = 0;
    if (!locate(t, resource, offset) ||
        !pointIntoResource(t, resource, t.scalar(source)))
      return false;
    t.scalar(source).bits += offset;
    return true;
  });
  emitLoadToLds(d, source, d.reg(call["lds"]), call.getNumber("size"),
                int32_t(call.getNumber("bothOffset")));
}

/// The address of `memref[index]`, which may lie outside. The resource of a fat
/// buffer is taken to reach the end of its allocation.
static Reg emitAddress(Decoder &d, Value memref, ValueRange index) {
  Reg pointer = d.temporary();
  d.emit([=, source = d.view(memref), regs = d.regs(index),
          isFat = isa_and_present<amdgpu::AddressSpaceAttr>(
              cast<MemRefType>(memref.getType()).getMemorySpace())](Thread &t) {
    const View &view = t[source];
    Slot &address = t.scalar(pointer) = {};
    Indices indices;
    if (!t.readIndices(regs, indices) || !takeAddress(t, view, address.bits))
      return false;
    uint64_t rest = view.buffer->bits / 8 - getByteOffset(address.bits);
    if (isFat && !pointIntoResource(t, {address.bits, rest}, address))
      return false;
    int64_t element = view.offset;
    for (auto [i, stride] : llvm::zip(indices, view.strides))
      element += i * stride;
    int64_t offset =
        element * (view.element.lanes << view.element.log2Bits) / 8;
    address.bits += isFat ? uint32_t(offset) : offset;
    return true;
  });
  return pointer;
}

static void decodeGatherToLds(Decoder &d, amdgpu::GatherToLDSOp op) {
  std::optional<ScalarType> element = ScalarType::find(op.getTransferType());
  auto vector = dyn_cast<VectorType>(op.getTransferType());
  emitLoadToLds(d, emitAddress(d, op.getSrc(), op.getSrcIndices()),
                emitAddress(d, op.getDst(), op.getDstIndices()),
                (element ? element->getWidth() : 0) *
                    (vector ? vector.getNumElements() : 1) / 8);
}

/// Each lane loads 64 bits. Those of 16 lanes make a matrix of 16 columns, row
/// by row, and each lane gets a column.
static void emitTransposingLoad(Decoder &d, Reg address, Value value) {
  constexpr uint32_t columns = 16;
  std::optional<ScalarType> type = requireBytes(d, value);
  Reg column = d.reg(value), loaded = d.temporary(column.count);
  if (!type)
    return;
  if (column.count * type->getWidth() != 64)
    return d.emitUnsupported("of this size");
  d.emit([=](Thread &t) {
    return loadFrom(t, t.scalar(address), *type, t[loaded]);
  });
  d.emitCollective(
      {Collective::Scope::FullSubgroup, [=](Lanes lanes) {
         for (auto [id, lane] : llvm::enumerate(lanes)) {
           for (auto [row, element] : llvm::enumerate((*lane)[column])) {
             size_t place = row * columns + id % columns;
             size_t holder = id - id % columns + place / column.count;
             element =
                 (*lanes[holder % lanes.size()])[loaded][place % column.count];
           }
         }
         return true;
       }});
}

static void decodeTransposeLoad(Decoder &d, amdgpu::TransposeLoadOp op) {
  emitTransposingLoad(d, emitAddress(d, op.getSrc(), op.getSrcIndices()), op);
}

static void decodeReadTransposed(Decoder &d, const IntrinsicCall &call) {
  Type element = getElementTypeOrSelf(call.getResult());
  if (!element.isIntOrFloat() || element.getIntOrFloatBitWidth() != 16)
    return d.emitUnsupported("on this type");
  emitTransposingLoad(d, d.reg(call["lds"]), call.getResult());
}

void addBufferIntrinsics(Intrinsics &intrinsics) {
  using enum CombiningKind;
  auto transferring = [](bool isStore) {
    return [=](Decoder &d, const IntrinsicCall &call) {
      emitTransfer(d, locatingByPointer(d, call),
                   isStore ? call["value"] : call.getResult(), isStore);
    };
  };
  auto updating = [](std::optional<CombiningKind> kind) {
    return [=](Decoder &d, const IntrinsicCall &call) {
      emitAtomic(d, locatingByPointer(d, call), kind, call["value"],
                 call["expected"]);
    };
  };
  StringRef store = "value resource offset scalarOffset cache";
  StringRef toLds = "source lds #size #offset #aux";
  llvm::append_range(
      intrinsics,
      Intrinsics{
          {"ds.read.tr16.b64", "lds -> column", decodeReadTransposed},
          {"global.load.lds", toLds, decodeLoadToLds},
          {"load.to.lds", toLds, decodeLoadToLds},
          {"make.buffer.rsrc", "base stride bytes flags -> resource",
           decodeMakeResource},
          {"raw.ptr.buffer.atomic.cmpswap",
           "value expected resource offset scalarOffset cache -> previous",
           updating(std::nullopt)},
          {"raw.ptr.buffer.load", "resource offset scalarOffset cache -> value",
           transferring(false)},
          {"raw.ptr.buffer.load.lds",
           "resource lds #size offset scalarOffset #bothOffset cache",
           decodeBufferLoadToLds},
          {"raw.ptr.buffer.store", store, transferring(true)}});
  constexpr std::pair<const char *, CombiningKind> atomics[] = {
      {"add", ADD},    {"fadd", ADD},   {"fmax", MAXNUMF}, {"fmin", MINNUMF},
      {"smax", MAXSI}, {"smin", MINSI}, {"umax", MAXUI},   {"umin", MINUI},
      {"and", AND},    {"or", OR},      {"xor", XOR}};
  // The rocdl ops drop the result.
  for (auto [name, kind] : atomics)
    for (StringRef parameters :
         {store, {"value resource offset scalarOffset cache -> previous"}})
      intrinsics.push_back({std::string("raw.ptr.buffer.atomic.") + name,
                            parameters, updating(kind)});
}

void addBufferOps(OpTable &table) {
  using namespace amdgpu;
  using enum CombiningKind;
  table.add(decodeAtomic<RawBufferAtomicFaddOp, ADD>,
            decodeAtomic<RawBufferAtomicFmaxOp, MAXNUMF>,
            decodeAtomic<RawBufferAtomicSmaxOp, MAXSI>,
            decodeAtomic<RawBufferAtomicUminOp, MINUI>, decodeBufferCast,
            decodeCompareAndSwap, decodeGatherToLds, decodeLoad, decodeStore,
            decodeTransposeLoad);
}

} // namespace cg::interp::amd
