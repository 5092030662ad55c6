// What an entry function is supposed to give, and whether another version of it
// does.

#ifndef CG_SYMPTOMS_RESULTS_REFERENCE_H
#define CG_SYMPTOMS_RESULTS_REFERENCE_H

#include "DeviceProgram.h"
#include "Mismatch.h"
#include "Rounding.h"

namespace cg::symptoms {

struct Judgement {
  /// From best to worst.
  enum class Kind { Right, RightInSample, Unknown, Wrong };
  Kind kind = Kind::Right;
  /// If wrong, how; if unknown, `detail` says why.
  Finding finding = {};

  static Judgement unknown(std::string reason) {
    return {Kind::Unknown, {.detail = std::move(reason)}};
  }
  static Judgement of(const CallResult &unfinished);
  bool isRight() const { return kind < Kind::Unknown; }
};

/// For each run of the interpreter.
struct StepBudget {
  int64_t limit;
  int64_t mostUsed = 0;
};

class Reference {
public:
  /// Runs the function of `root` that has this name. Fails if the data flags do
  /// not suit it; what becomes of the run is in `getStanding`.
  static llvm::Expected<std::unique_ptr<Reference>>
  create(SharedIR root, llvm::StringRef name, const Conditions &conditions,
         StepBudget &budget);

  /// Only a reference that is right itself can judge.
  const Judgement &getStanding() const { return standing; }

  /// Large launches are sampled, unless `runWhole`.
  Judgement judge(const Program &program, bool runWhole);

  llvm::Expected<Judgement> judge(const Program &program,
                                  const DeviceProgram &device);

  /// Runs the function of `program` on the same data.
  CallResult observe(const Program &program, interp::Observer &observer);

  /// What rounding may do to a value of this type.
  Allowance getAllowance(ElementType type) const;
  /// The same for any type, relative to the value.
  double getRelativeAllowance() const {
    return roundingMargin * rounding.relative;
  }

private:
  using Execute = llvm::function_ref<CallResult(const Call &)>;
  /// Inputs on which all arithmetic is exact, and what they give.
  struct ExactProbe {
    Call call;
    std::vector<HostTensor> outputs;
  };

  Reference(SharedIR root, const Conditions &conditions, StepBudget &budget)
      : root(std::move(root)), conditions(conditions), budget(budget) {}

  llvm::Error establish(llvm::StringRef name);
  void applyExpectedOutputs();
  CallResult interpret(mlir::func::FuncOp function, const Signature &own,
                       const Call &data, bool runWhole,
                       interp::Observer *observer = nullptr);
  /// Runs the reference itself on its data with each float input changed.
  std::pair<Call, CallResult>
  rerun(llvm::function_ref<uint64_t(ElementType, uint64_t)> change);
  /// The data for a function whose signature has become `own`, if that can be.
  std::optional<Call> adapt(const Call &data, const Signature &own) const;

  Judgement judge(const Signature &own, Execute execute, bool isOnDevice);
  Judgement compare(const Signature &own, llvm::ArrayRef<HostTensor> actual,
                    llvm::ArrayRef<HostTensor> wanted,
                    llvm::function_ref<Allowance(size_t)> allow) const;
  Allowance widen(size_t output, Allowance allowance);
  const std::optional<ExactProbe> &getExactProbe();

  SharedIR root;
  const Conditions &conditions;
  StepBudget &budget;
  Signature signature;
  Call call;
  CallResult expected;
  Judgement standing;
  Rounding rounding;
  bool isLarge = false;
  /// The outputs for slightly other inputs, once they were needed.
  std::optional<std::vector<std::vector<HostTensor>>> perturbed;
  std::optional<std::optional<ExactProbe>> exactProbe;
  std::vector<HostTensor> lastAccepted;
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_REFERENCE_H
