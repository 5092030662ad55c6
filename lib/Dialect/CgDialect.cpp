// The dialect and its attributes.

#include "CgDialect.h"

#include "Targets.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace cg;

#include "Dialect/CgDialect.cpp.inc"
#include "Dialect/CgEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/CgAttrs.cpp.inc"

namespace {
struct CgInliner final : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  /// A binding describes an argument, so it cannot leave its function.
  bool isLegalToInline(Operation *op, Region *, bool,
                       IRMapping &) const override {
    return !isa<BindingOp>(op);
  }
};
} // namespace

void CgDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Dialect/CgAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "Dialect/CgOps.cpp.inc"
      >();
  addInterfaces<CgInliner>();
}

LogicalResult CgDialect::verifyOperationAttribute(Operation *op,
                                                  NamedAttribute attr) {
  if (attr.getName() == targetAttrName && !isa<TargetAttr>(attr.getValue()))
    return op->emitError() << targetAttrName << " must be a #cg.target";
  if (attr.getName() == strategyAttrName && !isa<StrategyAttr>(attr.getValue()))
    return op->emitError() << strategyAttrName << " must be a #cg.strategy";
  return success();
}

LogicalResult CgDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                  unsigned argIndex,
                                                  NamedAttribute attr) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function)
    return success();
  Type type = function.getArgumentTypes()[argIndex];
  if (attr.getName() == accessAttrName && !isa<AccessAttr>(attr.getValue()))
    return op->emitError() << accessAttrName << " must be a #cg.access";
  if (attr.getName() == constantAttrName) {
    auto slot = dyn_cast<IntegerAttr>(attr.getValue());
    if (!slot || slot.getValue().isNegative() || !type.isIntOrIndexOrFloat())
      return op->emitError() << constantAttrName
                             << " must be a slot number on a scalar argument";
  }
  return success();
}

LogicalResult TargetAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 StringRef arch) {
  if (!findTarget(arch))
    return emitError() << describeUnknownArch(arch);
  return success();
}

LogicalResult StrategyAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                   StrategyKind kind, ArrayRef<int64_t> tile,
                                   int64_t threads, int64_t stages) {
  constexpr int64_t maxTile = 1 << 16, maxStages = 16;
  bool general = kind == StrategyKind::General;
  for (int64_t size : tile) {
    if (size < 0 || size > maxTile)
      return emitError() << "tile size " << size << " is not between 0 and "
                         << maxTile;
    if (kind == StrategyKind::TensorCore && !isVectorTileSize(size))
      return emitError() << "tile size " << size
                         << " is neither a power of two nor a multiple of 64";
    if (!general && kind != StrategyKind::TensorCore &&
        !llvm::isPowerOf2_64(size))
      return emitError() << "tile size " << size << " is not a power of two";
  }
  if (threads < 1)
    return emitError() << "a workgroup needs at least one thread";
  if (!general && !llvm::isPowerOf2_64(threads))
    return emitError() << "thread count " << threads
                       << " is not a power of two";
  if (stages < 1 || stages > maxStages)
    return emitError() << "stage count " << stages << " is not between 1 and "
                       << maxStages;
  return success();
}
