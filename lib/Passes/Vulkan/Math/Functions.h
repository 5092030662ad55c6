// The functions of math for f32 and f64, to a few units in the last place over
// their whole range. GLSL lacks most, and promises little about the others.

#ifndef CG_LIB_PASSES_VULKAN_MATH_FUNCTIONS_H
#define CG_LIB_PASSES_VULKAN_MATH_FUNCTIONS_H

#include "Passes/Vulkan/Term.h"

namespace cg::libm {

Term exp(Term x);
Term exp2(Term x);
Term expm1(Term x);
Term sinh(Term x);
Term cosh(Term x);
Term tanh(Term x);
Term erf(Term x);
Term erfc(Term x);

Term log(Term x);
Term log2(Term x);
Term log10(Term x);
Term log1p(Term x);
Term asinh(Term x);
Term acosh(Term x);
Term atanh(Term x);

Term pow(Term x, Term y);
/// To the power of an integer of 32 or 64 bits.
Term powi(Term x, Term n);
Term cbrt(Term x);
Term rsqrt(Term x);

Term sin(Term x);
Term cos(Term x);
Term tan(Term x);
Term asin(Term x);
Term acos(Term x);
Term atan(Term x);
Term atan2(Term y, Term x);

} // namespace cg::libm

#endif // CG_LIB_PASSES_VULKAN_MATH_FUNCTIONS_H
