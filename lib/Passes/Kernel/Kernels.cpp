#include "Kernels.h"

#include "Support/Sources.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Remarks.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace cg;

gpu::LaunchOp cg::createSerialLaunch(OpBuilder &builder, Location loc) {
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  auto launch =
      gpu::LaunchOp::create(builder, loc, one, one, one, one, one, one);
  builder.setInsertionPointToStart(&launch.getBody().front());
  builder.setInsertionPoint(gpu::TerminatorOp::create(builder, loc));
  return launch;
}

LogicalResult
cg::forEachKernel(func::FuncOp function,
                  function_ref<LogicalResult(gpu::LaunchOp)> visit) {
  bool allSucceeded = true;
  for (gpu::LaunchOp launch : listOps<gpu::LaunchOp>(function))
    allSucceeded &= succeeded(visit(launch));
  return success(allSucceeded);
}

bool cg::isNamedBy(StringRef name, StringRef part) {
  std::string words = ("_" + name + "_").str();
  if (!llvm::all_of(part, llvm::isDigit))
    return StringRef(words).contains(("_" + part + "_").str());
  // The entry function of a pasted dispatch has a number too, and its copies
  // have no other.
  static const llvm::Regex copy("_copy_[0-9]+_[0-9Dx]+$");
  return !copy.match(name) && StringRef(words)
                                  .rsplit("_dispatch_")
                                  .second.starts_with((part + "_").str());
}

StrategyAttr cg::getStrategy(gpu::LaunchOp launch) {
  return launch->getAttrOfType<StrategyAttr>(CgDialect::strategyAttrName);
}

static bool isSingle(gpu::KernelDim3 sizes) {
  return isOneInteger(sizes.x) && isOneInteger(sizes.y) &&
         isOneInteger(sizes.z);
}

bool cg::hasOneThread(gpu::LaunchOp launch) {
  return isSingle(launch.getBlockSizeOperandValues());
}

bool cg::hasOneWorkgroup(gpu::LaunchOp launch) {
  return isSingle(launch.getGridSizeOperandValues());
}

Value cg::setThreadCount(gpu::LaunchOp launch, int64_t threads) {
  OpBuilder builder(launch);
  launch.getBlockSizeXMutable().assign(
      arith::ConstantIndexOp::create(builder, launch.getLoc(), threads));
  return launch.getThreadIds().x;
}

LogicalResult cg::hoistToHost(Value value, gpu::LaunchOp launch) {
  auto isOutside = [&](Value source) {
    return !launch.getBody().isAncestor(source.getParentRegion());
  };
  auto isInnerArgument = [&](Value source) {
    return isa<BlockArgument>(source) && !isOutside(source);
  };
  auto mustStay = [&](Operation *op) {
    return !isPure(op) || op->getNumRegions() != 0 ||
           isa_and_nonnull<gpu::GPUDialect>(op->getDialect()) ||
           llvm::any_of(op->getOperands(), isInnerArgument);
  };
  SmallVector<Operation *> ops = collectSourceOps(value, isOutside);
  if (isInnerArgument(value) || llvm::any_of(ops, mustStay))
    return failure();
  for (Operation *op : ops)
    op->moveBefore(launch);
  return success();
}

Value cg::applyAffine(OpBuilder &builder, Location loc, AffineExpr expr,
                      ValueRange symbols) {
  return getValueOrCreateConstantIndexOp(
      builder, loc,
      affine::makeComposedFoldedAffineApply(
          builder, loc, AffineMap::get(0, symbols.size(), expr),
          getAsOpFoldResult(symbols)));
}

void cg::eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}

void cg::remarkDeclined(Operation *op, StringRef pass, const Twine &reason,
                        StringRef declined, StringRef cause) {
  auto function = op->getParentOfType<FunctionOpInterface>();
  auto missed = remark::missed(
      op->getLoc(), remark::RemarkOpts::name(pass).category("cg").function(
                        function ? function.getName() : ""));
  missed << StringRef(reason.str()) << remark::metric("Declined", declined);
  if (!cause.empty())
    missed << remark::metric("Cause", cause);
}
