// The symptoms, one a file. Each is listed in the table in Symptom.cpp.

#ifndef CG_SYMPTOMS_SYMPTOMS_H
#define CG_SYMPTOMS_SYMPTOMS_H

#include "cg/Symptoms/Symptom.h"

namespace cg::symptoms {

using Created = llvm::Expected<std::unique_ptr<Symptom>>;

Created createCrash(llvm::StringRef);
Created createError(llvm::StringRef regex);
Created createHang(llvm::StringRef);
Created createInvalidIR(llvm::StringRef regex);
Created createScript(llvm::StringRef command);
Created createFailingScript(llvm::StringRef command);

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_SYMPTOMS_H
