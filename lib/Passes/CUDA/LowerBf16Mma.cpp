#include "Passes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace cg {
#define GEN_PASS_DEF_LOWERBF16MMAPASS
#include "Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// The rows of `matrix`, each a register of two bf16 values.
static SmallVector<Value> getRegisters(OpBuilder &builder, Location loc,
                                       TypedValue<VectorType> matrix) {
  SmallVector<Value> registers;
  for (int64_t row = 0; row < matrix.getType().getDimSize(0); ++row)
    registers.push_back(LLVM::BitcastOp::create(
        builder, loc, builder.getI32Type(),
        builder.createOrFold<vector::ExtractOp>(loc, matrix, row)));
  return registers;
}

static void lowerMma(nvgpu::MmaSyncOp op) {
  OpBuilder builder(op);
  Location loc = op.getLoc();
  VectorType type = op.getMatrixC().getType();
  SmallVector<Value> sums;
  for (int64_t i = 0; i < type.getNumElements(); ++i)
    sums.push_back(builder.createOrFold<vector::ExtractOp>(
        loc, op.getMatrixC(), delinearize(i, computeStrides(type.getShape()))));
  SmallVector<Value> a = getRegisters(builder, loc, op.getMatrixA());
  SmallVector<Value> b = getRegisters(builder, loc, op.getMatrixB());
  Value results = NVVM::MmaOp::create(
      builder, loc,
      LLVM::LLVMStructType::getLiteral(
          op.getContext(), SmallVector<Type>(ValueRange(sums).getTypes())),
      a, b, sums, op.getMmaShapeAsArray(), /*b1Op=*/std::nullopt,
      /*intOverflow=*/std::nullopt,
      std::array{NVVM::MMATypes::bf16, NVVM::MMATypes::bf16},
      std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});

  Value matrix = op.getMatrixC();
  for (int64_t i = 0; i < type.getNumElements(); ++i)
    matrix = vector::InsertOp::create(
        builder, loc, LLVM::ExtractValueOp::create(builder, loc, results, i),
        matrix, delinearize(i, computeStrides(type.getShape())));
  op.replaceAllUsesWith(matrix);
  op.erase();
}

namespace {
struct LowerBf16Mma final : cg::impl::LowerBf16MmaPassBase<LowerBf16Mma> {
  void runOnOperation() override {
    getOperation()->walk([](nvgpu::MmaSyncOp op) {
      if (getElementTypeOrSelf(op.getMatrixA()).isBF16())
        lowerMma(op);
    });
  }
};
} // namespace
