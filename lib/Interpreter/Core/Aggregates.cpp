#include "Aggregates.h"

#include "Buffer.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVTypes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using LLVM::LLVMArrayType;
using LLVM::LLVMStructType;

namespace cg::interp {

constexpr int64_t maxAggregateSlots = int64_t{1} << 20;
constexpr int64_t maxLayoutBytes = int64_t{1} << 48;

static int64_t getLength(LLVMArrayType array) {
  return std::min<uint64_t>(array.getNumElements(), INT64_MAX);
}

namespace {
/// An aggregate has each of `types` in turn, `repeats` times.
struct Members {
  SmallVector<Type, 4> types;
  int64_t repeats = 1;
};
} // namespace

static std::optional<Members> findMembers(Type type) {
  return TypeSwitch<Type, std::optional<Members>>(type)
      .Case([](LLVMArrayType array) {
        return Members{{array.getElementType()}, getLength(array)};
      })
      .Case([](LLVMStructType record) {
        return Members{SmallVector<Type, 4>(record.getBody())};
      })
      .Case([](spirv::ArrayType array) {
        return Members{{array.getElementType()}, array.getNumElements()};
      })
      .Case([](spirv::MatrixType matrix) {
        return Members{{matrix.getColumnType()}, matrix.getNumColumns()};
      })
      .Case([](spirv::StructType record) {
        return Members{SmallVector<Type, 4>(record.getElementTypes())};
      })
      .Default(std::nullopt);
}

bool isAggregate(Type type) {
  return isa<LLVMArrayType, LLVMStructType, spirv::ArrayType, spirv::MatrixType,
             spirv::StructType>(type);
}

bool holdsPointers(Type type) {
  if (std::optional<Members> members = findMembers(type))
    return llvm::any_of(members->types, holdsPointers);
  return isa<LLVM::LLVMPointerType, spirv::PointerType>(
      getElementTypeOrSelf(type));
}

std::optional<int64_t> countSlots(Type type) {
  int64_t count = 0;
  if (std::optional<Members> members = findMembers(type)) {
    for (Type member : members->types) {
      std::optional<int64_t> each = countSlots(member);
      if (!each || members->repeats > maxAggregateSlots)
        return std::nullopt;
      count += *each * members->repeats;
    }
  } else {
    auto vector = dyn_cast<VectorType>(type);
    if (!ScalarType::find(type) ||
        (vector ? vector.isScalable()
                : !type.isIntOrIndexOrFloat() &&
                      !isa<LLVM::LLVMPointerType, spirv::PointerType>(type)))
      return std::nullopt;
    count = vector ? getSaturatedProduct(vector.getShape()) : 1;
  }
  return count <= maxAggregateSlots ? std::optional(count) : std::nullopt;
}

void appendSlotTypes(Type type, SmallVectorImpl<Type> &types) {
  std::optional<Members> members = findMembers(type);
  if (!members)
    return types.append(countSlots(type).value_or(1),
                        getElementTypeOrSelf(type));
  for (Type member : members->types)
    for (int64_t i = 0; i < members->repeats; ++i)
      appendSlotTypes(member, types);
}

int64_t findMemberSlot(Type aggregate, ArrayRef<int64_t> path) {
  int64_t slot = 0;
  for (int64_t index : path) {
    Members members = *findMembers(aggregate);
    for (Type member :
         ArrayRef(members.types).take_front(index / members.repeats))
      slot += *countSlots(member);
    aggregate = members.types[index / members.repeats];
    slot += index % members.repeats * *countSlots(aggregate);
  }
  return slot;
}

static std::optional<MemoryLayout> layOutStruct(LLVMStructType record) {
  if (record.isOpaque())
    return std::nullopt;
  MemoryLayout layout;
  for (Type member : record.getBody()) {
    std::optional<MemoryLayout> own = MemoryLayout::of(member);
    if (!own)
      return std::nullopt;
    int64_t alignment = record.isPacked() ? 1 : own->alignment;
    layout.offsets.push_back(llvm::alignTo(layout.bytes, alignment));
    layout.bytes = layout.offsets.back() + own->bytes;
    layout.alignment = std::max(layout.alignment, alignment);
  }
  layout.bytes = llvm::alignTo(layout.bytes, layout.alignment);
  return layout;
}

std::optional<MemoryLayout> MemoryLayout::of(Type type) {
  if (auto record = dyn_cast<LLVMStructType>(type))
    return layOutStruct(record);
  if (auto array = dyn_cast<LLVMArrayType>(type)) {
    std::optional<MemoryLayout> each = of(array.getElementType());
    int64_t bytes =
        each ? getSaturatedProduct({each->bytes, getLength(array)}) : 0;
    if (!each || bytes > maxLayoutBytes)
      return std::nullopt;
    return MemoryLayout{bytes, each->alignment};
  }
  std::optional<int64_t> count = countSlots(type);
  if (!count || !llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                                    ScalarType::of(type).getWidth()))
    return std::nullopt;
  auto bytes = static_cast<int64_t>(llvm::PowerOf2Ceil(
      llvm::divideCeil(*count * ScalarType::of(type).getWidth(), 8)));
  return MemoryLayout{bytes, bytes};
}

MemRefType getFlatMemRef(Type type) {
  std::optional<MemoryLayout> layout = MemoryLayout::of(type);
  if (!layout)
    return {};
  int64_t count = 1;
  while (auto array = dyn_cast<LLVMArrayType>(type)) {
    count *= getLength(array);
    type = array.getElementType();
  }
  Type element = getElementTypeOrSelf(type);
  if (!element.isIntOrFloat())
    return {};
  count *= *countSlots(type);
  if (count * MemoryLayout::of(element)->bytes != layout->bytes)
    return {};
  return MemRefType::get({count}, element);
}

} // namespace cg::interp
