// A verdict, as the viewers of a run get it.

#ifndef CG_DRIVER_SUMMARY_H
#define CG_DRIVER_SUMMARY_H

#include "Blame/Blame.h"
#include "cg/Report/ObservedRun.h"

namespace cg {

BlameSummary summarize(const Verdict &verdict, TestCase &test);

} // namespace cg

#endif // CG_DRIVER_SUMMARY_H
