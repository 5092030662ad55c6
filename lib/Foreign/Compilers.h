// What the folders below this one get to know of each foreign compiler.

#ifndef CG_FOREIGN_COMPILERS_H
#define CG_FOREIGN_COMPILERS_H

#include "Analysis/OpFacts.h"

namespace cg {

extern const analysis::CompilerFacts ireeFacts, rocmlirFacts, tritonFacts;

/// Adds them to the open tables. Only the first call does anything.
inline void registerForeignCompilers() {
  if (static bool isDone = false; !std::exchange(isDone, true))
    for (const auto &facts : {ireeFacts, rocmlirFacts, tritonFacts})
      analysis::addCompilerFacts(facts);
}

} // namespace cg

#endif // CG_FOREIGN_COMPILERS_H
