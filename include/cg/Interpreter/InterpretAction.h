// `cg-opt --interpret`.

#ifndef CG_INTERPRETER_INTERPRETACTION_H
#define CG_INTERPRETER_INTERPRETACTION_H

#include "cg/Driver/OptMain.h"

#include <memory>

namespace cg {

/// Declares `--interpret` and its options.
std::unique_ptr<FinalAction> createInterpretAction();

} // namespace cg

#endif // CG_INTERPRETER_INTERPRETACTION_H
