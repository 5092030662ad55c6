#include "Passes.h"

#include "mlir/Conversion/ArithCommon/AttrToLLVMConverter.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace cg {
#define GEN_PASS_DEF_LOWERMATHPASS
#include "Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static bool mayApproximate(auto op) {
  return bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::afn);
}

/// Replaces `op` by what `compute` makes of each element of its operands.
static void replaceByElement(PatternRewriter &rewriter, Operation *op,
                             function_ref<Value(ValueRange)> compute) {
  auto type = dyn_cast<VectorType>(op->getResult(0).getType());
  if (!type)
    return rewriter.replaceOp(op, compute(op->getOperands()));
  SmallVector<SmallVector<Value>> operands(type.getNumElements());
  for (Value operand : op->getOperands())
    for (OpResult element :
         vector::ToElementsOp::create(rewriter, op->getLoc(), operand)
             .getResults())
      operands[element.getResultNumber()].push_back(element);
  rewriter.replaceOpWithNewOp<vector::FromElementsOp>(
      op, type, llvm::map_to_vector(operands, compute));
}

/// By name, since `convert-gpu-to-nvvm` refuses the dialect's own ops for them.
static LogicalResult replaceByIntrinsic(PatternRewriter &rewriter, auto op,
                                        const Twine &name) {
  replaceByElement(rewriter, op, [&](ValueRange operands) {
    auto call = LLVM::CallIntrinsicOp::create(
        rewriter, op.getLoc(), operands.front().getType(),
        rewriter.getStringAttr("llvm." + name), operands);
    call.setFastmathFlags(
        arith::convertArithFastMathFlagsToLLVM(op.getFastmath()));
    return call.getResult(0);
  });
  return success();
}

/// A call of libdevice would lose the flag.
template <typename OpT>
static LogicalResult lowerApproximation(OpT op, PatternRewriter &rewriter) {
  if (!mayApproximate(op) || !getElementTypeOrSelf(op.getType()).isF32())
    return failure();
  return replaceByIntrinsic(rewriter, op, op->getName().stripDialect());
}

/// Upstream would compute in f32, and so round twice.
static LogicalResult lowerNarrowFma(math::FmaOp op, PatternRewriter &rewriter) {
  if (getElementTypeOrSelf(op.getType()).getIntOrFloatBitWidth() != 16)
    return failure();
  return replaceByIntrinsic(rewriter, op, "fma");
}

/// Upstream calls the function that is `rsqrt.approx`.
static LogicalResult lowerExactRsqrt(math::RsqrtOp op,
                                     PatternRewriter &rewriter) {
  Type real = getElementTypeOrSelf(op.getType());
  if (mayApproximate(op) || !real.isF32())
    return failure();
  FailureOr<LLVM::LLVMFuncOp> function =
      LLVM::lookupOrCreateFn(rewriter, op->getParentOfType<gpu::GPUModuleOp>(),
                             "__nv_frsqrt_rn", real, real);
  if (failed(function))
    return failure();
  replaceByElement(rewriter, op, [&](ValueRange operands) {
    return LLVM::CallOp::create(rewriter, op.getLoc(), *function, operands)
        .getResult();
  });
  return success();
}

namespace {
struct LowerMath final : cg::impl::LowerMathPassBase<LowerMath> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(lowerApproximation<math::SqrtOp>)
        .add(lowerApproximation<math::TanhOp>)
        .add(lowerNarrowFma)
        .add(lowerExactRsqrt);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
