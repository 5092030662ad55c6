// Replaying a repro, which may come from a stranger.

#ifndef CG_REDUCE_CHECK_H
#define CG_REDUCE_CHECK_H

#include "Oracle.h"
#include "Repro.h"

namespace cg {

/// Fails if replaying needs a command or a path that only the repro names.
llvm::Error requireConsent(const Repro &repro, const Setup &setup,
                           bool isPipelineGiven, bool isBaselineGiven);

/// The first pass option that names a path, if there is one. Some passes run
/// the programs in such a folder, and some write files.
std::optional<std::string> findPathOption(llvm::StringRef pipelineText);

/// Reports whether the failure still shows with these steps, and if it does
/// not, what differs. What `setup` leaves open is taken from the repro.
llvm::Expected<bool> checkRepro(const Repro &repro, const Pipeline &pipeline,
                                Setup setup, llvm::raw_ostream &report);

} // namespace cg

#endif // CG_REDUCE_CHECK_H
