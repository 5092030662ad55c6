// `cg-opt --interpret`.

#ifndef CG_DRIVER_INTERPRETACTION_H
#define CG_DRIVER_INTERPRETACTION_H

#include "cg/Driver/OptMain.h"

#include <memory>

namespace cg {

/// Declares `--interpret` and its options.
std::unique_ptr<FinalAction> createInterpretAction();

} // namespace cg

#endif // CG_DRIVER_INTERPRETACTION_H
