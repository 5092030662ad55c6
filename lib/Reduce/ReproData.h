// The data flags as entries of a repro's `cg` resource.

#ifndef CG_REDUCE_REPRODATA_H
#define CG_REDUCE_REPRODATA_H

#include "cg/Runtime/DataFlags.h"

#include <map>

namespace cg {

using ReproNotes = std::map<std::string, std::string>;

/// The contents of input files are written in place of their paths.
void writeDataNotes(const DataOptions &data, ReproNotes &notes);
llvm::Expected<DataOptions> readDataNotes(ReproNotes &notes);

} // namespace cg

#endif // CG_REDUCE_REPRODATA_H
