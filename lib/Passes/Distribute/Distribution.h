// Rewriting workgroup-wide vector code as per-thread code. Only contractions
// differ between targets; each brings its own `ContractionUnit`.

#ifndef CG_PASSES_DISTRIBUTE_DISTRIBUTION_H
#define CG_PASSES_DISTRIBUTE_DISTRIBUTION_H

#include "Dialect/Targets.h"
#include "Layout.h"
#include "Passes/Dialects.h"

namespace cg {

/// A thread's part of a vector, in the order of `Layout::getOffsets()`.
using Pieces = llvm::SmallVector<mlir::Value>;

/// The threads that code is being distributed to.
struct Workgroup {
  mlir::gpu::LaunchOp launch;
  const Target &target;
  mlir::Value threadId;
  int64_t threadCount;

  /// `expr` of the thread id, which is symbol 0.
  mlir::Value evaluate(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::AffineExpr expr) const;

  /// Where this thread's element at `offset` lies in the whole vector.
  llvm::SmallVector<mlir::AffineExpr>
  getCoordinates(const Layout &layout, llvm::ArrayRef<int64_t> offset) const;

  /// Whether the thread id has no bits but `bits`; null if that always holds.
  mlir::Value hasOnlyBits(mlir::OpBuilder &builder, mlir::Location loc,
                          int64_t bits) const;
};

/// The indices in `op`'s buffer of the vector position `coordinates`, which are
/// expressions of the thread id.
llvm::SmallVector<mlir::Value>
getBufferIndices(mlir::OpBuilder &builder, const Workgroup &workgroup,
                 mlir::VectorTransferOpInterface op,
                 llvm::ArrayRef<mlir::AffineExpr> coordinates);

mlir::Value readPiece(mlir::OpBuilder &builder, const Workgroup &workgroup,
                      mlir::vector::TransferReadOp op, const Layout &layout,
                      llvm::ArrayRef<int64_t> offset);

/// Of threads that hold the same elements, only one writes them.
void writePieces(mlir::OpBuilder &builder, const Workgroup &workgroup,
                 mlir::vector::TransferWriteOp op, const Layout &layout,
                 llvm::ArrayRef<mlir::Value> pieces);

/// The result of `op` in the layout `to`, which gives each thread the elements
/// that it holds in `source`.
Pieces reshapePieces(mlir::OpBuilder &builder, mlir::vector::ShapeCastOp op,
                     const Layout &from, llvm::ArrayRef<mlir::Value> source,
                     const Layout &to);

/// The dimensions that `op` does not reduce.
llvm::SmallVector<int64_t> getKeptDims(mlir::vector::MultiDimReductionOp op);

/// Reduces `source`, without the accumulator. Every thread gets the results for
/// `layout.select(getKeptDims(op))`.
Pieces reducePieces(mlir::OpBuilder &builder, const Workgroup &workgroup,
                    mlir::vector::MultiDimReductionOp op, const Layout &layout,
                    llvm::ArrayRef<mlir::Value> source);

/// Whether the last dimension of an operand of `[m, n] += [m, k] * [k, n]` is
/// `k`.
inline bool endsInK(mlir::AffineMap map) { return map.getDimPosition(1) == 2; }

/// What reads `vector` from shared memory, whole and as it lies there; or null.
mlir::vector::TransferReadOp getSharedRead(mlir::Value vector);

/// One operand of a contraction `[m, n] += [m, k] * [k, n]`.
struct ContractionOperand {
  mlir::Value vector;
  /// Whether its last dimension is `k`, rather than `m` or `n`.
  bool endsInK;
  /// Fetches this thread's piece at an offset of a layout that the unit
  /// chooses.
  llvm::function_ref<mlir::Value(const Layout &, llvm::ArrayRef<int64_t>)>
      getPiece;

  int64_t getDepth() const;

  /// `free` and `k` in the order of the vector's dimensions.
  template <typename T>
  llvm::SmallVector<T, 2> arrange(const T &free, const T &k) const {
    return endsInK ? llvm::SmallVector<T, 2>{free, k}
                   : llvm::SmallVector<T, 2>{k, free};
  }
};

/// What multiplies matrices: plain arithmetic, or a target's matrix units.
class ContractionUnit {
public:
  virtual ~ContractionUnit() = default;

  /// The layout of the accumulator. Reports why, if `op` cannot be done.
  virtual mlir::FailureOr<Layout> getLayout(const Workgroup &workgroup,
                                            mlir::vector::ContractionOp op) = 0;

  /// Adds the product to `sums`, this thread's part of the accumulator.
  virtual void multiply(mlir::OpBuilder &builder, const Workgroup &workgroup,
                        mlir::vector::ContractionOp op,
                        const ContractionOperand &lhs,
                        const ContractionOperand &rhs, Pieces &sums) = 0;
};

/// Arranges `workers` as rows and columns over a matrix of `rows` x `columns`,
/// so that each gets a part as square as can be.
std::pair<int64_t, int64_t> arrangeWorkers(int64_t workers, int64_t rows,
                                           int64_t columns);

/// How the rows or the columns of a result are split among subgroups.
struct SubgroupSplit {
  int64_t subgroups, threadStride;
  /// The rows or columns that each one takes.
  int64_t size;

  Layout::Digit getDigit() const {
    return Layout::threads(subgroups, threadStride);
  }

  /// The first row or column of the subgroup of thread `id`.
  mlir::AffineExpr getStart(mlir::AffineExpr id) const {
    return id.floorDiv(threadStride) % subgroups * size;
  }
};

/// The splits of the rows and the columns of `op`'s result.
std::pair<SubgroupSplit, SubgroupSplit>
splitAmongSubgroups(const Workgroup &workgroup, mlir::vector::ContractionOp op);

/// Reports an error unless each subgroup gets whole cubes of `side`.
mlir::LogicalResult checkSubgroupTile(const Workgroup &workgroup,
                                      mlir::vector::ContractionOp op,
                                      int64_t side);

inline bool isVector(mlir::Value value) {
  return mlir::isa<mlir::VectorType>(value.getType());
}

/// Replaces `ops`, which are all those of a kernel that touch vectors, in
/// program order.
mlir::LogicalResult distributeOps(const Workgroup &workgroup,
                                  ContractionUnit &unit,
                                  llvm::ArrayRef<mlir::Operation *> ops);

/// Distributes the vector code of `launch` as its strategy says. A kernel
/// without any, or with threads already, is left alone.
mlir::LogicalResult distributeKernel(mlir::gpu::LaunchOp launch,
                                     ContractionUnit &unit);

/// Distributes `launch` if its strategy is `tensor_core`. Its target then has
/// to be one of `api` with a matrix unit.
mlir::LogicalResult distributeToMatrixUnit(mlir::gpu::LaunchOp launch,
                                           ContractionUnit &unit, Api api);

} // namespace cg

#endif // CG_PASSES_DISTRIBUTE_DISTRIBUTION_H
