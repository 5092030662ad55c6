// From a step to one of its rewrites.

#ifndef CG_BLAME_NARROWING_H
#define CG_BLAME_NARROWING_H

#include "Blame.h"

namespace cg {

/// Sets the verdict's rewrite and, if that is the one at fault, its change.
/// `symptom` has to be one that needs no baseline and no device.
void narrowToRewrite(TestCase &test, const Symptom &symptom, Verdict &verdict);

} // namespace cg

#endif // CG_BLAME_NARROWING_H
