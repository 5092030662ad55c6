// Addresses, allocations and accesses of the llvm dialect.

#include "Interpreter/Core/Aggregates.h"
#include "Interpreter/Ops/Elementwise.h"
#include "Interpreter/Ops/Ops.h"
#include "Interpreter/Ops/Views.h"
#include "LlvmOps.h"
#include "Pointers.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "Llvm/Import.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace cg::interp {

std::optional<MemoryLayout> requireLayout(Decoder &d, Type type) {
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

/// `terms` is any list of them. Inlined for one term and one address, the
/// loops fall away.
template <bool IsScalar, typename Terms>
static void emitAddressSum(Decoder &d, LLVM::GEPOp op, const Terms &terms) {
  using enum LLVM::GEPNoWrapFlags;
  d.emit([=, base = d.reg(op.getBase()), result = d.reg(op),
          isInBounds = bitEnumContainsAll(op.getNoWrapFlags(), inbounds),
          isUnsigned =
              bitEnumContainsAll(op.getNoWrapFlags(), nuw)](Thread &t) {
    for (uint32_t i = 0; i < (IsScalar ? 1 : result.count); ++i) {
      auto get = [&](Reg reg) -> const Slot & {
        return t[reg][reg.count == 1 ? 0 : i];
      };
      uint64_t sum = get(base).bits;
      Taint taint = get(base).taint;
      bool wraps = false;
      for (const AddressTerm &term : terms) {
        uint64_t index = term.type.toSigned(get(term.index).bits), bytes = 0;
        wraps |= __builtin_mul_overflow(index, term.stride, &bytes);
        wraps |= __builtin_add_overflow(sum, bytes, &sum);
        taint = std::max(taint, get(term.index).taint);
      }
      // Nearer to its buffer, an access through it is reported.
      bool strays = getWindow(sum) != getWindow(get(base).bits);
      if (!taint && ((isUnsigned && wraps) || (isInBounds && strays)))
        taint = t.getPoisonTaint(
            "the flags of this op rule out so large or negative an offset");
      t[result][i].bits = sum;
      t[result][i].taint = taint;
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
    else if (value || number)
      terms.push_back({value ? d.reg(value) : d.constant(number),
                       value ? ScalarType::of(value.getType()) : word,
                       static_cast<uint64_t>(layout->bytes)});
  }
  if (terms.size() == 1 && d.reg(op).count == 1)
    emitAddressSum</*IsScalar=*/true>(d, op, std::array{terms.front()});
  else
    emitAddressSum</*IsScalar=*/false>(d, op, terms);
}

MemRefType getStorageType(Type type, const MemoryLayout &layout) {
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
  constexpr size_t maxCopies = 8;
  llvm::SmallSetVector<Value, maxCopies> copies;
  copies.insert(op);
  for (size_t next = 0; next < std::min(copies.size(), maxCopies); ++next)
    for (OpOperand &use : copies[next].getUses()) {
      Operation *user = use.getOwner();
      auto exchange = dyn_cast<LLVM::AtomicCmpXchgOp>(user);
      // LLVM may peel off the first turn.
      if (exchange && &use == &exchange.getCmpMutable() &&
          (llvm::any_of(copies, llvm::IsaPred<BlockArgument>) ||
           exchange.getPtr() == op.getAddr()))
        return true;
      if (isa<LLVM::BitcastOp>(user))
        copies.insert(user->getResult(0));
      else if (auto branch = dyn_cast<BranchOpInterface>(user))
        if (auto argument =
                branch.getSuccessorBlockArgument(use.getOperandNumber()))
          copies.insert(*argument);
    }
  return false;
}

/// Whether the name of `op`, or of the intrinsic that it calls, starts so.
static bool isNamedLike(Operation &op, ArrayRef<StringRef> starts) {
  auto call = dyn_cast<LLVM::CallIntrinsicOp>(op);
  StringRef name = call ? call.getIntrin() : op.getName().getStringRef();
  return llvm::any_of(starts,
                      [&](StringRef start) { return name.starts_with(start); });
}

static bool isShuffle(Operation &op) {
  return isNamedLike(op, {"nvvm.shfl.sync", "llvm.nvvm.shfl.sync",
                          "rocdl.ds_bpermute", "llvm.amdgcn.ds.bpermute"});
}

/// Whether every path from `start` shuffles what one of `loaded` gives, before
/// it has any other effect.
static bool leadsToShuffle(Operation *start, DenseSet<Value> loaded,
                           int branchesLeft) {
  for (Operation &op :
       llvm::make_range(start->getIterator(), start->getBlock()->end())) {
    bool depends = llvm::any_of(
        op.getOperands(), [&](Value value) { return loaded.contains(value); });
    if (isShuffle(op))
      return depends;
    if (op.hasTrait<OpTrait::IsTerminator>())
      return op.getNumSuccessors() && branchesLeft &&
             llvm::all_of(op.getSuccessors(), [&](Block *next) {
               return leadsToShuffle(&next->front(), loaded, branchesLeft - 1);
             });
    if (!isMemoryEffectFree(&op) &&
        !isNamedLike(op, {"rocdl.mbcnt", "llvm.amdgcn.mbcnt"}))
      return false;
    if (depends)
      loaded.insert_range(op.getResults());
  }
  return false;
}

/// No lane leaves a shuffle before the others have read what they put into it.
/// So a lane may overwrite that afterwards, as upstream's `gpu.all_reduce`
/// does.
static bool emitLoadForShuffle(Decoder &d, LLVM::LoadOp op,
                               const RepeatedAccess &access) {
  constexpr int maxBranches = 2;
  if (cast<LLVM::LLVMPointerType>(op.getAddr().getType()).getAddressSpace() !=
          Shared ||
      !leadsToShuffle(op->getNextNode(), {op.getResult()}, maxBranches))
    return false;
  d.machine.hasSubgroupJoins = true;
  d.emitCollective({Collective::Scope::ActiveLanes, [=](Lanes lanes) {
                      return llvm::all_of(lanes, [&](Thread *lane) {
                        if (!lane)
                          return true;
                        llvm::SaveAndRestore together(
                            lane->accessor.actsForSubgroup, true);
                        return access.load(*lane);
                      });
                    }});
  return true;
}

/// The history of races is set aside for it. No other host thread can reach
/// shared memory.
static void emitSpeculatedLoad(Decoder &d, LLVM::LoadOp op,
                               const RepeatedAccess &access) {
  d.emit([=, address = d.reg(op.getAddr())](Thread &t) {
    const BufferRef *buffer = findBuffer(t, t.scalar(address).bits);
    if (!buffer || (*buffer)->storage != Storage::Workgroup)
      return access.load(t);
    auto history = std::move((*buffer)->races);
    bool isLoaded = access.load(t);
    (*buffer)->races = std::move(history);
    return isLoaded;
  });
}

/// Nothing for an aggregate, or for scalars that are no whole bytes.
static std::optional<RepeatedAccess>
planAccess(Decoder &d, Value pointer, Value value,
           std::optional<uint64_t> stated) {
  std::optional<MemoryLayout> layout = MemoryLayout::of(value.getType());
  if (!layout || isAggregate(value.getType()) ||
      ScalarType::of(value.getType()).getWidth() == 1)
    return std::nullopt;
  return RepeatedAccess(d, pointer, value,
                        stated.value_or(0) ? *stated : layout->alignment);
}

static void decodeLlvmLoad(Decoder &d, LLVM::LoadOp op) {
  AccessKind kind = AccessKind::Read;
  if (op.getOrdering() != LLVM::AtomicOrdering::not_atomic ||
      isFirstGuess(op)) {
    kind = declareAtomic(d, op.getAddr(), /*isResultUsed=*/true);
  } else if (auto access = planAccess(d, op.getAddr(), op, op.getAlignment())) {
    if (op->hasAttr(speculatedAttrName))
      emitSpeculatedLoad(d, op, *access);
    else if (!emitLoadForShuffle(d, op, *access))
      d.emit([access = *access](Thread &t) { return access.load(t); });
    return;
  }
  if (emitAccessCheck(d, op.getAddr(), op, op.getAlignment()))
    emitMemberAccesses(d, d.reg(op.getAddr()), 0, op.getType(), d.reg(op),
                       /*isStore=*/false, kind);
}

static void decodeLlvmStore(Decoder &d, LLVM::StoreOp op) {
  AccessKind kind = AccessKind::Write;
  Value value = op.getValue();
  if (op.getOrdering() != LLVM::AtomicOrdering::not_atomic)
    kind = declareAtomic(d, op.getAddr(), /*isResultUsed=*/false);
  else if (auto access = planAccess(d, op.getAddr(), value, op.getAlignment()))
    return d.emit([access = *access](Thread &t) { return access.store(t); });
  if (emitAccessCheck(d, op.getAddr(), value, op.getAlignment()))
    emitMemberAccesses(d, d.reg(op.getAddr()), 0, value.getType(), d.reg(value),
                       /*isStore=*/true, kind);
}

static std::optional<CombiningKind> getAtomicKind(LLVM::AtomicBinOp operation) {
  using enum CombiningKind;
  return llvm::StringSwitch<std::optional<CombiningKind>>(
             stringifyEnum(operation))
      .Cases({"add", "fadd", "sub", "fsub"}, ADD)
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

/// For the kinds that are no `CombiningKind`.
static uint64_t updateBits(LLVM::AtomicBinOp operation, uint64_t before,
                           uint64_t operand) {
  switch (operation) {
  case LLVM::AtomicBinOp::nand:
    return ~(before & operand);
  case LLVM::AtomicBinOp::uinc_wrap:
    return before >= operand ? 0 : before + 1;
  case LLVM::AtomicBinOp::udec_wrap:
    return !before || before > operand ? operand : before - 1;
  case LLVM::AtomicBinOp::usub_cond:
    return before >= operand ? before - operand : before;
  default:
    return before >= operand ? before - operand : 0;
  }
}

static Slot negate(Machine &machine, ScalarType type, const Slot &value) {
  Slot minusOne{type.isFloat() ? type.fromDouble(-1) : type.wrap(-1)};
  return combine(machine, CombiningKind::MUL, type, value, minusOne);
}

static void decodeLlvmAtomicRmw(Decoder &d, LLVM::AtomicRMWOp op) {
  using enum LLVM::AtomicBinOp;
  LLVM::AtomicBinOp operation = op.getBinOp();
  std::optional<CombiningKind> kind = getAtomicKind(operation);
  if (!kind &&
      !llvm::is_contained(
          {xchg, nand, uinc_wrap, udec_wrap, usub_cond, usub_sat}, operation))
    return d.emitUnsupported("of this kind");
  if (!emitAccessCheck(d, op.getPtr(), op, op.getAlignment()))
    return;
  bool onlyMasks = (operation == _and || operation == _or) && op->use_empty() &&
                   op.getType().isInteger();
  d.emit([=, read = declareAtomic(d, op.getPtr(), !op->use_empty()),
          type = ScalarType::of(op.getType()), pointer = d.reg(op.getPtr()),
          value = d.reg(op.getVal()), previous = d.reg(op)](Thread &t) {
    if (onlyMasks && pointsAtPacked(t, t.scalar(pointer)))
      return maskPacked(t, t.scalar(pointer), type, t.scalar(value),
                        operation == _and);
    if (!loadFrom(t, t.scalar(pointer), type, t[previous], read))
      return false;
    SmallVector<Slot, 2> updated(t[value]);
    for (auto [before, after] : llvm::zip(t[previous], updated)) {
      if (operation == sub || operation == fsub)
        after = negate(t.machine, type, after);
      if (kind)
        after = combine(t.machine, *kind, type, before, after);
      else if (operation != xchg)
        after = {type.wrap(updateBits(operation, before.bits, after.bits)),
                 std::max(before.taint, after.taint)};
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
  auto length = op->getAttrOfType<IntegerAttr>("len");
  d.emit([run = isa<LLVM::MemsetOp, LLVM::MemsetInlineOp>(op) ? setBytes
                                                              : moveBytes,
          to = d.reg(op->getOperand(0)), source = d.reg(op->getOperand(1)),
          bytes = length ? d.constant(length.getValue().getLimitedValue())
                         : d.reg(op->getOperand(2))](Thread &t) {
    return run(t, t.scalar(to), t.scalar(source), t.scalar(bytes));
  });
}

void addLlvmMemoryOps(OpTable &table) {
  using namespace LLVM;
  addLlvmGlobalOps(table);
  table.add(decodeCmpXchg, decodeGetElementPtr, decodeLlvmAlloca,
            decodeLlvmAtomicRmw, decodeLlvmLoad, decodeLlvmStore);
  table.addAll<MaskedLoadOp, masked_expandload, masked_gather>(
      decodeMaskedRead);
  table.addAll<MaskedStoreOp, masked_compressstore, masked_scatter>(
      decodeMaskedWrite);
  table.addAll<MemcpyInlineOp, MemcpyOp, MemmoveOp, MemsetInlineOp, MemsetOp>(
      decodeBlockAccess);
  // Every atomic acquires and releases, and the stack lives as long as a call.
  table.addAll<FenceOp, LifetimeEndOp, LifetimeStartOp, Prefetch,
               StackRestoreOp, StackSaveOp>([](Decoder &, Operation *) {});
}

} // namespace cg::interp
