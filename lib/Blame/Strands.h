// Blame of wrong results in a whole compiler's run, one strand after another.

#ifndef CG_BLAME_STRANDS_H
#define CG_BLAME_STRANDS_H

#include "Blame.h"
#include "Trace/Strand.h"

namespace cg {

/// The verdict of the first strand in which the symptom shows, which `guilty`
/// then is; the indices in its finding, and `conditions`, are then that one's.
/// Otherwise it tells which steps of `whole` no strand has judged.
llvm::Expected<Verdict> blameStrands(const Trace &whole, const Strands &strands,
                                     llvm::StringRef symptom,
                                     Conditions &conditions,
                                     std::optional<TestCase> &guilty);

} // namespace cg

#endif // CG_BLAME_STRANDS_H
