#include "TensorMaps.h"

#include "AsyncUnits.h"
#include "Interpreter/Lowered/Descriptors.h"
#include "Interpreter/Lowered/Pointers.h"

#include <cstring>

using namespace mlir;

namespace cg::interp {

constexpr int64_t tensorMapBytes = 128;
static_assert(sizeof(TiledMap) <= tensorMapBytes);
/// Tells a map from other memory.
constexpr uint64_t tensorMapSignature = 0x70614d64656c6954;

/// The rule of the driver that the map would break; empty if there is none.
static StringRef findBrokenRule(const View &tensor,
                                const TensorMapOptions &options) {
  constexpr int64_t maxBox = 256, maxStep = 8, maxSwizzle = 3;
  int64_t bits = int64_t{1} << tensor.element.log2Bits;
  if (!tensor.getRank() || tensor.getRank() > TiledMap::maxRank ||
      options.box.size() != tensor.getRank())
    return "have 1 to 5 dimensions, and a box of as many";
  if (bits < 8 || tensor.element.lanes != 1 || tensor.strides.back() != 1)
    return "have rows of adjacent scalars";
  for (auto [dim, box] : llvm::enumerate(options.box)) {
    int64_t step = options.steps.empty() ? 1 : options.steps[dim];
    if (tensor.sizes[dim] < 1)
      return "not be empty";
    if (box < 1 || step < 1 || step > maxStep || box > maxBox / step)
      return "have a box of 1 to 256 elements a side, and steps of up to 8";
    if (dim + 1 < tensor.getRank() &&
        tensor.strides[dim] * bits / 8 % chunkBytes)
      return "have strides of a multiple of 16 bytes";
  }
  int64_t rowBytes = options.box.back() * bits / 8;
  if (rowBytes % chunkBytes)
    return "have a box with rows of a multiple of 16 bytes";
  if (options.swizzle > maxSwizzle ||
      (options.swizzle && rowBytes > chunkBytes << options.swizzle))
    return "have a box whose rows fit in the span of its swizzle";
  return "";
}

bool createTensorMap(Thread &t, const View &tensor,
                     const TensorMapOptions &options, View &map) {
  if (StringRef rule = findBrokenRule(tensor, options); !rule.empty())
    return t.fail(FailureKind::InvalidOperation, "a tensor map must " + rule);
  TiledMap fields{};
  if (!checkAlignment(t, tensor, tensor.getStart(), chunkBytes) ||
      !takeAddress(t, tensor, fields.address))
    return false;
  fields.signature = tensorMapSignature;
  fields.rank = tensor.getRank();
  fields.elementBytes = (1 << tensor.element.log2Bits) / 8;
  fields.address += tensor.offset * fields.elementBytes;
  fields.swizzleBytes = chunkBytes << options.swizzle;
  fields.fillsWithNan = options.fillsWithNan;
  fields.needsAcquire = options.needsAcquire;
  for (size_t dim = 0; dim < fields.rank; ++dim) {
    size_t own = fields.rank - 1 - dim;
    fields.sizes[dim] = tensor.sizes[own];
    fields.strides[dim] = tensor.strides[own] * fields.elementBytes;
    fields.box[dim] = options.box[own];
    fields.steps[dim] = options.steps.empty() ? 1 : options.steps[own];
  }
  if (!allocate(t, map, ElementLayout(), tensorMapBytes, Storage::Heap, 0))
    return false;
  std::memcpy(map.buffer->data.get(), &fields, sizeof(fields));
  map.buffer->readOnly = true;
  return true;
}

bool readTensorMap(Thread &t, const Slot &pointer, TiledMap &map) {
  if (!t.requireDefined(pointer, "as an address"))
    return false;
  // Only a map's own buffer is sure to hold nothing but what was put there.
  const BufferRef *buffer = findBuffer(t, pointer.bits);
  map = {};
  if (buffer && (*buffer)->bits >= 8 * tensorMapBytes)
    std::memcpy(&map, (*buffer)->data.get(), sizeof(map));
  if (map.signature != tensorMapSignature || getByteOffset(pointer.bits))
    return t.fail(FailureKind::InvalidOperation,
                  "the address is not that of a tensor map");
  return ((*buffer)->readOnly && (*buffer)->storage == Storage::Heap &&
          (*buffer)->bits == 8 * tensorMapBytes) ||
         t.fail(FailureKind::Unsupported, "a copy of a tensor map");
}

bool callEncodeTensorMap(Thread &t, MutableArrayRef<Slot> slots) {
  enum {
    Rank,
    Descriptor,
    DataType,
    Interleave,
    Swizzle,
    Promotion,
    Fill,
    Box
  };
  // By `CUtensorMapDataType`. Its later types round what they copy.
  constexpr std::array<unsigned, 10> log2Bits = {3, 4, 5, 5, 6, 6, 4, 5, 6, 4};
  for (const Slot &operand : slots.drop_back())
    if (!t.requireDefined(operand, "to make a tensor map"))
      return false;
  if (slots[DataType].bits >= log2Bits.size() || slots[Interleave].bits)
    return t.fail(FailureKind::Unsupported,
                  "a tensor map that interleaves or rounds");
  View tensor, map;
  if (!loadDescriptor(t, slots[Rank], slots[Descriptor],
                      {log2Bits[slots[DataType].bits]}, tensor))
    return false;
  // Upstream's function reads neither of these.
  tensor.offset = 0;
  if (tensor.getRank())
    tensor.strides.back() = 1;
  SmallVector<Slot> extents(tensor.getRank());
  if (!loadFrom(t, slots[Box], getIntegerType(t, 64), extents))
    return false;
  Indices box;
  for (const Slot &extent : extents) {
    if (!t.requireDefined(extent, "as a size"))
      return false;
    box.push_back(extent.bits);
  }
  return createTensorMap(t, tensor,
                         {box, {}, slots[Swizzle].bits, slots[Fill].bits != 0},
                         map) &&
         takeAddress(t, map, slots.back().bits);
}

} // namespace cg::interp
