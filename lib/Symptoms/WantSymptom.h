// The symptoms that something wanted does not come. That holds of most inputs,
// so they are judged over the whole run.

#ifndef CG_SYMPTOMS_WANTSYMPTOM_H
#define CG_SYMPTOMS_WANTSYMPTOM_H

#include "StateSymptom.h"

namespace cg::symptoms {

class WantSymptom : public Symptom {
public:
  /// With a baseline, it shows only if what is wanted comes under that.
  std::optional<Finding> find(TestCase &test) const override;
  std::optional<Finding> findFirst(TestCase &test) const override;
  bool lasts(TestCase &test) const override;
  void explain(TestCase &test, Finding &finding) const override;

protected:
  /// `subject` is the name of the op or of the metric; `wish` is as in `there
  /// is never <wish>`.
  WantSymptom(llvm::StringRef symptom, std::string subject, std::string wish,
              const Conditions &conditions)
      : scope(conditions), subject(std::move(subject)), symptom(symptom),
        wish(std::move(wish)), conditions(conditions) {}

  /// Where the wanted thing is in this state, if anywhere. Fails if the state
  /// does not tell.
  virtual mlir::FailureOr<std::optional<OpSite>> look(Trace &trace,
                                                      size_t state) const = 0;

  /// Whether `step`, after which it is gone from `place`, only passed it on to
  /// a lower level.
  virtual bool isLoweredBy(Trace &trace, size_t step,
                           const OpSite &place) const {
    return false;
  }

  Scope scope;
  std::string subject;

private:
  /// The first state that has it, and the step after which it is gone for good.
  struct Course {
    std::optional<size_t> came, lost;
    OpSite place;
    bool isKnown = false;
    /// The steps since it was last seen that left an unknown op, and why.
    std::vector<size_t> blindSteps = {};
    std::string whyBlind = {};

    bool isWanting() const { return isKnown && (!came || lost); }
  };

  Course follow(TestCase &test) const;
  Finding blameOmission(TestCase &test, Trace *baseline, llvm::StringRef maker,
                        Finding finding) const;
  std::optional<Finding> describe(TestCase &test, bool needsBaseline) const;

  llvm::StringRef symptom;
  std::string wish;
  Conditions conditions;
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_WANTSYMPTOM_H
