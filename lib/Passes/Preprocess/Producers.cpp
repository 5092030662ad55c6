#include "Producers.h"

#include "Passes/Plan/VectorObstacles.h"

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
