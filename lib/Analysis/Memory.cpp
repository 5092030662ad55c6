#include "Memory.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVTypes.h"

using namespace mlir;
using namespace cg;

MemorySpace cg::getMemorySpace(uint64_t addressSpace) {
  if (addressSpace == 3)
    return MemorySpace::Shared;
  return addressSpace == 5 ? MemorySpace::Private : MemorySpace::Global;
}

MemorySpace cg::getMemorySpace(spirv::StorageClass storage) {
  switch (storage) {
  case spirv::StorageClass::Workgroup:
    return MemorySpace::Shared;
  case spirv::StorageClass::StorageBuffer:
  case spirv::StorageClass::PhysicalStorageBuffer:
  case spirv::StorageClass::CrossWorkgroup:
  case spirv::StorageClass::Uniform:
    return MemorySpace::Global;
  default:
    return MemorySpace::Private;
  }
}

MemorySpace cg::getMemorySpace(Attribute space) {
  if (auto number = dyn_cast_or_null<IntegerAttr>(space))
    return getMemorySpace(number.getValue().getLimitedValue());
  if (auto storage = dyn_cast_or_null<spirv::StorageClassAttr>(space))
    return getMemorySpace(storage.getValue());
  auto named = dyn_cast_or_null<gpu::AddressSpaceAttr>(space);
  if (!named || named.getValue() == gpu::AddressSpace::Global)
    return MemorySpace::Global;
  return named.getValue() == gpu::AddressSpace::Workgroup
             ? MemorySpace::Shared
             : MemorySpace::Private;
}

std::optional<MemorySpace> cg::getMemorySpace(Type type) {
  if (auto buffer = dyn_cast<BaseMemRefType>(type))
    return getMemorySpace(buffer.getMemorySpace());
  if (auto vector = dyn_cast<VectorType>(type))
    type = vector.getElementType();
  if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(type))
    return getMemorySpace(pointer.getAddressSpace());
  if (auto pointer = dyn_cast<spirv::PointerType>(type))
    return getMemorySpace(pointer.getStorageClass());
  return std::nullopt;
}

StringRef cg::getName(MemorySpace space) {
  return std::array{"global", "shared", "private"}[unsigned(space)];
}

bool cg::isSharedMemory(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  return type && isSharedMemory(type);
}

bool cg::isSharedMemory(MemRefType type) {
  return getMemorySpace(type.getMemorySpace()) == MemorySpace::Shared;
}

Value cg::getRootBuffer(Value buffer) {
  while (Operation *op = buffer.getDefiningOp()) {
    if (auto view = dyn_cast<ViewLikeOpInterface>(op))
      buffer = view.getViewSource();
    else if (isa<memref::ExtractStridedMetadataOp, memref::TransposeOp>(op))
      buffer = op->getOperand(0);
    else
      break;
  }
  return buffer;
}

static int64_t sumByteSizes(TypeRange types) {
  int64_t bytes = 0;
  for (Type type : types)
    bytes += getByteSize(type);
  return bytes;
}

int64_t cg::getByteSize(Type type) {
  if (type.isIntOrFloat())
    return llvm::PowerOf2Ceil(
        llvm::divideCeil(type.getIntOrFloatBitWidth(), 8));
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.getNumElements() * getByteSize(vector.getElementType());
  if (auto complex = dyn_cast<ComplexType>(type))
    return 2 * getByteSize(complex.getElementType());
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type))
    return array.getNumElements() * getByteSize(array.getElementType());
  if (auto array = dyn_cast<spirv::ArrayType>(type))
    return array.getNumElements() * getByteSize(array.getElementType());
  if (auto members = dyn_cast<LLVM::LLVMStructType>(type))
    return sumByteSizes(members.getBody());
  if (auto members = dyn_cast<spirv::StructType>(type))
    return sumByteSizes(members.getElementTypes());
  return 8;
}

std::optional<int64_t> cg::getBufferBytes(MemRefType type) {
  SmallVector<int64_t> strides;
  int64_t last;
  if (!type.hasStaticShape() || failed(type.getStridesAndOffset(strides, last)))
    return std::nullopt;
  if (type.getNumElements() == 0)
    return 0;
  if (ShapedType::isDynamic(last) || ShapedType::isDynamicShape(strides))
    return std::nullopt;
  for (auto [size, stride] : llvm::zip_equal(type.getShape(), strides))
    last += (size - 1) * stride;
  return (last + 1) * getByteSize(type.getElementType());
}

bool cg::hasDynamicShape(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  if (!type || type.hasStaticShape())
    return false;
  auto buffer = dyn_cast<MemRefType>(type);
  return !buffer || buffer.getRank() != 1 ||
         !buffer.getElementType().isInteger(8) || !isSharedMemory(buffer) ||
         getRootBuffer(value).getDefiningOp<memref::AllocOp>();
}

llvm::SmallBitVector cg::findDroppedDims(memref::SubViewOp op) {
  MemRefType result = op.getType();
  MemRefType whole = memref::SubViewOp::inferResultType(
      op.getSourceType(), op.getStaticOffsets(), op.getStaticSizes(),
      op.getStaticStrides());
  SmallVector<int64_t> strides = whole.getStridesAndOffset().first,
                       keptStrides = result.getStridesAndOffset().first;
  llvm::SmallBitVector dropped(whole.getRank());
  // The strides say which of several dimensions of size 1 is kept.
  for (bool byStrides : {true, false}) {
    int64_t kept = 0;
    for (auto [dim, size] : llvm::enumerate(whole.getShape())) {
      dropped[dim] =
          size == 1 &&
          (kept == result.getRank() || result.getDimSize(kept) != 1 ||
           (byStrides && strides[dim] != keptStrides[kept]));
      kept += !dropped[dim] && kept < result.getRank();
    }
    if (whole.getRank() - int64_t(dropped.count()) == result.getRank())
      break;
  }
  return dropped;
}
