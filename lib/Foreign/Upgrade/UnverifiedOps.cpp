// Ops that parse in their old form, and would then fail to verify.

#include "Foreign/Syntax/ForeignDialects.h"
#include "Upgrade.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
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

/// What today's op would call the function of an old `linalg.elemwise_*`.
static std::optional<linalg::ElementwiseKind> getElemwiseKind(Operation *op,
                                                              bool isUnary) {
  StringRef name = isUnary ? "exp" : "add";
  if (auto unary = op->getAttrOfType<linalg::UnaryFnAttr>("fun");
      unary && isUnary)
    name = stringifyEnum(unary.getValue());
  else if (auto binary = op->getAttrOfType<linalg::BinaryFnAttr>("fun");
           binary && !isUnary)
    name = stringifyEnum(binary.getValue());
  else if (op->hasAttr("fun"))
    return std::nullopt;
  return linalg::symbolizeElementwiseKind(name);
}

/// Whether upstream has a body for that function on this type.
static bool suitsElements(linalg::ElementwiseKind kind, Type type) {
  using enum linalg::ElementwiseKind;
  if (isa<FloatType>(type))
    return kind != div_unsigned;
  if (isa<ComplexType>(type))
    return llvm::is_contained({add, sub, mul, div}, kind);
  return type.isSignlessInteger() &&
         (llvm::is_contained(
              {add, mul, max_signed, min_signed, max_unsigned, min_unsigned},
              kind) ||
          (!type.isInteger(1) &&
           llvm::is_contained({sub, div, div_unsigned}, kind)));
}

/// `linalg.elemwise_*` cast each input to the type of the output, and took
/// scalars for whole operands. No named op does so today.
static LogicalResult rebuildElemwise(Operation *op) {
  bool isUnary = op->getName().getStringRef().ends_with("unary");
  std::optional<linalg::ElementwiseKind> kind = getElemwiseKind(op, isUnary);
  auto output = op->getNumOperands() == (isUnary ? 2 : 3)
                    ? dyn_cast<ShapedType>(op->getOperands().back().getType())
                    : ShapedType();
  if (!kind || !output || !output.hasRank() ||
      !suitsElements(*kind, output.getElementType()))
    return emitError(op->getLoc())
           << "the function and the operands of '"
           << op->getName().stripDialect() << "' do not go together";
  auto cast = op->getAttrOfType<linalg::TypeFnAttr>("cast");
  bool isUnsigned = cast && cast.getValue() == linalg::TypeFn::cast_unsigned;

  ImplicitLocOpBuilder builder(op->getLoc(), op);
  AffineMap whole = builder.getMultiDimIdentityMap(output.getRank());
  auto maps = llvm::map_to_vector(op->getOperandTypes(), [&](Type type) {
    auto shaped = dyn_cast<ShapedType>(type);
    return shaped && shaped.hasRank() && shaped.getRank() > 0
               ? whole
               : whole.getSubMap({});
  });
  auto buildBody = [&](OpBuilder &nested, Location loc, ValueRange elements) {
    // Upstream's builder takes its operands from the arguments of a block.
    Block body;
    ImplicitLocOpBuilder inner(loc, nested);
    inner.setInsertionPointToEnd(&body);
    for (size_t i = 0; i < elements.size(); ++i)
      body.addArgument(output.getElementType(), loc);
    linalg::ElementwiseOp::regionBuilder(
        inner, body,
        inner.getNamedAttr(
            "kind", linalg::ElementwiseKindAttr::get(op->getContext(), *kind)),
        [&] { return emitError(loc); });
    for (auto [argument, element] : llvm::zip(body.getArguments(), elements))
      argument.replaceAllUsesWith(convertScalarToDtype(
          nested, loc, element, output.getElementType(), isUnsigned));
    Block *target = nested.getInsertionBlock();
    target->getOperations().splice(target->end(), body.getOperations());
  };
  NamedAttrList others(op->getAttrDictionary());
  others.erase("fun");
  others.erase("cast");
  op->replaceAllUsesWith(linalg::GenericOp::create(
      builder, op->getResultTypes(), op->getOperands().drop_back(),
      op->getOperands().take_back(), maps,
      SmallVector<utils::IteratorType>(output.getRank(),
                                       utils::IteratorType::parallel),
      buildBody, others));
  op->erase();
  return success();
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

/// Later versions have other widths for a buffer's size and for an alignment.
static bool adjustWidths(Operation *op) {
  OpBuilder builder(op);
  if (op->getName().getStringRef() == "rocdl.make.buffer.rsrc" &&
      op->getNumOperands() == 4 && op->getOperand(2).getType().isInteger(32)) {
    op->setOperand(2, LLVM::ZExtOp::create(builder, op->getLoc(),
                                           builder.getI64Type(),
                                           op->getOperand(2)));
    return true;
  }
  auto alignment = op->getName().getStringRef().starts_with("llvm.intr.masked.")
                       ? op->getAttrOfType<IntegerAttr>("alignment")
                       : nullptr;
  if (!alignment || !alignment.getType().isInteger(64))
    return false;
  op->setAttr("alignment", builder.getI32IntegerAttr(alignment.getInt()));
  return true;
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
    } else if (op->getName().getDialectNamespace() == outdatedDialect &&
               op->getName().stripDialect().starts_with("linalg.elemwise_")) {
      op->getContext()->loadDialect<linalg::LinalgDialect>();
      return rebuildElemwise(op);
    } else if (adjustWidths(op)) {
      log.upgraded.insert(op->getName().getStringRef().str());
    } else {
      return upgradeTosaOp(op, log);
    }
    return success();
  };
  return failure(root->walk(upgrade).wasInterrupted());
}
