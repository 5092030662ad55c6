// The meaning of IREE's ops, as upstream ops that take their place.

#ifndef CG_FOREIGN_IREE_OPS_EXPANSION_H
#define CG_FOREIGN_IREE_OPS_EXPANSION_H

#include "Foreign/Syntax/ForeignOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace cg {

using Values = llvm::SmallVector<mlir::Value>;

/// Builds what stands for one op, on tensors and on memrefs alike.
class Expansion : public mlir::ImplicitLocOpBuilder {
public:
  explicit Expansion(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op), op(op) {}

  /// Replaces the op by those of `values` that are no memrefs.
  mlir::LogicalResult finish(mlir::ValueRange values);
  /// Reports that the op is malformed, or of a form that is not known here.
  mlir::LogicalResult refuse() const;

  // Checks, which emit nothing.

  /// Whether all the values are tensors, memrefs or vectors of `rank`.
  static bool haveRank(mlir::ValueRange values, int64_t rank);
  /// -1 for a value that has none.
  static int64_t getRank(mlir::Value value);
  /// Whether the op has one region of one block, from `arguments` to so many
  /// `results`.
  bool hasBody(mlir::TypeRange arguments, size_t results) const;
  /// The attribute `dimension`, if it is one of `shaped`.
  std::optional<int64_t> getDimension(mlir::Value shaped) const;
  /// Empty if the op has no such attribute.
  llvm::SmallVector<int64_t> getList(llvm::StringRef name) const;
  llvm::SmallVector<mlir::AffineMap> getIndexingMaps() const;
  /// The groups of `operandSegmentSizes`; none if that does not fit.
  llvm::SmallVector<mlir::ValueRange> getSegments() const;

  // Indices.

  mlir::Value index(int64_t value);
  mlir::Value add(mlir::Value a, mlir::Value b);
  mlir::Value subtract(mlir::Value a, mlir::Value b);
  mlir::Value multiply(mlir::Value a, mlir::Value b);
  mlir::Value isLess(mlir::Value a, mlir::Value b);
  /// Whether `0 <= position < size`.
  mlir::Value isInside(mlir::Value position, mlir::Value size);
  mlir::Value both(mlir::Value a, mlir::Value b);
  mlir::Value select(mlir::Value condition, mlir::Value a, mlir::Value b);
  /// Converts between floats, or between signed integers and indices.
  mlir::Value convert(mlir::Value scalar, mlir::Type type);

  // Tensors and memrefs.

  Values getSizes(mlir::Value shaped);
  mlir::Value createEmpty(mlir::ValueRange sizes, mlir::Type element);
  mlir::Value read(mlir::Value shaped, mlir::ValueRange index);
  /// Gives the new tensor, or the same memref.
  mlir::Value write(mlir::Value scalar, mlir::Value shaped,
                    mlir::ValueRange index);
  /// The contents of a tensor, a memref or a vector.
  mlir::Value toTensor(mlir::Value shaped);
  /// Puts `tensor` in the memref `like`, or gives it as a value of that type.
  mlir::Value storeLike(mlir::Value tensor, mlir::Value like);
  mlir::Value toVector(mlir::Value tensor, mlir::VectorType type);

  // Control.

  using LoopBody =
      llvm::function_ref<Values(mlir::ValueRange index, Values carried)>;
  /// Goes through the points of `sizes` in order.
  Values loop(mlir::ValueRange sizes, Values carried, LoopBody body);
  /// What `build` gives if `condition` holds, which it does if it is null.
  Values onlyIf(mlir::Value condition, llvm::function_ref<Values()> build,
                Values otherwise);
  using ElementBody =
      llvm::function_ref<Values(mlir::ValueRange index, mlir::ValueRange)>;
  /// A `linalg.generic`, which reduces the loops that its outputs lack. `body`
  /// gets the index of the loops, and an element of each operand.
  Values generic(mlir::ValueRange inputs, mlir::ValueRange outputs,
                 llvm::ArrayRef<mlir::AffineMap> maps, ElementBody body);
  /// Sets each element of `output` to what `body` makes of its index and
  /// itself.
  mlir::Value
  generate(mlir::Value output,
           llvm::function_ref<mlir::Value(mlir::ValueRange, mlir::Value)> body);
  /// A copy of the op's body, applied to `arguments`.
  Values callBody(mlir::ValueRange arguments);

  mlir::Operation *const op;
  /// Whether the result need not be compiled.
  bool isForInterpreter = false;
};

/// `index` with `position` at `dimension`; `index` lacks that dimension.
Values insertAt(mlir::ValueRange index, int64_t dimension,
                mlir::Value position);
Values removeAt(mlir::ValueRange index, int64_t dimension);

/// Maps the name of an op to the function that replaces it.
using Expansions = llvm::StringMap<mlir::LogicalResult (*)(Expansion &)>;

void addAttentionExpansions(Expansions &table);
void addFlowExpansions(Expansions &table);
void addHintExpansions(Expansions &table);
void addIndexingExpansions(Expansions &table);
void addInnerTiledExpansions(Expansions &table);
void addOrderingExpansions(Expansions &table);

} // namespace cg

#endif // CG_FOREIGN_IREE_OPS_EXPANSION_H
