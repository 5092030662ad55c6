#include "Pointers.h"

#include "Interpreter/Amd/BufferResources.h"
#include "Interpreter/Ops/Elementwise.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace cg::interp {

constexpr unsigned log2ByteBits = 3;
constexpr int64_t scalarsPerChunk = 256;

ScalarType getIntegerType(const Thread &t, unsigned width) {
  return ScalarType::of(IntegerType::get(t.pc->op->getContext(), width));
}

/// Null after a failure. An address that the program has made up may mean
/// something on a machine, so it is no fault.
static const BufferRef *requireBuffer(Thread &t, const Slot &pointer) {
  if (!t.requireDefined(pointer, "as an address"))
    return nullptr;
  const BufferRef *buffer = findBuffer(t, pointer.bits);
  if (!buffer && !pointer.bits)
    t.fail(FailureKind::OutOfBounds, "the pointer is null");
  else if (!buffer)
    t.fail(FailureKind::Unsupported, "an address that is near no buffer");
  return buffer;
}

/// Taints, shadows and races are kept for whole granules.
static bool failPartialElement(Thread &t) {
  return t.fail(FailureKind::Unsupported,
                "an access that splits an element of its buffer");
}

static void viewBuffer(const BufferRef &buffer, unsigned log2Bits, View &view) {
  view.buffer = buffer;
  view.element = {log2Bits};
  view.sizes.assign(1, buffer->bits >> log2Bits);
  view.strides.assign(1, 1);
}

bool resolve(Thread &t, const Slot &pointer, unsigned log2Bits, View &view,
             int64_t &position) {
  const BufferRef *buffer = requireBuffer(t, pointer);
  if (!buffer)
    return false;
  int64_t bit = getByteOffset(pointer.bits) * 8;
  if (log2Bits < (*buffer)->log2Granule || bit % (1 << log2Bits))
    return failPartialElement(t);
  viewBuffer(*buffer, log2Bits, view);
  position = bit >> log2Bits;
  return true;
}

/// Bytes, where there is no buffer.
static unsigned getLog2Granule(const Thread &t, const Slot &pointer) {
  const BufferRef *buffer = findBuffer(
      t, amd::pointsIntoResource(pointer) ? amd::getPlainPointer(pointer).bits
                                          : pointer.bits);
  return std::max(buffer ? (*buffer)->log2Granule : 0, log2ByteBits);
}

bool resolveGranules(Thread &t, const Slot &pointer, View &view,
                     int64_t &position) {
  return resolve(t, pointer, getLog2Granule(t, pointer), view, position);
}

bool checkPointerAlignment(Thread &t, const Slot &pointer, int64_t bytes,
                           int64_t assumedBytes) {
  if (bytes <= assumedBytes && pointer.bits % bytes == 0)
    return true;
  if (amd::findResource(pointer))
    return checkPointerAlignment(t, amd::getPlainPointer(pointer), bytes,
                                 assumedBytes);
  const BufferRef *buffer = requireBuffer(t, pointer);
  if (!buffer)
    return false;
  int64_t byte = getByteOffset(pointer.bits);
  if (byte % bytes == 0 && (*buffer)->alignment % bytes == 0)
    return true;
  unsigned log2Bits = getLog2Granule(t, pointer);
  if (byte * 8 % (1 << log2Bits))
    log2Bits = log2ByteBits;
  View view;
  viewBuffer(*buffer, log2Bits, view);
  return checkAlignment(t, view, byte * 8 >> log2Bits, bytes);
}

/// Loads the granules that hold the scalars, which are narrower.
static bool loadParts(Thread &t, const Slot &pointer, unsigned partBytes,
                      unsigned granuleBytes, MutableArrayRef<Slot> scalars,
                      AccessKind kind) {
  int64_t before = pointer.bits % granuleBytes;
  if (before % partBytes)
    return failPartialElement(t);
  SmallVector<Slot> parts(before / partBytes + scalars.size());
  SmallVector<Slot> granules(
      llvm::divideCeil(parts.size() * partBytes, granuleBytes));
  ScalarType granule = getIntegerType(t, 8 * granuleBytes);
  if (!loadFrom(t, addBytes(pointer, -before), granule, granules, kind))
    return false;
  regroupBits(granule, granules, getIntegerType(t, 8 * partBytes), parts);
  llvm::copy(ArrayRef(parts).take_back(scalars.size()), scalars.begin());
  return true;
}

/// Whether scalars of `1 << log2Bits` bits at `pointer` cover whole granules,
/// but are not aligned to themselves. LLVM merges accesses into such ones.
static bool straddles(const Slot &pointer, unsigned log2Bits,
                      unsigned log2Granule) {
  return log2Bits > log2Granule && pointer.bits % ((1 << log2Bits) / 8) &&
         pointer.bits % ((1 << log2Granule) / 8) == 0;
}

bool pointsAtPacked(const Thread &t, const Slot &pointer) {
  const BufferRef *buffer = findBuffer(t, pointer.bits);
  return buffer && (*buffer)->log2Granule < log2ByteBits;
}

static bool resolvePacked(Thread &t, const Slot &pointer, View &view,
                          int64_t &position) {
  const BufferRef *buffer = requireBuffer(t, pointer);
  return buffer && resolve(t, pointer, (*buffer)->log2Granule, view, position);
}

/// A byte is read for one of its elements, so the others may be undefined, or
/// lie past the end.
static bool loadPacked(Thread &t, const Slot &pointer,
                       MutableArrayRef<Slot> bytes, AccessKind kind) {
  View view;
  int64_t position = 0;
  if (!resolvePacked(t, pointer, view, position))
    return false;
  unsigned width = 1 << view.element.log2Bits;
  for (Slot &byte : bytes) {
    SmallVector<Slot, 4> parts(8 / width);
    size_t count =
        std::clamp<int64_t>(view.sizes[0] - position, 1, parts.size());
    MutableArrayRef<Slot> present = MutableArrayRef(parts).take_front(count);
    if (!load(t, view, position, present, kind))
      return false;
    regroupBits(getIntegerType(t, width), parts, getIntegerType(t, 8), byte);
    if (llvm::any_of(present, [](const Slot &part) { return !part.taint; }))
      byte.taint = 0;
    position += parts.size();
  }
  return true;
}

bool maskPacked(Thread &t, const Slot &pointer, ScalarType type,
                const Slot &operand, bool isAnd) {
  View view;
  int64_t position = 0;
  if (!resolvePacked(t, pointer, view, position))
    return false;
  ScalarType element = getIntegerType(t, 1 << view.element.log2Bits);
  SmallVector<Slot, 8> parts(type.getWidth() / element.getWidth());
  regroupBits(type, operand, element, parts);
  for (const Slot &part : parts) {
    Slot before;
    if (part.bits != element.wrap(isAnd ? -1 : 0) &&
        !(load(t, view, position, before, AccessKind::Atomic) &&
          store(t, view, position,
                combine(t.machine,
                        isAnd ? CombiningKind::AND : CombiningKind::OR, element,
                        before, part),
                AccessKind::Atomic)))
      return false;
    ++position;
  }
  return true;
}

bool loadFrom(Thread &t, const Slot &pointer, ScalarType type,
              MutableArrayRef<Slot> scalars, AccessKind kind) {
  if (amd::pointsIntoResource(pointer))
    return amd::accessResource(t, pointer, type, scalars, kind,
                               /*isStore=*/false);
  if (type.getWidth() == 8 && pointsAtPacked(t, pointer))
    return loadPacked(t, pointer, scalars, kind);
  unsigned log2Bits = type.getLog2StorageBits();
  unsigned log2Granule = getLog2Granule(t, pointer);
  if (log2Bits < log2Granule) {
    if (!loadParts(t, pointer, (1 << log2Bits) / 8, (1 << log2Granule) / 8,
                   scalars, kind))
      return false;
  } else if (straddles(pointer, log2Bits, log2Granule)) {
    ScalarType granule = getIntegerType(t, 1 << log2Granule);
    SmallVector<Slot> granules(scalars.size() << (log2Bits - log2Granule));
    if (!loadFrom(t, pointer, granule, granules, kind))
      return false;
    regroupBits(granule, granules, getIntegerType(t, 1 << log2Bits), scalars);
  } else {
    View view;
    int64_t position = 0;
    if (!resolve(t, pointer, log2Bits, view, position) ||
        !load(t, view, position, scalars,
              view.buffer->readOnly ? AccessKind::Read : kind))
      return false;
  }
  if (type.getWidth() == 1)
    for (Slot &scalar : scalars)
      scalar.bits &= 1;
  return true;
}

bool storeTo(Thread &t, const Slot &pointer, ScalarType type,
             ArrayRef<Slot> scalars, AccessKind kind) {
  if (amd::pointsIntoResource(pointer)) {
    SmallVector<Slot, 4> stored(scalars);
    return amd::accessResource(t, pointer, type, stored, kind,
                               /*isStore=*/true);
  }
  unsigned log2Bits = type.getLog2StorageBits();
  unsigned log2Granule = getLog2Granule(t, pointer);
  if (log2Bits < log2Granule || straddles(pointer, log2Bits, log2Granule)) {
    size_t bits = scalars.size() << log2Bits;
    if (bits % (1 << log2Granule))
      return failPartialElement(t);
    SmallVector<Slot> granules(bits >> log2Granule);
    ScalarType granule = getIntegerType(t, 1 << log2Granule);
    regroupBits(getIntegerType(t, 1 << log2Bits), scalars, granule, granules);
    return storeTo(t, pointer, granule, granules, kind);
  }
  View view;
  int64_t position = 0;
  return resolve(t, pointer, log2Bits, view, position) &&
         store(t, view, position, scalars, kind);
}

/// The value that `pointer` is an offset from, or the descriptor that holds it.
static Value findBase(Value pointer) {
  constexpr int maxDepth = 8;
  for (int depth = 0; depth < maxDepth; ++depth) {
    Operation *op = pointer.getDefiningOp();
    if (!isa_and_present<LLVM::GEPOp, LLVM::AddrSpaceCastOp,
                         LLVM::ExtractValueOp>(op))
      break;
    pointer = op->getOperand(0);
  }
  return pointer;
}

RepeatedAccess::RepeatedAccess(Decoder &d, Value pointer, Value value,
                               int64_t alignment)
    : pointer(d.reg(pointer)), value(d.reg(value)), position(d.temporary()),
      lastView(d.view(findBase(pointer))),
      type(ScalarType::of(value.getType())),
      log2Bits(type.getLog2StorageBits()), alignment(alignment) {}

/// Sets `position` too. Null where anything is amiss or unusual.
const View *RepeatedAccess::findView(Thread &t) const {
  const Slot &address = t.scalar(pointer);
  const BufferRef *buffer = findBuffer(t, address.bits);
  int64_t scalarBytes = 1 << (log2Bits - log2ByteBits);
  if (address.taint || !buffer || log2Bits < (*buffer)->log2Granule ||
      (*buffer)->log2Granule < log2ByteBits ||
      address.bits & ((alignment - 1) | (scalarBytes - 1)) ||
      (alignment > scalarBytes && (*buffer)->alignment & (alignment - 1)))
    return nullptr;
  View &view = t[lastView];
  if (view.buffer.get() != buffer->get() || view.element.log2Bits != log2Bits ||
      view.getRank() != 1)
    viewBuffer(*buffer, log2Bits, view);
  uint64_t index = getByteOffset(address.bits) >> (log2Bits - log2ByteBits);
  t.scalar(position).bits = index;
  return index < static_cast<uint64_t>(view.sizes.front()) ? &view : nullptr;
}

bool RepeatedAccess::check(Thread &t) const {
  return !t.machine.options.checks ||
         checkPointerAlignment(t, t.scalar(pointer), alignment,
                               type.getWidth() / 8);
}

bool RepeatedAccess::load(Thread &t) const {
  const View *view = findView(t);
  if (!view)
    return check(t) && loadFrom(t, t.scalar(pointer), type, t[value]);
  return value.count == 1
             ? loadAt(t, *view, position, t.scalar(value))
             : interp::load(t, *view, t.scalar(position).bits, t[value]);
}

bool RepeatedAccess::store(Thread &t) const {
  const View *view = findView(t);
  if (!view)
    return check(t) && storeTo(t, t.scalar(pointer), type, t[value]);
  return value.count == 1
             ? storeAt(t, *view, position, t.scalar(value))
             : interp::store(t, *view, t.scalar(position).bits, t[value]);
}

bool readString(Thread &t, Slot pointer, std::string &text) {
  for (Slot letter;; ++pointer.bits) {
    if (!loadFrom(t, pointer, getIntegerType(t, 8), letter) ||
        !t.requireDefined(letter, "as printed output"))
      return false;
    if (!letter.bits)
      return true;
    text += static_cast<char>(letter.bits);
  }
}

/// Calls `visit` with the byte offset and the slots of each chunk of `bytes`,
/// in scalars of `1 << log2Bits` bits.
static bool
forEachChunk(Thread &t, const Slot &bytes, unsigned log2Bits, bool isBackward,
             function_ref<bool(int64_t, MutableArrayRef<Slot>)> visit) {
  if (!t.requireDefined(bytes, "as a size"))
    return false;
  uint64_t scalarBytes = (1 << log2Bits) / 8;
  if (bytes.bits % scalarBytes)
    return failPartialElement(t);
  uint64_t count = bytes.bits / scalarBytes;
  SmallVector<Slot, 0> chunk;
  for (uint64_t done = 0; done < count; done += chunk.size()) {
    chunk.resize(std::min<uint64_t>(count - done, scalarsPerChunk));
    uint64_t first = isBackward ? count - done - chunk.size() : done;
    if (!visit(first * scalarBytes, chunk) || !t.spend(1 + chunk.size() / 8))
      return false;
  }
  return true;
}

bool moveBytes(Thread &t, const Slot &to, const Slot &from, const Slot &bytes) {
  unsigned log2Bits = std::max(getLog2Granule(t, to), getLog2Granule(t, from));
  ScalarType type = getIntegerType(t, 1 << log2Bits);
  bool isBackward =
      getWindow(to.bits) == getWindow(from.bits) && to.bits > from.bits;
  return forEachChunk(t, bytes, log2Bits, isBackward,
                      [&](int64_t offset, MutableArrayRef<Slot> chunk) {
                        return loadFrom(t, addBytes(from, offset), type,
                                        chunk) &&
                               storeTo(t, addBytes(to, offset), type, chunk);
                      });
}

bool setBytes(Thread &t, const Slot &to, const Slot &byte, const Slot &bytes) {
  constexpr uint64_t oneInEachByte = 0x0101010101010101;
  unsigned log2Bits = getLog2Granule(t, to);
  ScalarType type = getIntegerType(t, 1 << log2Bits);
  Slot value{type.wrap(byte.bits * oneInEachByte), byte.taint};
  return forEachChunk(t, bytes, log2Bits, /*isBackward=*/false,
                      [&](int64_t offset, MutableArrayRef<Slot> chunk) {
                        llvm::fill(chunk, value);
                        return storeTo(t, addBytes(to, offset), type, chunk);
                      });
}

} // namespace cg::interp
