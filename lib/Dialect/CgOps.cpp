#include "CgDialect.h"

#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace cg;

#define GET_OP_CLASSES
#include "Dialect/CgOps.cpp.inc"

namespace {
/// What a binding writes to: this keeps the op alive and aliases no buffer.
struct SignatureResource : SideEffects::Resource::Base<SignatureResource> {
  StringRef getName() final { return "cg.signature"; }
};
} // namespace

void BindingOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Write::get(), SignatureResource::get());
}

LogicalResult BindingOp::verify() {
  auto argument = dyn_cast<BlockArgument>(getView());
  if (!argument || !isa<FunctionOpInterface>((*this)->getParentOp()) ||
      argument.getOwner() != (*this)->getBlock())
    return emitOpError("must describe an argument in its function's entry "
                       "block");
  MemRefType type = getView().getType();
  if (!type.getLayout().isIdentity())
    return emitOpError("needs a view with the identity layout");
  if (!getSizes().empty() && getSizes().size() != type.getNumDynamicDims())
    return emitOpError() << "has " << getSizes().size() << " sizes for "
                         << type.getNumDynamicDims() << " dynamic dimensions";
  if (!llvm::isPowerOf2_64(getAlignment()))
    return emitOpError() << "alignment " << getAlignment()
                         << " is not a power of two";
  return success();
}

LogicalResult DispatchOp::verify() {
  if (!llvm::equal(getOutputs().getTypes(), getResultTypes()))
    return emitOpError("needs a destination of the same type for each result");
  return success();
}

LogicalResult DispatchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto callee = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
      *this, getCalleeAttr());
  if (!callee || callee.isExternal())
    return emitOpError() << "'" << getCallee() << "' is not a defined function";
  if (!llvm::equal(callee.getArgumentTypes(), getInputs().getTypes()) ||
      !llvm::equal(callee.getResultTypes(), getResultTypes()))
    return emitOpError() << "does not match the type of '" << getCallee()
                         << "'";
  return success();
}

LogicalResult PaddedViewOp::verify() {
  MemRefType source = getSource().getType(), padded = getType();
  if (!source.getLayout().isIdentity() || !padded.getLayout().isIdentity() ||
      source.getMemorySpace() != padded.getMemorySpace())
    return emitOpError("needs dense buffers in one memory space");
  auto holdsSource = [](int64_t size, int64_t low, int64_t whole) {
    return low >= 0 && low <= whole - size;
  };
  if (!llvm::all_of_zip(source.getShape(), getLow(), padded.getShape(),
                        holdsSource))
    return emitOpError("needs a result that holds the source at `low`");
  if (source.getRank() == 0 ||
      source.getShape().back() != padded.getShape().back())
    return emitOpError("needs a last dimension without a border");
  return success();
}
