// Ops that parse in their old form, and would then fail to verify.

#include "Upgrade.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace cg;

/// A fill used to convert its value.
static bool castFillValue(linalg::FillOp fill) {
  if (fill->getNumOperands() != 2)
    return false;
  Value value = fill->getOperand(0);
  Type element = getElementTypeOrSelf(fill->getOperand(1));
  if (value.getType() == element || !value.getType().isIntOrIndexOrFloat() ||
      !element.isIntOrIndexOrFloat())
    return false;
  OpBuilder builder(fill);
  value = convertScalarToDtype(builder, fill.getLoc(), value, element,
                               /*isUnsignedCast=*/false);
  auto converted =
      linalg::FillOp::create(builder, fill.getLoc(), fill.getResultTypes(),
                             value, fill->getOperand(1));
  converted->setDiscardableAttrs(fill->getDiscardableAttrDictionary());
  fill->replaceAllUsesWith(converted);
  fill.erase();
  return true;
}

/// The body of a map used to have no argument for the output.
static bool addMapOutput(linalg::MapOp map) {
  Region &body = map->getRegion(0);
  if (body.empty() || body.getNumArguments() + 1 != map->getNumOperands())
    return false;
  body.addArgument(getElementTypeOrSelf(map->getOperands().back()),
                   map.getLoc());
  return true;
}

template <typename ExpandOp>
static void inferOutputShape(ExpandOp expand) {
  ShapedType source = expand.getSrcType(), result = expand.getResultType();
  auto groups = expand.getReassociationIndices();
  auto isAxis = [&](int64_t axis) {
    return axis >= 0 && axis < result.getRank();
  };
  if (!expand.getStaticOutputShape().empty() ||
      int64_t(groups.size()) != source.getRank() ||
      !llvm::all_of(groups,
                    [&](auto &group) { return llvm::all_of(group, isAxis); }))
    return;
  OpBuilder builder(expand);
  Location loc = expand.getLoc();
  for (auto [axis, group] : llvm::enumerate(groups)) {
    auto isDynamic = [&](int64_t dim) { return result.isDynamicDim(dim); };
    // With several, the verifier says that the sizes are missing.
    if (llvm::count_if(group, isDynamic) != 1)
      continue;
    int64_t known = 1;
    for (int64_t dim : group)
      known *= isDynamic(dim) ? 1 : result.getDimSize(dim);
    Value whole =
        linalg::createOrFoldDimOp(builder, loc, expand.getSrc(), axis);
    expand.getOutputShapeMutable().append(builder.createOrFold<arith::DivUIOp>(
        loc, whole, arith::ConstantIndexOp::create(builder, loc, known)));
  }
  expand.setStaticOutputShape(result.getShape());
}

LogicalResult cg::upgradeOps(Operation *root, UpgradeLog &log) {
  auto upgrade = [&](Operation *op) -> WalkResult {
    if (auto fill = dyn_cast<linalg::FillOp>(op)) {
      if (castFillValue(fill))
        log.upgraded.insert("linalg.fill with a value of another type");
    } else if (auto map = dyn_cast<linalg::MapOp>(op)) {
      if (addMapOutput(map))
        log.upgraded.insert("linalg.map");
    } else if (auto tensorExpand = dyn_cast<tensor::ExpandShapeOp>(op)) {
      inferOutputShape(tensorExpand);
    } else if (auto memrefExpand = dyn_cast<memref::ExpandShapeOp>(op)) {
      inferOutputShape(memrefExpand);
    } else {
      return upgradeTosaOp(op, log);
    }
    return success();
  };
  return failure(root->walk(upgrade).wasInterrupted());
}
