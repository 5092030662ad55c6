#include "Passes.h"

#include "Passes/Distribute/Distribution.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_DISTRIBUTETOTHREADSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// The elements of one operand that a thread multiplies, each fetched once.
class OperandElements {
public:
  /// `free` describes the accumulator's dimension that the operand spans.
  OperandElements(const ContractionOperand &operand, Layout::Digits free,
                  int64_t run)
      : operand(operand) {
    int64_t depth = operand.getDepth();
    int64_t bytes = getByteSize(getElementTypeOrSelf(operand.vector));
    width = operand.endsInK
                ? std::clamp<int64_t>(maxAccessBytes / bytes, 1, depth)
                : run;
    free.push_back(Layout::registers(operand.endsInK ? run : 1));
    Layout::Digits k = {
        Layout::registers(operand.endsInK ? depth / width : depth)};
    layout = Layout(operand.arrange(free, k), 1, width);
  }

  Value get(OpBuilder &builder, int64_t free, int64_t k) {
    Value &element = elements[{free, k}];
    if (element)
      return element;
    SmallVector<int64_t, 2> offset = operand.arrange(free, k);
    int64_t position = offset[1] % width;
    offset[1] -= position;
    Value &piece = pieces[{offset[0], offset[1]}];
    if (!piece)
      piece = operand.getPiece(layout, offset);
    return element = builder.createOrFold<vector::ExtractOp>(piece.getLoc(),
                                                             piece, position);
  }

private:
  const ContractionOperand &operand;
  Layout layout;
  int64_t width;
  DenseMap<std::pair<int64_t, int64_t>, Value> pieces, elements;
};

/// Multiplies with ordinary arithmetic. Each thread keeps a grid of small
/// blocks of the result, so that an operand element serves many products.
class RegisterTiles final : public ContractionUnit {
public:
  FailureOr<Layout> getLayout(const Workgroup &workgroup,
                              vector::ContractionOp op) override {
    auto type = cast<VectorType>(op.getAccType());
    if (getElementTypeOrSelf(op.getLhs()) != type.getElementType() ||
        getElementTypeOrSelf(op.getRhs()) != type.getElementType())
      return op.emitOpError("needs operands of the accumulator's element type");
    if (type.getNumElements() < workgroup.threadCount)
      return emitError(op.getLoc()) << "a tile of " << type.getNumElements()
                                    << " results cannot occupy "
                                    << workgroup.threadCount << " threads";
    auto [rows, columns] = arrange(workgroup, op);
    rows.digits.push_back(Layout::registers(rows.run));
    return Layout({rows.digits, columns.digits}, 1, columns.run);
  }

  void multiply(OpBuilder &builder, const Workgroup &workgroup,
                vector::ContractionOp op, const ContractionOperand &lhs,
                const ContractionOperand &rhs, Pieces &sums) override {
    Location loc = op.getLoc();
    auto [rows, columns] = arrange(workgroup, op);
    OperandElements left(lhs, rows.digits, rows.run);
    OperandElements right(rhs, columns.digits, columns.run);
    SmallVector<Offset> offsets = getLayout(workgroup, op)->getOffsets();
    Type type = sums.front().getType();
    for (int64_t k = 0; k < lhs.getDepth(); ++k) {
      DenseMap<int64_t, Value> leftFactors, rightFactors;
      for (auto [sum, offset] : llvm::zip_equal(sums, offsets)) {
        Value &a = leftFactors[offset[0]], &b = rightFactors[offset[1]];
        if (!a)
          a = vector::BroadcastOp::create(builder, loc, type,
                                          left.get(builder, offset[0], k));
        if (!b) {
          SmallVector<Value> elements;
          for (int64_t i = 0; i < columns.run; ++i)
            elements.push_back(right.get(builder, offset[1] + i, k));
          b = vector::FromElementsOp::create(builder, loc, type, elements);
        }
        if (isa<FloatType>(getElementTypeOrSelf(type)))
          sum = vector::FMAOp::create(builder, loc, a, b, sum);
        else
          sum = arith::AddIOp::create(
              builder, loc, sum, arith::MulIOp::create(builder, loc, a, b));
      }
    }
  }

private:
  /// A thread holds runs of `run` adjacent positions, placed by `digits`.
  struct Side {
    Layout::Digits digits;
    int64_t run;
  };

  static std::pair<Side, Side> arrange(const Workgroup &workgroup,
                                       vector::ContractionOp op) {
    auto type = cast<VectorType>(op.getAccType());
    auto [down, across] = arrangeWorkers(
        workgroup.threadCount, type.getDimSize(0), type.getDimSize(1));
    Layout::Digits rows = {Layout::threads(down, across)};
    Layout::Digits columns = {Layout::threads(across, 1)};
    // Each 32 threads take a patch of 4x8, and each 4 one of 2x2. Shared memory
    // serves such neighbours together where they read the same piece.
    if (down >= 4 && across >= 8) {
      rows = {Layout::threads(down / 4, 4 * across), Layout::threads(2, 16),
              Layout::threads(2, 2)};
      columns = {Layout::threads(across / 8, 32), Layout::threads(4, 4),
                 Layout::threads(2, 1)};
    }
    auto getSide = [](Layout::Digits digits, int64_t share, int64_t longest) {
      int64_t run = std::min(longest, share);
      digits.insert(digits.begin(), Layout::registers(share / run));
      return Side{digits, run};
    };
    int64_t widest = std::max<int64_t>(
        maxAccessBytes / getByteSize(type.getElementType()), 1);
    // Rows that are fetched along k lie in different banks if they are
    // adjacent.
    bool lhsEndsInK = endsInK(op.getIndexingMapsArray()[0]);
    return {getSide(rows, type.getDimSize(0) / down, lhsEndsInK ? 1 : widest),
            getSide(columns, type.getDimSize(1) / across, widest)};
  }
};

struct DistributeToThreads final
    : cg::impl::DistributeToThreadsPassBase<DistributeToThreads> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), [](gpu::LaunchOp launch) {
          StrategyAttr strategy = getStrategy(launch);
          if (!strategy || strategy.getKind() == StrategyKind::TensorCore)
            return success();
          RegisterTiles unit;
          return distributeKernel(launch, unit);
        })))
      signalPassFailure();
  }
};
} // namespace
