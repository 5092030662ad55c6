// Another compiler's finished program, on a device, against its source.

#ifndef CG_SYMPTOMS_RESULTS_COMPILEDPROGRAM_H
#define CG_SYMPTOMS_RESULTS_COMPILEDPROGRAM_H

#include "Symptoms/Symptom.h"

namespace cg::symptoms {

/// `runner` is a command that runs the program, and takes our flags for the
/// device and the data. What is right is said by the first state of `source`
/// whose functions can all be interpreted. A finding has no step.
llvm::Expected<std::optional<Finding>>
judgeCompiledProgram(const Trace &source,
                     const std::vector<std::string> &runner,
                     const Conditions &conditions);

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_COMPILEDPROGRAM_H
