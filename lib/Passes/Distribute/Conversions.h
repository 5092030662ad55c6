// Changing the element type of a scalar or a vector.

#ifndef CG_PASSES_DISTRIBUTE_CONVERSIONS_H
#define CG_PASSES_DISTRIBUTE_CONVERSIONS_H

#include "Passes/Dialects.h"

namespace cg {

mlir::Type withElement(mlir::Type type, mlir::Type element);

/// `value` extended or rounded to `element`, unless it has that already.
mlir::Value convertFloat(mlir::ImplicitLocOpBuilder &builder, mlir::Value value,
                         mlir::Type element);

/// An f64 as an f32 whose last bit says whether any were lost, so that rounding
/// it again gives what rounding once would.
mlir::Value roundToOdd(mlir::ImplicitLocOpBuilder &builder, mlir::Value wide);

} // namespace cg

#endif // CG_PASSES_DISTRIBUTE_CONVERSIONS_H
