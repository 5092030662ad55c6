// The symptoms that can be seen by looking at the IR of one step.

#ifndef CG_SYMPTOMS_STATESYMPTOM_H
#define CG_SYMPTOMS_STATESYMPTOM_H

#include "Scope.h"
#include "Symptoms.h"

namespace cg::symptoms {

/// The place of a kernel, at the op that holds its code.
OpSite getPlace(const analysis::Kernel &kernel);

/// Whether the text of IR has an op of this name.
bool mentionsOp(llvm::StringRef text, llvm::StringRef name);

/// Fails unless `name` has the form of an op's name.
llvm::Error checkOpName(llvm::StringRef name);

/// For an op that was not found: if its name looks misspelt, makes that the
/// remark of `test` and returns true. Where all ops are known, the test is
/// then undecidable.
bool doubtOpName(TestCase &test, llvm::StringRef name, bool knowsAllOps);

class StateSymptom : public Symptom {
public:
  std::optional<Finding> find(TestCase &test) const override;
  bool lasts(TestCase &test) const override;

protected:
  explicit StateSymptom(const Conditions &conditions) : scope(conditions) {}

  virtual std::optional<Finding> inspect(TestCase &test,
                                         mlir::Operation *root) const = 0;

  /// For IR that cannot be read here. Fails if its text does not tell either.
  virtual mlir::FailureOr<std::optional<Finding>>
  inspectText(TestCase &test, llvm::StringRef text) const {
    return mlir::failure();
  }

  Scope scope;

private:
  mlir::FailureOr<std::optional<Finding>> inspectState(TestCase &test,
                                                       size_t state) const;
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_STATESYMPTOM_H
