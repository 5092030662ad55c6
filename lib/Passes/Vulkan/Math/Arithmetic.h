// The operations whose result IEEE 754 fixes to the last bit, and Vulkan does
// not. All are right on subnormals even where the device flushes them.

#ifndef CG_LIB_PASSES_VULKAN_MATH_ARITHMETIC_H
#define CG_LIB_PASSES_VULKAN_MATH_ARITHMETIC_H

#include "FloatBits.h"

namespace cg::ieee {

Term add(Term x, Term y);
Term multiply(Term x, Term y);
Term divide(Term x, Term y);
Term remainder(Term x, Term y);
Term sqrt(Term x);
Term fma(Term x, Term y, Term z);

Term maximum(Term x, Term y);
Term minimum(Term x, Term y);
Term maximumNumber(Term x, Term y);
Term minimumNumber(Term x, Term y);

Term trunc(Term x);
Term floor(Term x);
Term ceil(Term x);
Term round(Term x);
Term roundEven(Term x);

/// `integer` is at least as wide as the words of `type`.
Term fromInteger(Term integer, bool isSigned, mlir::Type type);
/// Any result is right for a number out of range.
Term toInteger(Term x, int width);

} // namespace cg::ieee

#endif // CG_LIB_PASSES_VULKAN_MATH_ARITHMETIC_H
