// The output of a traced run.

#ifndef CG_DRIVER_LASTSTATE_H
#define CG_DRIVER_LASTSTATE_H

#include "OptRequest.h"

namespace cg {

/// Does with the IR at the stop what a run without a trace does. `resources`
/// are the input's external ones.
llvm::Expected<int> writeLastState(const OptRequest &request,
                                   const RunSetup &setup,
                                   RunSetup::Selection selection,
                                   TestCase &test, llvm::StringRef resources,
                                   llvm::raw_ostream &os);

} // namespace cg

#endif // CG_DRIVER_LASTSTATE_H
