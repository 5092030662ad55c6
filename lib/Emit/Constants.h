// Constants as the bytes that a device holds.

#ifndef CG_LIB_EMIT_CONSTANTS_H
#define CG_LIB_EMIT_CONSTANTS_H

#include "cg/Runtime/ElementType.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace cg {

/// The bytes of `value`; of a splat, only enough to repeat. Reports an error at
/// `loc` if it has no data.
mlir::FailureOr<std::string> getConstantBytes(mlir::Attribute value,
                                              ElementType element,
                                              mlir::Location loc);

} // namespace cg

#endif // CG_LIB_EMIT_CONSTANTS_H
