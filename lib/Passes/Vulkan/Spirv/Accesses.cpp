#include "Accesses.h"

#include "Dialect/Targets.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Vulkan/Integers/Indices.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace cg;

bool KernelBuffer::isRead() const {
  return llvm::any_of(accesses, std::mem_fn(&BufferAccess::reads));
}

bool KernelBuffer::isWritten() const {
  return llvm::any_of(accesses, std::mem_fn(&BufferAccess::writes));
}

int64_t cg::countScalars(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

/// What `view` is a view of, if SPIR-V can have a variable for that.
static Value findRoot(Value view, gpu::GPUFuncOp kernel) {
  while (isa_and_nonnull<memref::ReinterpretCastOp, memref::CastOp,
                         memref::ExtractStridedMetadataOp,
                         memref::AssumeAlignmentOp, memref::MemorySpaceCastOp>(
      view.getDefiningOp()))
    view = view.getDefiningOp()->getOperand(0);
  Operation *source = view.getDefiningOp();
  auto type = dyn_cast<MemRefType>(view.getType());
  if (!source)
    return view.getParentBlock() == &kernel.front() ? view : nullptr;
  if (!type || !getBufferBytes(type))
    return nullptr;
  bool isVariable = isa<memref::AllocaOp, memref::GetGlobalOp>(source) ||
                    (isa<memref::AllocOp>(source) && isSharedMemory(type));
  return isVariable ? view : nullptr;
}

/// The position of `indices` of `view` among the scalars of its root; null if
/// that depends on a layout which only a descriptor could give.
static Value linearizeAccess(ImplicitLocOpBuilder &builder, Value view,
                             ValueRange indices) {
  while (isa_and_nonnull<memref::CastOp, memref::AssumeAlignmentOp,
                         memref::MemorySpaceCastOp>(view.getDefiningOp()))
    view = view.getDefiningOp()->getOperand(0);
  auto type = dyn_cast<MemRefType>(view.getType());
  if (!type || !type.isStrided())
    return nullptr;
  // The sum fits in 32 bits, so its terms may wrap.
  auto toWord = [&](OpFoldResult index) {
    return castInteger(
        builder,
        getValueOrCreateConstantIndexOp(builder, builder.getLoc(), index),
        builder.getI32Type());
  };
  SmallVector<OpFoldResult> terms;
  if (auto cast = view.getDefiningOp<memref::ReinterpretCastOp>()) {
    terms = cast.getMixedStrides();
    terms.push_back(cast.getMixedOffsets().front());
  } else {
    auto [strides, offset] = type.getStridesAndOffset();
    strides.push_back(offset);
    if (ShapedType::isDynamicShape(strides))
      return nullptr;
    terms = getAsIndexOpFoldResult(builder.getContext(), strides);
  }
  SmallVector<Value> factors = llvm::map_to_vector(terms, toWord);
  Value sum = factors.pop_back_val();
  for (auto [index, stride] : llvm::zip_equal(indices, factors))
    sum = builder.createOrFold<arith::AddIOp>(
        builder.createOrFold<arith::MulIOp>(toWord(index), stride), sum);
  return builder.createOrFold<arith::MulIOp>(
      sum, toWord(builder.getIndexAttr(countScalars(type.getElementType()))));
}

/// What `op` does at its address, without the index; none if it is no access
/// that SPIR-V has.
static std::optional<BufferAccess> describeAccess(Operation *op, Type element) {
  int64_t natural = llvm::MinAlign(getByteSize(element), maxAccessBytes);
  auto plain = [&](auto access, Type type) -> std::optional<BufferAccess> {
    auto vector = dyn_cast<VectorType>(type);
    if (vector && vector.getNumElements() != countScalars(element) &&
        vector.getRank() > 0 &&
        vector.getShape().back() != vector.getNumElements())
      return std::nullopt;
    bool reads = op->getNumResults() != 0;
    return BufferAccess{
        op,
        nullptr,
        countScalars(type),
        std::max<int64_t>(access.getAlignment().value_or(1), natural),
        reads,
        !reads};
  };
  // Vulkan wants each row of a matrix aligned, so a valid access is.
  auto matrix = [&](auto access) -> std::optional<BufferAccess> {
    if (access.getLeadDimension().getSExtValue() * getByteSize(element) %
            maxAccessBytes !=
        0)
      return std::nullopt;
    bool reads = op->getNumResults() != 0;
    return BufferAccess{op, nullptr, 0, maxAccessBytes, reads, !reads};
  };
  return TypeSwitch<Operation *, std::optional<BufferAccess>>(op)
      .Case<memref::LoadOp, vector::LoadOp>(
          [&](auto load) { return plain(load, load.getType()); })
      .Case<memref::StoreOp, vector::StoreOp>([&](auto store) {
        return plain(store, store.getValueToStore().getType());
      })
      .Case<gpu::SubgroupMmaLoadMatrixOp, gpu::SubgroupMmaStoreMatrixOp>(matrix)
      .Case<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(
          [&](auto) -> std::optional<BufferAccess> {
            bool isNative =
                isa<memref::GenericAtomicRMWOp>(op) || element.isInteger(32);
            if (!isNative || !element.isIntOrIndexOrFloat() ||
                (getByteSize(element) > 4 && !getTarget(op)->hasWideTypes))
              return std::nullopt;
            return BufferAccess{op, nullptr, 1, natural, true, true};
          })
      .Default(std::nullopt);
}

SmallVector<KernelBuffer> cg::findBuffers(gpu::GPUFuncOp kernel) {
  llvm::MapVector<const void *, KernelBuffer> buffers;
  auto getBuffer = [&](Value root) -> KernelBuffer & {
    auto global = root.getDefiningOp<memref::GetGlobalOp>();
    const void *key = global ? global.getNameAttr().getAsOpaquePointer()
                             : root.getAsOpaquePointer();
    Type scalar = getElementTypeOrSelf(getElementTypeOrSelf(root));
    return buffers.insert({key, {root, scalar, {}}}).first->second;
  };
  for (Value argument : kernel.getArguments().take_front(
           kernel.getFunctionType().getNumInputs()))
    if (isa<MemRefType>(argument.getType()))
      getBuffer(argument);
  kernel.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands()) {
      std::optional<Address> address = getAddress(operand);
      Value root = address ? findRoot(operand.get(), kernel) : nullptr;
      if (!root)
        continue;
      ImplicitLocOpBuilder builder(op->getLoc(), op);
      std::optional<BufferAccess> access =
          describeAccess(op, getElementTypeOrSelf(operand.get()));
      if (!access)
        continue;
      access->index = linearizeAccess(builder, operand.get(),
                                      OperandRange(address->indices));
      if (access->index)
        getBuffer(root).accesses.push_back(*access);
    }
  });
  return llvm::to_vector(llvm::make_second_range(buffers));
}
