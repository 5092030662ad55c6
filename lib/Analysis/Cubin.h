// The records in which a cubin describes its kernels.

#ifndef CG_ANALYSIS_CUBIN_H
#define CG_ANALYSIS_CUBIN_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

namespace cg::analysis {

/// Calls `visit` with the attribute and the payload of each record in the
/// contents of an `.nv.info` section.
void forEachCubinRecord(
    llvm::StringRef records,
    llvm::function_ref<void(uint8_t, llvm::StringRef)> visit);

} // namespace cg::analysis

#endif // CG_ANALYSIS_CUBIN_H
