#include "InputContractions.h"

#include "Passes/Plan/LoopRoles.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace cg;

/// An op that upstream cannot convert is left for the pipeline to report.
static void convertFromTosa(MLIRContext *context, ArrayRef<Operation *> ops) {
  TypeConverter converter;
  tosa::populateTosaTypeConversion(converter);
  RewritePatternSet patterns(context);
  tosa::populateTosaToLinalgNamedConversionPatterns(converter, &patterns, {});
  ConversionTarget target(*context);
  DenseSet<OperationName> names;
  for (Operation *op : ops)
    names.insert(op->getName());
  target.markUnknownOpDynamicallyLegal([&](Operation *op) {
    return names.contains(op->getName()) ? std::nullopt : std::optional(true);
  });
  (void)applyPartialConversion(ops, target, std::move(patterns));
}

SmallVector<linalg::LinalgOp>
cg::collectContractions(Operation *root, StringRef pass,
                        ArrayRef<StringRef> tosaOps,
                        ArrayRef<StringRef> foreignOps) {
  SmallVector<Operation *> unconverted;
  root->walk([&](Operation *op) {
    StringRef name = op->getName().getStringRef();
    if (llvm::is_contained(tosaOps, name))
      unconverted.push_back(op);
    else if (llvm::is_contained(foreignOps, name))
      emitWarning(op->getLoc()) << pass << " leaves '" << name
                                << "' alone; put cg-stage-import before it";
  });
  if (!unconverted.empty())
    convertFromTosa(root->getContext(), unconverted);

  return listOps<linalg::LinalgOp>(root, [](linalg::LinalgOp op) {
    return op.hasPureTensorSemantics() && !op.hasIndexSemantics() &&
           op.getNumDpsInputs() == 2 && !op->getParentOfType<gpu::LaunchOp>() &&
           matchContraction(op);
  });
}
