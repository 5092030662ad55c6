// `cg-opt --interpret`.

#ifndef CG_WORKBENCH_INTERPRETACTION_H
#define CG_WORKBENCH_INTERPRETACTION_H

#include "cg/Driver/OptMain.h"

#include <memory>

namespace cg {

/// Declares `--interpret` and its options.
std::unique_ptr<FinalAction> createInterpretAction();

} // namespace cg

#endif // CG_WORKBENCH_INTERPRETACTION_H
