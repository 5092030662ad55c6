// Computing the elements of a vector op one by one.

#ifndef CG_LIB_PASSES_VULKAN_SCALARIZER_H
#define CG_LIB_PASSES_VULKAN_SCALARIZER_H

#include "Passes/Dialects.h"
#include "llvm/ADT/TypeSwitch.h"

namespace cg {

/// The scalars of a vector in row-major order, or a scalar by itself.
using Elements = llvm::SmallVector<mlir::Value>;

/// Emits scalar code for one op, given the elements of each operand.
class OpScalarizer {
public:
  OpScalarizer(mlir::ImplicitLocOpBuilder &builder, mlir::Operation *op,
               llvm::ArrayRef<Elements> operands)
      : builder(builder), op(op), operands(operands) {}

  /// The elements of each result, or none if the op has to stay on vectors.
  std::optional<llvm::SmallVector<Elements>> run();

private:
  using Position = llvm::SmallVector<int64_t>;
  using Switch = llvm::TypeSwitch<mlir::Operation *, std::optional<Elements>>;
  using AtPosition = llvm::function_ref<mlir::Value(Position)>;

  llvm::SmallVector<Elements> mapElements();
  // Each of these takes one family of ops, and gives nothing for the others.
  std::optional<Elements> create();
  std::optional<Elements> rearrange();
  std::optional<Elements> reduce();
  std::optional<Elements> access();

  static llvm::ArrayRef<int64_t> shapeOf(mlir::Value value);
  static int64_t flatten(mlir::Value vector, llvm::ArrayRef<int64_t> position);
  const Elements &of(mlir::Value operand) const;
  mlir::Value at(mlir::Value operand, llvm::ArrayRef<int64_t> position) const;
  static Elements tabulate(llvm::ArrayRef<int64_t> shape, AtPosition compute);
  /// Over the shape of the result.
  Elements tabulate(AtPosition compute) const;

  mlir::Value index(int64_t value);
  /// A null condition always holds.
  mlir::Value both(mlir::Value first, mlir::Value second);
  mlir::Value isBelow(mlir::Value first, mlir::Value second);
  void assign(mlir::Value &element, mlir::Value value, mlir::Value condition);
  /// `sum` may be null, for nothing yet.
  mlir::Value combine(mlir::vector::CombiningKind kind, mlir::Value value,
                      mlir::Value sum);
  mlir::Value multiply(mlir::Value lhs, mlir::Value rhs, mlir::Type type);

  /// Calls `visit` with each offset in the source that a position of an extract
  /// or insert can stand for, and the condition for it, or null.
  template <typename OpT>
  void forEachOffset(OpT access, mlir::Value whole,
                     llvm::function_ref<void(int64_t, mlir::Value)> visit);

  /// Stores `value` if the op is a store. Otherwise loads, with `value` for the
  /// case that `condition` is false.
  mlir::Value accessElement(mlir::Value buffer, mlir::ValueRange indices,
                            mlir::Value condition, mlir::Value value);
  Elements transfer(mlir::VectorTransferOpInterface transfer,
                    AtPosition getValue);

  mlir::ImplicitLocOpBuilder &builder;
  mlir::Operation *op;
  llvm::ArrayRef<Elements> operands;
};

/// What `cg-vulkan-scalarize-vectors` does.
void scalarizeVectors(mlir::Operation *root);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_SCALARIZER_H
