// The symptoms, one a file. Each is listed in the table in Symptom.cpp.

#ifndef CG_SYMPTOMS_SYMPTOMS_H
#define CG_SYMPTOMS_SYMPTOMS_H

#include "Symptom.h"

namespace cg::symptoms {

using Created = llvm::Expected<std::unique_ptr<Symptom>>;

/// Takes what follows the colon in the symptom's text.
using Factory = Created(llvm::StringRef argument, const Conditions &conditions);

Factory createCrash, createDynamicShape, createError, createFailingScript,
    createHang, createHas, createInvalidIR, createLacks, createMetric,
    createOverLimit, createScript, createSlower, createWrongResult;

/// A symptom with which a step fails.
class FailureSymptom : public Symptom {
public:
  void explain(TestCase &test, Finding &finding) const override;
};

/// Makes a symptom look at inner steps too.
std::unique_ptr<Symptom> followInside(std::unique_ptr<Symptom> symptom,
                                      SymptomTraits traits,
                                      const Conditions &conditions);

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_SYMPTOMS_H
