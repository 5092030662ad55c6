// The types of bufferized subspans, and of the views made of them.

#include "Foreign/Syntax/ForeignTypes.h"
#include "Iree.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace cg;

void cg::removeGlobalMemorySpaces(Operation *root) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](MemRefType type) -> std::optional<Type> {
    auto space =
        dyn_cast_if_present<gpu::AddressSpaceAttr>(type.getMemorySpace());
    if (!isa_and_present<DescriptorTypeAttr, amdgpu::AddressSpaceAttr>(
            type.getMemorySpace()) &&
        (!space || space.getValue() != gpu::AddressSpace::Global))
      return std::nullopt;
    return MemRefType(MemRefType::Builder(type).setMemorySpace({}));
  });
  replacer.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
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
