#include "Layout.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVTypes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace cg::interp {

constexpr int64_t maxVariableBytes = int64_t{1} << 36;

Type getPointee(Type pointer) {
  return cast<spirv::PointerType>(pointer).getPointeeType();
}

/// 0 unless `type` is a leaf.
static int64_t countLeafScalars(Type type, int64_t subgroupSize) {
  if (!ScalarType::find(type))
    return 0;
  if (auto matrix = dyn_cast<spirv::CooperativeMatrixType>(type))
    return llvm::divideCeil(getSaturatedProduct(matrix.getShape()),
                            subgroupSize);
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

static std::optional<SpirvLayout> layOutMembers(spirv::StructType record,
                                                int64_t subgroupSize) {
  SmallVector<spirv::StructType::MemberDecorationInfo> decorations;
  record.getMemberDecorations(decorations);
  for (const auto &each : decorations)
    if (each.decoration == spirv::Decoration::MatrixStride ||
        each.decoration == spirv::Decoration::RowMajor)
      return std::nullopt;
  SpirvLayout layout;
  for (auto [index, member] : llvm::enumerate(record.getElementTypes())) {
    std::optional<SpirvLayout> own = SpirvLayout::of(member, subgroupSize);
    if (!own)
      return std::nullopt;
    layout.offsets.push_back(record.hasOffset()
                                 ? record.getMemberOffset(index)
                                 : llvm::alignTo(layout.bytes, own->alignment));
    layout.bytes = std::max(layout.bytes, layout.offsets.back() + own->bytes);
    layout.alignment = std::max(layout.alignment, own->alignment);
    layout.narrowest = std::min(layout.narrowest, own->narrowest);
  }
  return layout;
}

std::optional<SpirvLayout> SpirvLayout::of(Type type, int64_t subgroupSize) {
  if (int64_t count = countLeafScalars(type, subgroupSize)) {
    unsigned bits = 1 << ScalarType::of(type).getLog2StorageBits();
    if (bits < 8 || count > maxVariableBytes / bits)
      return std::nullopt;
    int64_t bytes = count * bits / 8;
    return SpirvLayout{bytes, static_cast<int64_t>(llvm::PowerOf2Ceil(bytes)),
                       bits, bits / 8};
  }
  if (auto record = dyn_cast<spirv::StructType>(type))
    return layOutMembers(record, subgroupSize);
  if (!isa<spirv::ArrayType, spirv::RuntimeArrayType, spirv::MatrixType>(type))
    return std::nullopt;
  auto composite = cast<spirv::CompositeType>(type);
  std::optional<SpirvLayout> each =
      of(composite.getElementType(0), subgroupSize);
  if (!each)
    return std::nullopt;
  int64_t stride = TypeSwitch<Type, int64_t>(type)
                       .Case<spirv::ArrayType, spirv::RuntimeArrayType>(
                           [](auto array) { return array.getArrayStride(); })
                       .Default(int64_t{0});
  if (!stride)
    stride = llvm::alignTo(each->bytes, each->alignment);
  int64_t count =
      isa<spirv::RuntimeArrayType>(type) ? 0 : composite.getNumElements();
  int64_t bytes = getSaturatedProduct({stride, count});
  if (bytes > maxVariableBytes)
    return std::nullopt;
  return SpirvLayout{bytes, each->alignment, each->narrowest, stride};
}

std::optional<SpirvLayout> SpirvLayout::require(Decoder &d, Type type) {
  std::optional<SpirvLayout> layout = of(type, d.machine.subgroupSize);
  if (!layout)
    d.emitUnsupported(llvm::formatv("on memory of the type '{0}'", type));
  return layout;
}

static void appendLeaves(Type type, int64_t offset, int64_t subgroupSize,
                         SmallVectorImpl<SpirvLeaf> &leaves) {
  if (int64_t count = countLeafScalars(type, subgroupSize))
    return leaves.push_back(
        {offset, ScalarType::of(type), static_cast<uint32_t>(count)});
  if (isa<spirv::RuntimeArrayType>(type))
    return;
  SpirvLayout layout = *SpirvLayout::of(type, subgroupSize);
  auto composite = cast<spirv::CompositeType>(type);
  for (unsigned i = 0; i < composite.getNumElements(); ++i)
    appendLeaves(composite.getElementType(i),
                 offset + (layout.offsets.empty() ? i * layout.stride
                                                  : layout.offsets[i]),
                 subgroupSize, leaves);
}

SmallVector<SpirvLeaf> listLeaves(Type type, int64_t subgroupSize) {
  SmallVector<SpirvLeaf> leaves;
  appendLeaves(type, 0, subgroupSize, leaves);
  return leaves;
}

} // namespace cg::interp
