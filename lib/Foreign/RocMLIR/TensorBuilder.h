// Builds linalg on static tensors, for the ops of rocMLIR.

#ifndef CG_FOREIGN_ROCMLIR_TENSORBUILDER_H
#define CG_FOREIGN_ROCMLIR_TENSORBUILDER_H

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace cg {

using Dims = llvm::ArrayRef<int64_t>;

inline Dims getShape(mlir::Value tensor) {
  return llvm::cast<mlir::ShapedType>(tensor.getType()).getShape();
}

/// `type` without the signedness of an integer.
mlir::Type getSignless(mlir::Type type);

class TensorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// Computes one element; the builder is inside the op meanwhile.
  using Body = llvm::function_ref<mlir::Value(mlir::ValueRange)>;

  mlir::Value createScalar(mlir::Type type, double value);
  mlir::Value createEmpty(Dims shape, mlir::Type element);
  mlir::Value createFilled(Dims shape, mlir::Value scalar);

  /// A `linalg.generic`. The last of `maps` is that of `init`, and the loops
  /// that it lacks are reductions. `body` gets the element of `init` last.
  mlir::Value createGeneric(mlir::ValueRange inputs, mlir::Value init,
                            llvm::ArrayRef<mlir::AffineMap> maps, Body body);

  /// Inputs broadcast to `shape` as in NumPy.
  mlir::Value createElementwise(mlir::ValueRange inputs, Dims shape,
                                mlir::Type element, Body body);

  /// The tensor of `shape` whose element `i` is `source[map(i)]`.
  mlir::Value createGather(mlir::Value source, Dims shape, mlir::AffineMap map);

  /// The same for any map, and 0 where it leaves `source`.
  mlir::Value createCheckedGather(mlir::Value source, Dims shape,
                                  mlir::AffineMap map);

  /// Axis `i` of the result is axis `permutation[i]` of `source`.
  mlir::Value createTranspose(mlir::Value source, Dims permutation);

  /// Keeps the row-major order.
  mlir::Value createReshape(mlir::Value source, Dims shape);

  /// Sums the products of `lhs` and `rhs` in at least 32 bits, then converts to
  /// `element`. `isUnsigned` is for each operand.
  mlir::Value createContraction(mlir::Value lhs, mlir::Value rhs, Dims shape,
                                mlir::Type element,
                                llvm::ArrayRef<mlir::AffineMap> maps,
                                std::array<bool, 2> isUnsigned = {});

  /// Converts a scalar.
  mlir::Value convert(mlir::Value value, mlir::Type type,
                      bool isUnsigned = false);
  /// Truncates a float to an integer, and takes what is out of range to the
  /// nearest end and a NaN to 0.
  mlir::Value saturate(mlir::Value real, mlir::Type type, bool isUnsigned);
  mlir::Value add(mlir::Value a, mlir::Value b);
  mlir::Value max(mlir::Value a, mlir::Value b, bool isUnsigned = false);
  mlir::Value min(mlir::Value a, mlir::Value b, bool isUnsigned = false);

  /// The type in which sums of `element` are made.
  mlir::Type getAccumulator(mlir::Type element);

  /// `map(indices)`, and whether that lies within `shape`.
  std::pair<llvm::SmallVector<mlir::Value>, mlir::Value>
  applyChecked(mlir::AffineMap map, mlir::ValueRange indices, Dims shape);

  mlir::AffineMap getMap(size_t loops,
                         llvm::ArrayRef<mlir::AffineExpr> results) {
    return mlir::AffineMap::get(loops, 0, results, getContext());
  }
};

} // namespace cg

#endif // CG_FOREIGN_ROCMLIR_TENSORBUILDER_H
