#include "Descriptors.h"

#include "Interpreter/Core/Aggregates.h"
#include "Pointers.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace cg::interp {

/// The fields of a ranked descriptor. The strides follow the sizes.
enum DescriptorField { Allocated, Aligned, Offset, FirstSize };

static int64_t countFields(int64_t rank) { return FirstSize + 2 * rank; }

static bool writeDescriptor(Thread &t, const View &view, ScalarType index,
                            MutableArrayRef<Slot> fields) {
  uint64_t address = 0;
  if (!takeAddress(t, view, address))
    return false;
  fields[Allocated] = {address - getByteOffset(address)};
  fields[Aligned] = {address};
  Slot *next = &fields[Offset];
  for (ArrayRef<int64_t> numbers :
       {ArrayRef(view.offset), ArrayRef(view.sizes), ArrayRef(view.strides)})
    for (int64_t number : numbers)
      *next++ = {index.wrap(number)};
  return true;
}

/// A view must be whole when it is made, though it may never be used.
static bool viewPointer(Thread &t, const Slot &pointer, ElementLayout element,
                        View &view) {
  if (pointer.taint || !pointer.bits)
    return t.fail(FailureKind::Unsupported, "a memref that has no buffer");
  view = View();
  if (!resolve(t, pointer, element.log2Bits, view, view.base))
    return false;
  view.element = element;
  return true;
}

bool readDescriptor(Thread &t, ArrayRef<Slot> fields, ScalarType index,
                    ElementLayout element, View &view) {
  Indices numbers;
  for (const Slot &field : fields.drop_front(Offset)) {
    if (field.taint)
      return t.fail(FailureKind::Unsupported, "a memref of undefined shape");
    numbers.push_back(index.toSigned(field.bits));
  }
  if (!viewPointer(t, fields[Aligned], element, view))
    return false;
  size_t rank = numbers.size() / 2;
  view.offset = numbers.front();
  view.sizes = Indices(ArrayRef(numbers).slice(1, rank));
  view.strides = Indices(ArrayRef(numbers).take_back(rank));
  for (int64_t &size : view.sizes)
    size = std::max<int64_t>(size, 0);
  return true;
}

bool loadDescriptor(Thread &t, const Slot &rank, const Slot &pointer,
                    ElementLayout element, View &view) {
  constexpr uint64_t maxRank = 1024;
  if (rank.taint || rank.bits > maxRank)
    return t.fail(FailureKind::Unsupported, "a memref of unknown rank");
  ScalarType word = getIntegerType(t, 64);
  SmallVector<Slot> fields(countFields(rank.bits));
  return loadFrom(t, pointer, word, fields) &&
         readDescriptor(t, fields, word, element, view);
}

namespace {
/// One value of a higher dialect, and the slots of its lowered form.
struct LoweredValue {
  enum class Form { Slots, Descriptor, UnrankedDescriptor, BarePointer };

  bool lower(Thread &t) const;
  bool raise(Thread &t) const;

  Form form;
  Type type;
  Place place;
  Reg lowered;
  /// The type of the last of those slots.
  ScalarType last;
};
} // namespace

bool LoweredValue::lower(Thread &t) const {
  MutableArrayRef<Slot> slots = t[lowered];
  if (form == Form::Slots) {
    llvm::copy(t[place.reg], slots.begin());
    if (type.isInteger() || getElementTypeOrSelf(type).isIndex())
      for (Slot &slot : slots)
        slot.bits = last.wrap(slot.bits);
    return true;
  }
  const View &view = t[*place.view];
  if (form == Form::Descriptor)
    return writeDescriptor(t, view, last, slots);
  if (form == Form::BarePointer) {
    slots[0] = {};
    return takeAddress(t, view, slots[0].bits);
  }
  SmallVector<Slot> fields(countFields(view.getRank()));
  View memory;
  slots[0] = {view.getRank()};
  slots[1] = {};
  return writeDescriptor(t, view, last, fields) &&
         allocate(t, memory, {last.getLog2StorageBits()}, std::ssize(fields),
                  Storage::Heap) &&
         store(t, memory, 0, fields) && takeAddress(t, memory, slots[1].bits);
}

bool LoweredValue::raise(Thread &t) const {
  ArrayRef<Slot> slots = t[lowered];
  if (form == Form::Slots) {
    llvm::copy(slots, t[place.reg].begin());
    return true;
  }
  View &view = t[*place.view];
  auto element = ElementLayout::of(type);
  if (form == Form::UnrankedDescriptor)
    return loadDescriptor(t, slots[0], slots[1], element, view);
  if (!(form == Form::Descriptor ? readDescriptor(t, slots, last, element, view)
                                 : viewPointer(t, slots[0], element, view)))
    return false;
  // What the type fixes counts, as it does once its users are lowered.
  auto memref = cast<MemRefType>(type);
  auto [strides, offset] = memref.getStridesAndOffset();
  auto fix = [](Indices &numbers, ArrayRef<int64_t> fixed) {
    numbers.resize(fixed.size());
    for (auto [number, known] : llvm::zip(numbers, fixed))
      number = ShapedType::isDynamic(known) ? number : known;
  };
  fix(view.sizes, memref.getShape());
  fix(view.strides, strides);
  view.offset = ShapedType::isDynamic(offset) ? view.offset : offset;
  return true;
}

/// Whether a buffer of `memref` lies in memory as lowered code expects.
static bool hasLoweredLayout(BaseMemRefType memref) {
  Type element = memref.getElementType();
  unsigned width = ScalarType::of(memref).getWidth();
  auto vector = dyn_cast<VectorType>(element);
  if (vector && vector.getRank() &&
      !llvm::isPowerOf2_64(vector.getShape().back()))
    return false;
  return (width == 1 && !vector) || (width >= 8 && llvm::isPowerOf2_32(width));
}

static bool isFullyStatic(MemRefType memref) {
  auto [strides, offset] = memref.getStridesAndOffset();
  return memref.hasStaticShape() && ShapedType::isStatic(offset) &&
         ShapedType::isStaticShape(strides);
}

namespace {
/// A launch lowers its operands too. A kernel reads as many bytes of each as it
/// declares.
enum class Direction { Raise, Lower, Launch };
} // namespace

/// Whether `lowered` may stand for `type`. An index may be narrowed, but which
/// extension undoes that is not known.
static bool isLoweredScalar(Type type, Type lowered, Direction direction) {
  if (type == lowered)
    return true;
  if (!lowered.isIntOrIndex())
    return false;
  unsigned width = ScalarType::of(type).getWidth();
  if ((type.isIndex() && direction != Direction::Raise) ||
      (type.isInteger(64) && direction == Direction::Launch))
    return true;
  return width == ScalarType::of(lowered).getWidth() &&
         (type.isIntOrIndex() || width <= 16);
}

/// The form of `type` that `slots` start with, and how many it takes.
static std::optional<std::pair<LoweredValue::Form, size_t>>
matchForm(Type type, ArrayRef<Type> slots, bool isBare, Direction direction) {
  using enum LoweredValue::Form;
  auto isPointer = llvm::IsaPred<LLVM::LLVMPointerType>;
  if (slots.empty())
    return std::nullopt;
  if (isa<gpu::AsyncTokenType, nvgpu::DeviceAsyncTokenType>(type))
    return {{Slots, 1}};
  if (isa<nvgpu::MBarrierTokenType, nvgpu::TensorMapDescriptorType,
          nvgpu::WarpgroupMatrixDescriptorType>(type) &&
      ScalarType::of(slots[0]).getWidth() == 64)
    return {{Slots, 1}};
  if (countSlots(type)) {
    SmallVector<Type> own;
    appendSlotTypes(type, own);
    if (own.empty() ||
        !llvm::equal(own, slots.take_front(own.size()), [&](Type a, Type b) {
          return isLoweredScalar(a, b, direction);
        }))
      return std::nullopt;
    return {{Slots, own.size()}};
  }
  auto memref = dyn_cast<BaseMemRefType>(type);
  // A kernel that is handed only a pointer finds narrow integers packed.
  bool isPacked = memref && isBare &&
                  (memref.getElementType().isInteger(2) ||
                   memref.getElementType().isInteger(4));
  if (!memref || !(isPacked || hasLoweredLayout(memref)))
    return std::nullopt;
  if (!memref.hasRank()) {
    if (slots.size() < 2 || !slots[0].isInteger(64) || !isPointer(slots[1]))
      return std::nullopt;
    return {{UnrankedDescriptor, 2}};
  }
  if (isBare) {
    if (!isPointer(slots[0]) || !isFullyStatic(cast<MemRefType>(type)))
      return std::nullopt;
    return {{BarePointer, 1}};
  }
  size_t count = countFields(memref.getRank());
  if (slots.size() < count ||
      !llvm::all_of(slots.take_front(Offset), isPointer) ||
      !llvm::all_equal(slots.slice(Offset, count - Offset)) ||
      !slots[Offset].isInteger() ||
      (holdsPointers(type) ||
       (getElementTypeOrSelf(memref.getElementType()).isIndex() &&
        !slots[Offset].isInteger(64))))
    return std::nullopt;
  return {{Descriptor, count}};
}

/// Emits the conversion between `values` and the slots of the lowered `types`,
/// which it returns. `prepare` may fill them first.
static std::optional<Places>
emitForms(Decoder &d, ValueRange values, TypeRange types, Direction direction,
          function_ref<void(const Places &)> prepare = nullptr) {
  SmallVector<Type> slots;
  for (Type type : types) {
    if (!countSlots(type))
      return std::nullopt;
    appendSlotTypes(type, slots);
  }
  Reg all = d.temporary(slots.size());
  for (bool isBare : {false, true}) {
    SmallVector<LoweredValue> forms;
    uint32_t used = 0;
    for (auto [type, place] : llvm::zip(values.getTypes(), d.places(values))) {
      auto match =
          matchForm(type, ArrayRef(slots).drop_front(used), isBare, direction);
      if (!match)
        break;
      auto [form, count] = *match;
      forms.push_back({form, type, place, all.slice(used, count),
                       ScalarType::of(slots[used + count - 1])});
      used += count;
    }
    if (forms.size() < values.size() || used < slots.size())
      continue;
    Places places;
    used = 0;
    for (Type type : types) {
      places.push_back({all.slice(used, *countSlots(type)), {}});
      used += places.back().reg.count;
    }
    if (prepare)
      prepare(places);
    for (const LoweredValue &form : forms)
      d.emit([=](Thread &t) {
        return direction == Direction::Raise ? form.raise(t) : form.lower(t);
      });
    return places;
  }
  return std::nullopt;
}

std::optional<Places> emitLowering(Decoder &d, ValueRange values,
                                   TypeRange types) {
  return emitForms(d, values, types, Direction::Launch);
}

/// Only an aggregate is known to keep the order of the elements of a vector.
static bool reshapesVector(ValueRange from, ValueRange to) {
  if (from.size() != 1 || to.size() != 1)
    return false;
  auto source = dyn_cast<VectorType>(from[0].getType());
  auto result = dyn_cast<VectorType>(to[0].getType());
  return source && result && source.getNumElements() > 1 &&
         source.getShape() != result.getShape();
}

bool emitLoweringCast(Decoder &d, ValueRange from, ValueRange to) {
  if (reshapesVector(from, to))
    return false;
  if (std::optional<Places> places =
          emitForms(d, from, to.getTypes(), Direction::Lower)) {
    for (auto [value, place] : llvm::zip(to, *places))
      d.alias(value, place.reg);
    return true;
  }
  return emitForms(d, to, from.getTypes(), Direction::Raise,
                   [&](const Places &places) {
                     for (auto [value, place] : llvm::zip(from, places))
                       d.emitCopy(d.reg(value), place.reg);
                   })
      .has_value();
}

} // namespace cg::interp
