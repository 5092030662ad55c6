// The part of `HostTranslator` that makes, copies, reads and writes buffers.

#include "Constants.h"
#include "HostTranslator.h"
#include "cg/Emit/EntrySignature.h"

using namespace mlir;
using namespace cg;

FailureOr<BufferView>
HostTranslator::makeView(Type type, ValueRange dynamicSizes, Location loc) {
  std::vector<Expr> sizes;
  auto dynamicSize = dynamicSizes.begin();
  if (auto memref = dyn_cast<MemRefType>(type);
      memref && !memref.getLayout().isIdentity())
    return emitError(loc) << "a bundle cannot allocate the layout of " << type;
  FailureOr<Port> port = getPort(type, loc);
  if (failed(port))
    return failure();
  sizes.reserve(port->shape.size());
  for (const std::optional<Expr> &extent : port->shape)
    sizes.push_back(extent ? *extent : getScalar(*dynamicSize++));
  return BufferView::getDense(nextNumber++, port->element, std::move(sizes));
}

FailureOr<BufferView> HostTranslator::toView(const HostValue &value, Type type,
                                             Location loc) {
  if (const auto *view = std::get_if<BufferView>(&value))
    return *view;
  FailureOr<BufferView> view = makeView(type, {}, loc);
  if (succeeded(view)) {
    (void)append(command::Allocate{view->buffer, view->element, 1, {}});
    (void)append(command::Store{std::get<Expr>(value), *view});
  }
  return view;
}

BufferView HostTranslator::getElementView(Value memref,
                                          ValueRange indices) const {
  const BufferView &view = getView(memref);
  Expr offset = view.offset;
  for (auto [index, stride] : llvm::zip(indices, view.strides))
    offset = offset + getScalar(index) * stride;
  return {view.buffer, view.element, offset, {}, {}};
}

LogicalResult HostTranslator::translateAlloc(Operation *op,
                                             ValueRange dynamicSizes) {
  FailureOr<BufferView> view =
      makeView(op->getResult(0).getType(), dynamicSizes, op->getLoc());
  if (failed(view))
    return failure();
  (void)define(op->getResult(0), *view);
  return append(command::Allocate{
      view->buffer, view->element, view->getNumElements(), {}});
}

LogicalResult HostTranslator::translateCopy(Operation *op, Value source,
                                            Value target) {
  for (const BufferView *view : {&getView(source), &getView(target)}) {
    // What depends on the inputs' shapes is checked when the copy runs.
    Shape sizes, strides;
    for (auto [size, stride] :
         llvm::zip(llvm::reverse(view->sizes), llvm::reverse(view->strides))) {
      if (!size.getLiteral() || !stride.getLiteral())
        break;
      sizes.insert(sizes.begin(), *size.getLiteral());
      strides.insert(strides.begin(), *stride.getLiteral());
    }
    if (!isRowMajor(sizes, strides))
      return refuseOnHost(op) << ", as a view is not contiguous";
  }
  return append(command::Copy{getView(source), getView(target)});
}

LogicalResult HostTranslator::visit(memref::GetGlobalOp getGlobal) {
  auto global = symbols.lookupNearestSymbolFrom<memref::GlobalOp>(
      getGlobal, getGlobal.getNameAttr());
  if (auto found = globals.find(global); found != globals.end())
    return define(getGlobal, found->second);
  if (global.isExternal())
    return refuseOnHost(getGlobal) << ", as its global is only declared";
  FailureOr<BufferView> view = makeView(global.getType(), {}, global.getLoc());
  if (failed(view))
    return failure();
  FailureOr<std::string> contents =
      global.isUninitialized()
          ? std::string()
          : getConstantBytes(*global.getInitialValue(), view->element,
                             global.getLoc());
  if (failed(contents))
    return failure();
  program.commands.push_back(
      {command::Allocate{view->buffer, view->element, view->getNumElements(),
                         std::move(*contents)}});
  return define(getGlobal, globals[global] = *view);
}

LogicalResult HostTranslator::visit(memref::DimOp dim) {
  const BufferView &view = getView(dim.getSource());
  std::optional<uint64_t> axis = getScalar(dim.getIndex()).getLiteral();
  if (!axis || *axis >= view.sizes.size())
    return refuseOnHost(dim) << ", as its index is no constant axis";
  return define(dim, view.sizes[*axis]);
}

LogicalResult HostTranslator::visit(memref::ExtractStridedMetadataOp metadata) {
  const BufferView &view = getView(metadata.getSource());
  if (view.sizes.size() != metadata.getSizes().size())
    return refuseOnHost(metadata) << " for a memref of vectors";
  Values results = {BufferView::getDense(view.buffer, view.element, {}),
                    view.offset};
  llvm::append_range(results, view.sizes);
  llvm::append_range(results, view.strides);
  return define(metadata.getResults(), results);
}

LogicalResult HostTranslator::visit(memref::LoadOp load) {
  if (isa<VectorType>(load.getType()))
    return refuseOnHost(load) << " for a vector";
  int64_t variable = nextNumber++;
  (void)define(load, Expr::get(Expr::Kind::Scalar, Expr(variable)));
  return append(command::Load{
      variable, getElementView(load.getMemRef(), load.getIndices())});
}

LogicalResult HostTranslator::visit(memref::StoreOp store) {
  return append(
      command::Store{getScalar(store.getValue()),
                     getElementView(store.getMemRef(), store.getIndices())});
}
