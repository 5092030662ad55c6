#include "cg/Passes/Support/Producers.h"

#include "cg/Passes/Support/LoopRoles.h"
#include "cg/Passes/Support/TileVectorizer.h"

using namespace mlir;
using namespace cg;

bool cg::isTopLevel(Operation *op) {
  return isa<func::FuncOp>(op->getParentOp());
}

bool cg::isReshape(Operation *op) {
  return isa_and_nonnull<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op);
}

Value cg::skipReshapes(Value value) {
  while (isReshape(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

SmallVector<OpOperand *>
cg::getUsesThroughReshapes(Value value,
                           SmallVectorImpl<Operation *> &reshapes) {
  SmallVector<OpOperand *> uses;
  SmallVector<Value> worklist = {value};
  while (!worklist.empty())
    for (OpOperand &use : worklist.pop_back_val().getUses()) {
      if (!isReshape(use.getOwner())) {
        uses.push_back(&use);
        continue;
      }
      reshapes.push_back(use.getOwner());
      worklist.push_back(use.getOwner()->getResult(0));
    }
  return uses;
}

linalg::GenericOp cg::asElementwise(Operation *op) {
  auto generic = dyn_cast_or_null<linalg::GenericOp>(op);
  if (!generic || generic.getNumResults() == 0 ||
      !generic.hasPureTensorSemantics() ||
      generic.getNumReductionLoops() != 0 || !isMemoryEffectFree(op))
    return nullptr;
  for (OpOperand &init : generic.getDpsInitsMutable())
    if (!generic.getMatchingIndexingMap(&init).isPermutation())
      return nullptr;
  return generic;
}

linalg::GenericOp cg::asRoot(Operation *op) {
  auto generic = dyn_cast_or_null<linalg::GenericOp>(op);
  return generic && generic.hasPureTensorSemantics() &&
                 generic.getNumReductionLoops() != 0
             ? generic
             : nullptr;
}

/// What `op` yields, if it is elementwise with one input and one result.
static Value getOnlyYield(linalg::GenericOp op) {
  return asElementwise(op) && op->getNumOperands() == 2 &&
                 op.getNumDpsInputs() == 1
             ? op.getBody()->getTerminator()->getOperand(0)
             : nullptr;
}

bool cg::onlyMovesElements(linalg::GenericOp op) {
  return getOnlyYield(op) == op.getBody()->getArgument(0);
}

bool cg::hasWindow(linalg::GenericOp op) {
  return llvm::any_of(op.getIndexingMapsArray(), [](AffineMap map) {
    return !map.isProjectedPermutation(/*allowZeroInResults=*/true);
  });
}

bool cg::isFreeToRepeat(linalg::GenericOp op) {
  Value yielded = getOnlyYield(op);
  if (!yielded || hasWindow(op))
    return false;
  if (isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(
          yielded.getDefiningOp()))
    yielded = yielded.getDefiningOp()->getOperand(0);
  return yielded == op.getBody()->getArgument(0);
}

bool cg::suitsVectors(linalg::GenericOp op) {
  return !hasWindow(op) && !findBodyObstacle(op);
}

/// Whether no user of `value` needs all of it before an epilogue is over.
static bool hasOnlyElementwiseUsers(Value value) {
  SmallVector<Operation *> reshapes;
  return llvm::all_of(
      getUsesThroughReshapes(value, reshapes), [](OpOperand *use) {
        Operation *user = use->getOwner();
        return asElementwise(user) ||
               isa<func::ReturnOp, tensor::DimOp,
                   bufferization::MaterializeInDestinationOp>(user);
      });
}

/// The inputs of which `op` reads each element once.
static SmallVector<Value> getFullInputs(linalg::GenericOp op) {
  SmallVector<Value> inputs;
  for (OpOperand *input : op.getDpsInputOperands())
    if (op.getMatchingIndexingMap(input).isPermutation())
      inputs.push_back(input->get());
  return inputs;
}

bool cg::continuesEpilogue(Value value) {
  // Keeps a long chain of elementwise ops from taking quadratic time.
  constexpr size_t maxVisits = 64;
  SetVector<Value> sources;
  sources.insert(skipReshapes(value));
  for (size_t i = 0; i < std::min(sources.size(), maxVisits); ++i) {
    Operation *op = sources[i].getDefiningOp();
    linalg::GenericOp elementwise = asElementwise(op);
    if ((!elementwise && !asRoot(op)) || !hasOnlyElementwiseUsers(sources[i]))
      continue;
    if (!elementwise)
      return true;
    for (Value input : getFullInputs(elementwise))
      sources.insert(skipReshapes(input));
  }
  return false;
}

bool cg::isInEpilogue(linalg::GenericOp op) {
  return llvm::any_of(getFullInputs(op), continuesEpilogue);
}

bool cg::hasZeroBorder(tensor::PadOp pad) {
  Value value = pad.getConstantPaddingValue();
  ArrayRef<int64_t> low = pad.getStaticLow(), high = pad.getStaticHigh();
  // A dynamic width is stored as a negative one.
  auto isWidth = [](int64_t width) { return width >= 0; };
  return value &&
         (matchPattern(value, m_PosZeroFloat()) ||
          (value.getType().isSignlessInteger() &&
           matchPattern(value, m_Zero()))) &&
         pad.getSourceType().hasStaticShape() &&
         pad.getType().hasStaticShape() && !low.empty() && low.back() == 0 &&
         high.back() == 0 && llvm::all_of(low, isWidth) &&
         llvm::all_of(high, isWidth) &&
         !skipReshapes(pad.getSource()).getDefiningOp<tensor::EmptyOp>();
}

bool cg::isPaddedOnLoad(Operation *op) {
  auto pad = dyn_cast<tensor::PadOp>(op);
  return pad && pad->hasAttr(CgDialect::onLoadAttrName) && hasZeroBorder(pad) &&
         llvm::all_of(pad->getUses(), [](OpOperand &use) {
           linalg::GenericOp root = asRoot(use.getOwner());
           return root && isTopLevel(root) && isMemoryEffectFree(root) &&
                  hasWindow(root) && root.isDpsInput(&use);
         });
}

linalg::GenericOp cg::createElementMove(OpBuilder &builder, Location loc,
                                        Value input, AffineMap map,
                                        Value init) {
  unsigned loops = map.getNumDims();
  return linalg::GenericOp::create(
      builder, loc, init.getType(), input, init,
      ArrayRef<AffineMap>{map, builder.getMultiDimIdentityMap(loops)},
      SmallVector<utils::IteratorType>(loops, utils::IteratorType::parallel),
      [](OpBuilder &inside, Location loc, ValueRange arguments) {
        linalg::YieldOp::create(inside, loc, arguments.front());
      });
}

SmallVector<NamedAttribute> cg::getHints(Operation *op) {
  return llvm::filter_to_vector(
      op->getDiscardableAttrs(), [](NamedAttribute attr) {
        return attr.getName().strref().starts_with("cg.");
      });
}

Value cg::createTabulation(OpBuilder &builder, Location loc, Value init,
                           function_ref<Value(OpBuilder &, ValueRange)> body) {
  int64_t rank = cast<ShapedType>(init.getType()).getRank();
  auto buildBody = [&](OpBuilder &inside, Location, ValueRange) {
    SmallVector<Value> point;
    for (int64_t dim = 0; dim < rank; ++dim)
      point.push_back(linalg::IndexOp::create(inside, loc, dim));
    linalg::YieldOp::create(inside, loc, body(inside, point));
  };
  return linalg::GenericOp::create(builder, loc, init.getType(), ValueRange(),
                                   init, builder.getMultiDimIdentityMap(rank),
                                   SmallVector<utils::IteratorType>(
                                       rank, utils::IteratorType::parallel),
                                   buildBody)
      .getResult(0);
}

static bool isBroadcast(Operation *op) {
  auto generic = dyn_cast_or_null<linalg::GenericOp>(op);
  return isa_and_nonnull<linalg::BroadcastOp>(op) ||
         (generic && isFreeToRepeat(generic) &&
          !generic.getIndexingMapsArray().front().isPermutation());
}

LogicalResult cg::detachBias(RewriterBase &rewriter, linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics() || op.getNumReductionLoops() == 0 ||
      !sumsProducts(op))
    return failure();
  OpOperand *init = op.getDpsInitOperand(0);
  Value bias = init->get(), sums = op->getResult(0);
  if (!isBroadcast(skipReshapes(bias).getDefiningOp()))
    return failure();

  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(op);
  Location loc = op.getLoc();
  auto type = cast<RankedTensorType>(bias.getType());
  Value empty = tensor::EmptyOp::create(
      rewriter, loc, tensor::getMixedSizes(rewriter, loc, bias),
      type.getElementType());
  Value zero = arith::ConstantOp::create(
      rewriter, loc, rewriter.getZeroAttr(type.getElementType()));
  Value zeros = linalg::FillOp::create(rewriter, loc, zero, empty).getResult(0);
  rewriter.modifyOpInPlace(op, [&] { init->set(zeros); });

  rewriter.setInsertionPointAfter(op);
  auto add = linalg::GenericOp::create(
      rewriter, loc, type, ValueRange{sums, bias}, empty,
      SmallVector<AffineMap>(3,
                             rewriter.getMultiDimIdentityMap(type.getRank())),
      SmallVector<utils::IteratorType>(type.getRank(),
                                       utils::IteratorType::parallel),
      [](OpBuilder &inside, Location loc, ValueRange arguments) {
        linalg::YieldOp::create(
            inside, loc,
            ArithBuilder(inside, loc).add(arguments[0], arguments[1]));
      });
  rewriter.replaceAllUsesExcept(sums, add.getResult(0), add);
  return success();
}

LogicalResult cg::hoistAbove(Value value, Operation *point) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != point->getBlock() || op->isBeforeInBlock(point))
    return success();
  if (op == point || op->getNumRegions() != 0 ||
      (!isMemoryEffectFree(op) && !isa<memref::AllocOp>(op)))
    return failure();
  for (Value operand : op->getOperands())
    if (failed(hoistAbove(operand, point)))
      return failure();
  op->moveBefore(point);
  return success();
}
