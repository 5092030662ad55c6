// The types of bufferized subspans, and of the views made of them.

#include "Foreign/Syntax/ForeignTypes.h"
#include "Iree.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace cg;

static bool isGlobalSpace(Attribute space) {
  if (auto named = dyn_cast<gpu::AddressSpaceAttr>(space))
    return named.getValue() == gpu::AddressSpace::Global;
  if (auto named = dyn_cast<spirv::StorageClassAttr>(space))
    return named.getValue() == spirv::StorageClass::StorageBuffer ||
           named.getValue() == spirv::StorageClass::Uniform;
  return isa<DescriptorTypeAttr, amdgpu::AddressSpaceAttr>(space);
}

void cg::removeGlobalMemorySpaces(Operation *root) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](MemRefType type) -> std::optional<Type> {
    if (!type.getMemorySpace() || !isGlobalSpace(type.getMemorySpace()))
      return std::nullopt;
    return MemRefType(MemRefType::Builder(type).setMemorySpace({}));
  });
  replacer.addReplacement([](RankedTensorType type) -> std::optional<Type> {
    if (!isa_and_present<gpu::AddressSpaceAttr>(type.getEncoding()))
      return std::nullopt;
    return type.dropEncoding();
  });
  replacer.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

static bool isThroughDescriptor(Value base) {
  auto memref = dyn_cast<MemRefType>(base.getType());
  return memref &&
         isa_and_present<amdgpu::AddressSpaceAttr>(memref.getMemorySpace());
}

/// Has `read` check each dimension, and give zeros outside.
static void checkAllDimensions(vector::TransferReadOp read) {
  VectorType type = read.getVectorType();
  SmallVector<int64_t> shape(read.getIndices().size() - type.getRank(), 1);
  llvm::append_range(shape, type.getShape());
  IRRewriter rewriter(read);
  Value whole = vector::TransferReadOp::create(
      rewriter, read.getLoc(), VectorType::get(shape, type.getElementType()),
      read.getBase(), read.getIndices(),
      arith::ConstantOp::create(rewriter, read.getLoc(),
                                rewriter.getZeroAttr(type.getElementType())));
  rewriter.replaceOpWithNewOp<vector::ShapeCastOp>(read, type, whole);
}

/// The lowering of a gather adds each linear offset to the last index.
static void carryLastIndex(vector::LoadOp load) {
  MemRefType type = load.getMemRefType();
  if (load.getVectorType().getNumElements() != 1 || type.getRank() < 2 ||
      !memref::isStaticShapeAndContiguousRowMajor(type) ||
      !type.getNumElements())
    return;
  ImplicitLocOpBuilder builder(load.getLoc(), load);
  SmallVector<Value> index(load.getIndices());
  for (int64_t dim = type.getRank() - 1; dim > 0; --dim) {
    Value size = arith::ConstantIndexOp::create(builder, type.getDimSize(dim));
    index[dim - 1] = arith::AddIOp::create(
        builder, index[dim - 1],
        arith::DivUIOp::create(builder, index[dim], size));
    index[dim] = arith::RemUIOp::create(builder, index[dim], size);
  }
  load.getIndicesMutable().assign(index);
}

void cg::keepCheckedLoads(Operation *root) {
  root->walk([](vector::LoadOp load) {
    if (!isThroughDescriptor(load.getBase()))
      carryLastIndex(load);
  });
  root->walk([](Operation *load) {
    if (auto read = dyn_cast<vector::TransferReadOp>(load);
        read && isThroughDescriptor(read.getBase()) && !read.getMask() &&
        !read.isMasked() && !read.hasOutOfBoundsDim() &&
        read.getPermutationMap().isMinorIdentity() &&
        read.getShapedType().getElementType().isIntOrFloat())
      return checkAllDimensions(read);
    if (!isa<memref::LoadOp, vector::LoadOp>(load))
      return;
    auto memref = cast<MemRefType>(load->getOperand(0).getType());
    auto vector = dyn_cast<VectorType>(load->getResult(0).getType());
    if (!isThroughDescriptor(load->getOperand(0)) ||
        !memref.getElementType().isIntOrFloat() ||
        memref.getElementTypeBitWidth() % 8 ||
        (vector && vector.getRank() != 1))
      return;
    IRRewriter rewriter(load);
    SmallVector<Value> index;
    for (Value position : load->getOperands().drop_front())
      index.push_back(arith::IndexCastOp::create(
          rewriter, load->getLoc(), rewriter.getI32Type(), position));
    rewriter.replaceOpWithNewOp<amdgpu::RawBufferLoadOp>(
        load, load->getResult(0).getType(), load->getOperand(0), index,
        /*boundsCheck=*/true, /*indexOffset=*/nullptr, /*sgprOffset=*/nullptr);
  });
}

LogicalResult cg::removeBufferDescriptors(Operation *root) {
  auto remove = [](amdgpu::FatRawBufferCastOp cast) -> WalkResult {
    Value source = cast.getSource();
    while (auto earlier = source.getDefiningOp<memref::CastOp>())
      source = earlier.getSource();
    if (cast.getValidBytes() ||
        !memref::CastOp::areCastCompatible(source.getType(), cast.getType()))
      return emitError(cast.getLoc(), "cannot import a buffer descriptor that "
                                      "is not for the whole of a subspan");
    OpBuilder builder(cast);
    cast.replaceAllUsesWith(builder.createOrFold<memref::CastOp>(
        cast.getLoc(), cast.getType(), source));
    cast.erase();
    return WalkResult::advance();
  };
  return failure(root->walk(remove).wasInterrupted());
}

/// Takes `shift` off the static offset of `subspan`, and of each view made of
/// it.
static LogicalResult shiftOffsets(Value subspan, int64_t shift) {
  for (SmallVector<Value> views = {subspan}; !views.empty();) {
    Value view = views.pop_back_val();
    auto type = dyn_cast<MemRefType>(view.getType());
    SmallVector<int64_t> strides;
    int64_t offset;
    if (!type || failed(type.getStridesAndOffset(strides, offset)))
      continue;
    if (ShapedType::isStatic(offset) && ShapedType::isStatic(shift))
      view.setType(MemRefType(MemRefType::Builder(type).setLayout(
          StridedLayoutAttr::get(view.getContext(), offset - shift, strides))));
    for (Operation *user : view.getUsers()) {
      if (auto cast = dyn_cast<memref::ReinterpretCastOp>(user))
        return emitError(
            cast.getLoc(),
            "cannot tell whether this offset counts from the binding or "
            "from the subspan, whose type has an offset too");
      auto derived = dyn_cast<ViewLikeOpInterface>(user);
      // A base buffer has no offset, and other dialects make their own.
      if (derived && derived.getViewSource() == view &&
          !isa<memref::ExtractStridedMetadataOp>(user) &&
          user->getName().getDialectNamespace() == "memref")
        views.push_back(derived.getViewDest());
    }
  }
  return success();
}

LogicalResult cg::replaceMemrefSubspan(Value subspan, Value dense) {
  // The alignment is that of the binding, which the view may lack.
  for (Operation *user : llvm::to_vector(subspan.getUsers())) {
    if (isa<memref::AssumeAlignmentOp>(user)) {
      user->replaceAllUsesWith(ValueRange(subspan));
      user->erase();
    }
  }
  auto type = cast<MemRefType>(subspan.getType());
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (succeeded(type.getStridesAndOffset(strides, offset)) && offset != 0 &&
      failed(shiftOffsets(subspan, offset)))
    return failure();
  if (!memref::CastOp::areCastCompatible(dense.getType(), subspan.getType()))
    return emitError(subspan.getLoc())
           << "a subspan has to be dense, and " << type << " is not";
  OpBuilder builder(subspan.getDefiningOp());
  subspan.replaceAllUsesWith(builder.createOrFold<memref::CastOp>(
      subspan.getLoc(), subspan.getType(), dense));
  return success();
}
