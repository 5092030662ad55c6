// Addresses, allocations and accesses of the llvm dialect.

#include "Interpreter/Core/Aggregates.h"
#include "Interpreter/Ops/Elementwise.h"
#include "Interpreter/Ops/Ops.h"
#include "Interpreter/Ops/Views.h"
#include "Pointers.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace cg::interp {

/// The same on NVIDIA's and AMD's GPUs.
enum AddressSpace { Generic = 0, Global = 1, Shared = 3, Constant = 4 };

/// Emits a failure if there is none.
static std::optional<MemoryLayout> requireLayout(Decoder &d, Type type) {
  std::optional<MemoryLayout> layout = MemoryLayout::of(type);
  if (!layout)
    d.emitUnsupported(llvm::formatv("on memory of the type '{0}'", type));
  return layout;
}

namespace {
/// What one index of a `getelementptr` adds to the address.
struct AddressTerm {
  Reg index;
  ScalarType type;
  uint64_t stride;
};
} // namespace

static void emitAddressSum(Decoder &d, LLVM::GEPOp op,
                           const SmallVector<AddressTerm, 2> &terms) {
  using enum LLVM::GEPNoWrapFlags;
  d.emit([=, base = d.reg(op.getBase()), result = d.reg(op),
          isInBounds = bitEnumContainsAll(op.getNoWrapFlags(), inbounds),
          isUnsigned =
              bitEnumContainsAll(op.getNoWrapFlags(), nuw)](Thread &t) {
    for (uint32_t i = 0; i < result.count; ++i) {
      auto get = [&](Reg reg) -> const Slot & {
        return t[reg][reg.count == 1 ? 0 : i];
      };
      Slot sum{get(base).bits, get(base).taint};
      bool wraps = false;
      for (const AddressTerm &term : terms) {
        uint64_t index = term.type.toSigned(get(term.index).bits), bytes = 0;
        wraps |= __builtin_mul_overflow(index, term.stride, &bytes);
        wraps |= __builtin_add_overflow(sum.bits, bytes, &sum.bits);
        sum.taint = std::max(sum.taint, get(term.index).taint);
      }
      // Nearer to its buffer, an access through it is reported.
      bool strays = getWindow(sum.bits) != getWindow(get(base).bits);
      if (!sum.taint && ((isUnsigned && wraps) || (isInBounds && strays)))
        sum.taint = t.getPoisonTaint(
            "the flags of this op rule out so large or negative an offset");
      t[result][i] = sum;
    }
  });
}

static void decodeGetElementPtr(Decoder &d, LLVM::GEPOp op) {
  auto word = ScalarType::of(op.getType());
  SmallVector<AddressTerm, 2> terms;
  Type type = LLVM::LLVMArrayType::get(op.getElemType(), 1);
  for (auto index : op.getIndices()) {
    auto value = dyn_cast<Value>(index);
    int64_t number = value ? 0 : cast<IntegerAttr>(index).getInt();
    if (!isAggregate(type))
      return d.emitUnsupported("into a vector");
    auto record = dyn_cast<LLVM::LLVMStructType>(type);
    type = record ? record.getBody()[number]
                  : cast<LLVM::LLVMArrayType>(type).getElementType();
    std::optional<MemoryLayout> layout =
        requireLayout(d, record ? record : type);
    if (!layout)
      return;
    if (record)
      terms.push_back({d.constant(layout->offsets[number]), word, 1});
    else
      terms.push_back({value ? d.reg(value) : d.constant(number),
                       value ? ScalarType::of(value.getType()) : word,
                       static_cast<uint64_t>(layout->bytes)});
  }
  emitAddressSum(d, op, terms);
}

/// The scalars of which a buffer for `type` is made: its own, or else bytes.
static MemRefType getStorageType(Type type, const MemoryLayout &layout) {
  MemRefType flat = getFlatMemRef(type);
  return flat ? flat
              : MemRefType::get({layout.bytes},
                                IntegerType::get(type.getContext(), 8));
}

static void decodeLlvmAlloca(Decoder &d, LLVM::AllocaOp op) {
  std::optional<MemoryLayout> layout = requireLayout(d, op.getElemType());
  if (!layout)
    return;
  MemRefType storage = getStorageType(op.getElemType(), *layout);
  // The view is there for `emitStackRelease`.
  d.emit([count = d.reg(op.getArraySize()), each = storage.getNumElements(),
          element = ElementLayout::of(storage), view = d.view(op),
          alignment = op.getAlignment().value_or(0),
          result = d.reg(op)](Thread &t) {
    Indices shape;
    if (!t.readIndices(count, shape) ||
        !allocate(t, t[view], element, {shape[0], each}, Storage::Stack))
      return false;
    t[view].buffer->alignment = alignment;
    t.scalar(result) = {};
    return takeAddress(t, t[view], t.scalar(result).bits);
  });
}

/// The value with which `global` starts, which is `LLVM::UndefAttr` if it has
/// none, and null if it is computed.
static Attribute getInitialValue(LLVM::GlobalOp global) {
  Attribute value = global.getValueOrNull();
  Block *initializer = global.getInitializerBlock();
  if (initializer)
    matchPattern(initializer->getTerminator()->getOperand(0),
                 m_Constant(&value));
  if (isa_and_present<LLVM::PoisonAttr>(value) || (!value && !initializer))
    return LLVM::UndefAttr::get(global.getContext());
  if (auto text = dyn_cast_if_present<StringAttr>(value))
    return DenseElementsAttr::getFromRawBuffer(
        RankedTensorType::get({std::ssize(text.getValue())},
                              IntegerType::get(global.getContext(), 8)),
        {text.data(), text.size()});
  if (isa_and_present<IntegerAttr, FloatAttr>(value))
    return DenseElementsAttr::get(
        RankedTensorType::get({}, cast<TypedAttr>(value).getType()), value);
  return value;
}

/// On failure, emits that.
static std::optional<View> createLlvmGlobal(Decoder &d, LLVM::GlobalOp global,
                                            MemRefType storage) {
  Attribute value = getInitialValue(global);
  auto contents = dyn_cast_if_present<ElementsAttr>(value);
  std::optional<ScalarType> given =
      contents ? ScalarType::find(contents.getElementType()) : std::nullopt;
  if (!isa_and_present<LLVM::UndefAttr, LLVM::ZeroAttr>(value) &&
      !(given && given->getWidth() == ScalarType::of(storage).getWidth() &&
        contents.getNumElements() == storage.getNumElements())) {
    d.emitUnsupported("of a global with this kind of value");
    return std::nullopt;
  }
  std::optional<View> view =
      createConstant(d, storage, contents, Storage::Global, global.getLoc());
  if (!view)
    return view;
  Buffer &buffer = *view->buffer;
  buffer.readOnly = global.getConstant();
  if (isa<LLVM::UndefAttr>(value) && buffer.taints.get())
    std::fill_n(buffer.taints.get(), buffer.getGranuleCount(),
                d.machine.addOrigin(
                    {FailureKind::Uninitialized,
                     {global.getLoc(), "this global has no initial value"}}));
  return view;
}

/// An array of no elements stands for the dynamic shared memory of the launch.
static void emitSharedAddress(Decoder &d, LLVM::GlobalOp global,
                              MemRefType storage, Reg result) {
  d.emit([=, key = global.getOperation(), count = storage.getNumElements(),
          element = ElementLayout::of(storage),
          alignment = global.getAlignment().value_or(0)](Thread &t) {
    if (!t.workgroup)
      return t.fail(FailureKind::Unsupported, "shared memory outside a kernel");
    View view;
    if (!(count ? getSharedBuffer(t, key, view, element, count)
                : getSharedBuffer(t, &t.worker, view, ElementLayout(),
                                  t.workgroup->launch.dynamicSharedBytes)))
      return false;
    if (count)
      view.buffer->alignment = alignment;
    t.scalar(result) = {};
    return takeAddress(t, view, t.scalar(result).bits);
  });
}

static void decodeAddressOf(Decoder &d, LLVM::AddressOfOp op) {
  auto global = SymbolTable::lookupNearestSymbolFrom<LLVM::GlobalOp>(
      op, op.getGlobalNameAttr());
  if (!global || !llvm::is_contained({Generic, Global, Shared, Constant},
                                     int64_t{global.getAddrSpace()}))
    return d.emitUnsupported("of a function, or in this address space");
  std::optional<MemoryLayout> layout = requireLayout(d, global.getType());
  if (!layout)
    return;
  MemRefType storage = getStorageType(global.getType(), *layout);
  if (global.getAddrSpace() == Shared)
    return emitSharedAddress(d, global, storage, d.reg(op));
  if (!d.machine.globals.contains(global)) {
    std::optional<View> view = createLlvmGlobal(d, global, storage);
    if (!view)
      return;
    d.machine.globals[global] = *view;
  }
  d.emit([view = d.machine.globals[global], result = d.reg(op)](Thread &t) {
    t.scalar(result) = {};
    return takeAddress(t, view, t.scalar(result).bits);
  });
}

/// The elements of a vector of `i1` are bits in memory.
static bool accessBits(Thread &t, const Slot &pointer,
                       MutableArrayRef<Slot> bits, bool isStore) {
  ScalarType bit = getIntegerType(t, 1), byte = getIntegerType(t, 8);
  SmallVector<Slot> bytes(llvm::divideCeil(bits.size(), 8));
  if (isStore) {
    SmallVector<Slot> padded(bits);
    padded.resize(bytes.size() * 8);
    regroupBits(bit, padded, byte, bytes);
    return storeTo(t, pointer, byte, bytes);
  }
  if (!loadFrom(t, pointer, byte, bytes))
    return false;
  regroupBits(byte, bytes, bit, bits);
  return true;
}

/// Emits an access to each scalar and vector in `value`, which is of `type` and
/// lies `offset` bytes after `pointer`.
static void emitMemberAccesses(Decoder &d, Reg pointer, int64_t offset,
                               Type type, Reg value, bool isStore,
                               AccessKind kind) {
  uint32_t used = 0;
  auto emitMember = [&](Type member, int64_t start) {
    Reg part = value.slice(used, *countSlots(member));
    emitMemberAccesses(d, pointer, offset + start, member, part, isStore, kind);
    used += part.count;
  };
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type)) {
    int64_t stride = MemoryLayout::of(array.getElementType())->bytes;
    for (int64_t i = 0; used < value.count; ++i)
      emitMember(array.getElementType(), i * stride);
    return;
  }
  if (auto record = dyn_cast<LLVM::LLVMStructType>(type)) {
    MemoryLayout layout = *MemoryLayout::of(record);
    for (auto [member, start] : llvm::zip(record.getBody(), layout.offsets))
      emitMember(member, start);
    return;
  }
  d.emit([=, scalar = ScalarType::of(type)](Thread &t) {
    Slot address = addBytes(t.scalar(pointer), offset);
    if (scalar.getWidth() == 1 && value.count > 1)
      return accessBits(t, address, t[value], isStore);
    return isStore ? storeTo(t, address, scalar, t[value], kind)
                   : loadFrom(t, address, scalar, t[value], kind);
  });
}

/// Emits the check of an access to `value`. Returns false if it is unsupported.
static bool emitAccessCheck(Decoder &d, Value pointer, Value value,
                            std::optional<uint64_t> stated) {
  std::optional<MemoryLayout> layout = requireLayout(d, value.getType());
  if (!layout)
    return false;
  int64_t alignment = stated.value_or(0) ? *stated : layout->alignment;
  int64_t assumed =
      MemoryLayout::of(getElementTypeOrSelf(value.getType()))->alignment;
  if (d.machine.options.checks && alignment > 1)
    d.emit([=, address = d.reg(pointer)](Thread &t) {
      return checkPointerAlignment(t, t.scalar(address), alignment, assumed);
    });
  return true;
}

/// Tells the machine of an atomic, and gives the kind of its read.
static AccessKind declareAtomic(Decoder &d, Value pointer, bool isResultUsed) {
  d.machine.hasAtomics |=
      cast<LLVM::LLVMPointerType>(pointer.getType()).getAddressSpace() !=
      Shared;
  d.machine.hasAcquires |= isResultUsed;
  return isResultUsed ? AccessKind::Acquire : AccessKind::Atomic;
}

/// Whether `op` only gives a loop around a `cmpxchg` its first guess. It may
/// race, since a wrong guess costs just another turn.
static bool isFirstGuess(LLVM::LoadOp op) {
  if (!op->hasOneUse())
    return false;
  OpOperand &use = *op->use_begin();
  auto branch = dyn_cast<LLVM::BrOp>(use.getOwner());
  if (!branch)
    return false;
  Value guess = branch.getDest()->getArgument(use.getOperandNumber());
  return llvm::any_of(
      branch.getDest()->getOps<LLVM::AtomicCmpXchgOp>(), [&](auto exchange) {
        auto bits = exchange.getCmp().template getDefiningOp<LLVM::BitcastOp>();
        return (bits ? bits.getArg() : Value(exchange.getCmp())) == guess;
      });
}

static void decodeLlvmLoad(Decoder &d, LLVM::LoadOp op) {
  AccessKind kind = AccessKind::Read;
  if (op.getOrdering() != LLVM::AtomicOrdering::not_atomic || isFirstGuess(op))
    kind = declareAtomic(d, op.getAddr(), /*isResultUsed=*/true);
  if (emitAccessCheck(d, op.getAddr(), op, op.getAlignment()))
    emitMemberAccesses(d, d.reg(op.getAddr()), 0, op.getType(), d.reg(op),
                       /*isStore=*/false, kind);
}

static void decodeLlvmStore(Decoder &d, LLVM::StoreOp op) {
  AccessKind kind = AccessKind::Write;
  if (op.getOrdering() != LLVM::AtomicOrdering::not_atomic)
    kind = declareAtomic(d, op.getAddr(), /*isResultUsed=*/false);
  Value value = op.getValue();
  if (emitAccessCheck(d, op.getAddr(), value, op.getAlignment()))
    emitMemberAccesses(d, d.reg(op.getAddr()), 0, value.getType(), d.reg(value),
                       /*isStore=*/true, kind);
}

static std::optional<CombiningKind> getAtomicKind(LLVM::AtomicBinOp operation) {
  using enum CombiningKind;
  return llvm::StringSwitch<std::optional<CombiningKind>>(
             stringifyEnum(operation))
      .Cases({"add", "fadd", "sub"}, ADD)
      .Case("_and", AND)
      .Case("_or", OR)
      .Case("_xor", XOR)
      .Case("max", MAXSI)
      .Case("min", MINSI)
      .Case("umax", MAXUI)
      .Case("umin", MINUI)
      .Case("fmax", MAXNUMF)
      .Case("fmin", MINNUMF)
      .Case("fmaximum", MAXIMUMF)
      .Case("fminimum", MINIMUMF)
      .Default(std::nullopt);
}

static void decodeLlvmAtomicRmw(Decoder &d, LLVM::AtomicRMWOp op) {
  std::optional<CombiningKind> kind = getAtomicKind(op.getBinOp());
  if (!kind && op.getBinOp() != LLVM::AtomicBinOp::xchg)
    return d.emitUnsupported("of this kind");
  if (!emitAccessCheck(d, op.getPtr(), op, op.getAlignment()))
    return;
  d.emit([=, read = declareAtomic(d, op.getPtr(), !op->use_empty()),
          negates = op.getBinOp() == LLVM::AtomicBinOp::sub,
          type = ScalarType::of(op.getType()), pointer = d.reg(op.getPtr()),
          value = d.reg(op.getVal()), previous = d.reg(op)](Thread &t) {
    if (!loadFrom(t, t.scalar(pointer), type, t[previous], read))
      return false;
    SmallVector<Slot, 2> updated(t[value]);
    for (auto [before, after] : llvm::zip(t[previous], updated)) {
      if (negates)
        after.bits = type.wrap(-after.bits);
      if (kind)
        after = combine(t.machine, *kind, type, before, after);
    }
    return storeTo(t, t.scalar(pointer), type, updated, AccessKind::Atomic);
  });
}

static void decodeCmpXchg(Decoder &d, LLVM::AtomicCmpXchgOp op) {
  if (!emitAccessCheck(d, op.getPtr(), op.getVal(), op.getAlignment()))
    return;
  d.emit([read = declareAtomic(d, op.getPtr(), !op->use_empty()),
          type = ScalarType::of(op.getVal().getType()),
          pointer = d.reg(op.getPtr()), expected = d.reg(op.getCmp()),
          value = d.reg(op.getVal()), result = d.reg(op)](Thread &t) {
    Slot &previous = t[result][0], &succeeded = t[result][1];
    if (!loadFrom(t, t.scalar(pointer), type, previous, read))
      return false;
    succeeded = {previous.bits == t.scalar(expected).bits,
                 std::max(previous.taint, t.scalar(expected).taint)};
    Slot updated = succeeded.bits ? t.scalar(value) : previous;
    updated.taint = std::max(updated.taint, succeeded.taint);
    return storeTo(t, t.scalar(pointer), type, updated, AccessKind::Atomic);
  });
}

/// Emits an access to each element of `vector` whose `mask` is set. `pointers`
/// has an address for each, or that of the first in a row. In a row that
/// `isCompact`, the other elements have no place.
static void emitMaskedAccess(Decoder &d, Value pointers, Value mask,
                             Value vector, bool isStore,
                             bool isCompact = false) {
  auto type = ScalarType::of(vector.getType());
  if (type.getWidth() < 8 || !llvm::isPowerOf2_32(type.getWidth()))
    return d.emitUnsupported("on elements that are not whole bytes");
  d.emit([=, addresses = d.reg(pointers), flags = d.reg(mask),
          elements = d.reg(vector)](Thread &t) {
    int64_t offset = 0;
    for (uint32_t i = 0; i < elements.count; ++i) {
      if (!t.requireDefined(t[flags][i], "as a mask"))
        return false;
      Slot address = addresses.count > 1
                         ? t[addresses][i]
                         : addBytes(t.scalar(addresses), offset);
      bool isSet = t[flags][i].bits;
      if (isSet && !(isStore ? storeTo(t, address, type, t[elements][i])
                             : loadFrom(t, address, type, t[elements][i])))
        return false;
      if (isSet || !isCompact)
        offset += type.getWidth() / 8;
    }
    return true;
  });
}

/// Its operands are the addresses, the mask, and perhaps the other elements.
static void decodeMaskedRead(Decoder &d, Operation *op) {
  Reg result = d.reg(op->getResult(0));
  if (op->getNumOperands() > 2)
    d.emitCopy(d.reg(op->getOperand(2)), result);
  else
    getOpTable().get<LLVM::PoisonOp>()(d, op);
  emitMaskedAccess(d, op->getOperand(0), op->getOperand(1), op->getResult(0),
                   /*isStore=*/false, isa<LLVM::masked_expandload>(op));
}

/// Its operands are the vector, the addresses and the mask.
static void decodeMaskedWrite(Decoder &d, Operation *op) {
  emitMaskedAccess(d, op->getOperand(1), op->getOperand(2), op->getOperand(0),
                   /*isStore=*/true, isa<LLVM::masked_compressstore>(op));
}

static void decodeBlockAccess(Decoder &d, Operation *op) {
  d.emit([run = isa<LLVM::MemsetOp>(op) ? setBytes : moveBytes,
          to = d.reg(op->getOperand(0)), source = d.reg(op->getOperand(1)),
          bytes = d.reg(op->getOperand(2))](Thread &t) {
    return run(t, t.scalar(to), t.scalar(source), t.scalar(bytes));
  });
}

void addLlvmMemoryOps(OpTable &table) {
  using namespace LLVM;
  table.add(decodeAddressOf, decodeCmpXchg, decodeGetElementPtr,
            decodeLlvmAlloca, decodeLlvmAtomicRmw, decodeLlvmLoad,
            decodeLlvmStore);
  table.addAll<MaskedLoadOp, masked_expandload, masked_gather>(
      decodeMaskedRead);
  table.addAll<MaskedStoreOp, masked_compressstore, masked_scatter>(
      decodeMaskedWrite);
  table.addAll<MemcpyOp, MemmoveOp, MemsetOp>(decodeBlockAccess);
  // Every atomic acquires and releases, and the stack lives as long as a call.
  table.addAll<FenceOp, LifetimeEndOp, LifetimeStartOp, Prefetch,
               StackRestoreOp, StackSaveOp>([](Decoder &, Operation *) {});
}

} // namespace cg::interp
