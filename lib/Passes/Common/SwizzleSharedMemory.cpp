#include "Passes.h"

#include "Dialect/Targets.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Divisibility.h"
#include "Passes/Kernel/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_SWIZZLESHAREDMEMORYPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Whether the access through `use` stays within one chunk of `chunk` elements.
static bool staysInChunk(OpOperand &use, int64_t chunk,
                         Divisibility &divisibility) {
  int64_t width = getAccessWidth(use.getOwner());
  Value column = getAddress(use)->indices[1].get();
  return width <= chunk && divisibility.of(column) % width == 0;
}

static void swizzle(memref::AllocOp alloc, gpu::LaunchOp launch) {
  MemRefType type = alloc.getType();
  int64_t bytes = getByteSize(type.getElementType());
  int64_t chunk = maxAccessBytes / bytes, columns = type.getDimSize(1);
  Divisibility divisibility;
  if (!llvm::isPowerOf2_64(columns) || columns <= chunk ||
      !llvm::all_of(alloc->getUses(), [&](OpOperand &use) {
        return staysInChunk(use, chunk, divisibility);
      }))
    return;

  // Chunks trade places within a span: a row, or as much of it as the banks
  // hold.
  int64_t bankRow = sharedBufferAlignment / bytes;
  int64_t span = std::min(columns, bankRow);
  AffineExpr row, column;
  bindSymbols(alloc.getContext(), row, column);
  AffineExpr key = row.floorDiv(bankRow / span) % (span / chunk) * chunk;
  AffineExpr spanStart = row * columns + column.floorDiv(span) * span;

  Value flat = createSharedBuffer(launch, alloc.getLoc(), type.getNumElements(),
                                  type.getElementType());
  for (OpOperand &use : llvm::make_early_inc_range(alloc->getUses())) {
    OpBuilder builder(use.getOwner());
    Location loc = use.getOwner()->getLoc();
    MutableOperandRange indices = getAddress(use)->indices;
    SmallVector<Value> position = OperandRange(indices);
    auto of = [&](AffineExpr expr) {
      return applyAffine(builder, loc, expr, position);
    };
    Value withinSpan =
        arith::XOrIOp::create(builder, loc, of(column % span), of(key));
    use.set(flat);
    indices.assign(
        applyAffine(builder, loc, row + column, {of(spanStart), withinSpan}));
  }
  alloc.erase();
}

namespace {
struct SwizzleSharedMemory final
    : cg::impl::SwizzleSharedMemoryPassBase<SwizzleSharedMemory> {
  void runOnOperation() override {
    for (auto alloc : collectKernelOps<memref::AllocOp>(getOperation())) {
      auto launch = alloc->getParentOfType<gpu::LaunchOp>();
      StrategyAttr strategy = getStrategy(launch);
      if (isSharedTile(alloc) && strategy.getKind() == StrategyKind::TensorCore)
        swizzle(alloc, launch);
    }
  }
};
} // namespace
