// The part of `HostTranslator` for the functions that a bundle's host provides.

#include "HostTranslator.h"
#include "Runtime/RunnerLibrary.h"
#include "cg/Emit/EntrySignature.h"

using namespace mlir;
using namespace cg;

static std::optional<command::LogFormat> getLogFormat(Attribute entry,
                                                      Location loc) {
  auto parts = dyn_cast<ArrayAttr>(entry);
  if (!parts || parts.empty() || !isa<StringAttr>(parts[0]))
    return std::nullopt;
  command::LogFormat format{cast<StringAttr>(parts[0]).str(), {}};
  for (Attribute part : parts.getValue().drop_front()) {
    auto type = dyn_cast<TypeAttr>(part);
    if (!type)
      return std::nullopt;
    FailureOr<ElementType> element = getHostElementType(type.getValue(), loc);
    if (failed(element))
      return std::nullopt;
    format.operands.push_back(*element);
  }
  return format.isValid() ? std::optional(format) : std::nullopt;
}

LogicalResult HostTranslator::translatePrintLog(func::CallOp call) {
  auto entries = call->getAttrOfType<ArrayAttr>(printLogFormatsAttrName);
  command::PrintLog print{getView(call.getOperand(0)), {}};
  if (!entries || !print.isValid())
    return refuseOnHost(call) << ", as it has no formats, or no log";
  for (Attribute entry : entries) {
    auto format = getLogFormat(entry, call.getLoc());
    if (!format)
      return refuseOnHost(call) << ", as " << entry << " is no format";
    print.formats.push_back(*format);
  }
  return append(std::move(print));
}

LogicalResult HostTranslator::translateLibraryCall(func::CallOp call) {
  using enum RunnerFunction::Kind;
  auto type = call.getNumOperands() == 1 && call.getNumResults() == 0
                  ? dyn_cast<BaseMemRefType>(call.getOperand(0).getType())
                  : nullptr;
  bool takesBuffer = type && type.getElementType().isIntOrIndexOrFloat();
  if (takesBuffer && call.getCallee() == printLogFunctionName)
    return translatePrintLog(call);
  std::optional function = RunnerFunction::find(call.getCallee());
  if (!takesBuffer || !function ||
      !llvm::is_contained({PrintMemref, PrintShape}, function->kind))
    return refuseOnHost(call)
           << ", as " << call.getCalleeAttr() << " has no body";
  const BufferView &view = getView(call.getOperand(0));
  command::PrintMemref print{view, function->getTitle().str(), std::nullopt};
  if (function->kind == PrintMemref)
    print.conversion = function->getConversion(view.element.isFloat());
  return append(std::move(print));
}
