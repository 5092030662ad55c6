// One entry function, run as it is at any step.

#ifndef CG_SYMPTOMS_RESULTS_ENTRY_H
#define CG_SYMPTOMS_RESULTS_ENTRY_H

#include "DeviceProgram.h"

namespace cg::symptoms {

struct StepBudget {
  /// For each run of the interpreter.
  int64_t limit;
  int64_t mostUsed = 0, totalUsed = 0;
};

/// A finished `CallResult` from here has the outputs of the input program's
/// function, in their order, whatever bufferization has made of them, and then
/// its `globals`. One of a shadow run has two more: the floats that it printed,
/// and the values that it checked.
class Entry {
public:
  Entry(Signature signature, const Conditions &conditions, StepBudget &budget)
      : signature(std::move(signature)), conditions(conditions),
        budget(budget) {}

  /// `like` are the outputs of the input program; none if this is that. A
  /// program that is beyond the budget is sampled.
  CallResult interpret(const Program &program, const Call &call,
                       llvm::ArrayRef<HostTensor> like,
                       const interp::Shadowing *shadowing,
                       interp::Observer *observer = nullptr);

  llvm::Expected<CallResult> launch(const Program &program,
                                    const DeviceProgram &device,
                                    const Call &call,
                                    llvm::ArrayRef<HostTensor> like) const;

  /// As in `output 0`, or `a printed float`.
  std::string nameOutput(size_t output) const;
  size_t countOutputs() const {
    return signature.getOutputs().size() + globals.size();
  }

  const Signature signature;
  const Conditions &conditions;
  StepBudget &budget;
  /// The names of the input program's variables.
  std::vector<std::string> globals;
  /// For a version that leaves the size of a subgroup to a later step.
  int64_t laterSubgroupSize = 0;
  /// Whether runs look for undefined behaviour.
  bool isChecked = true;
  /// Whether threads of the input program print, and not only its host.
  bool printsInAnyOrder = false;

private:
  using Execute = llvm::function_ref<llvm::Expected<CallResult>(
      mlir::func::FuncOp, const Signature &, const Call &)>;

  llvm::Expected<CallResult> run(const Program &program, const Call &call,
                                 llvm::ArrayRef<HostTensor> like,
                                 bool isInterpreted, Execute execute) const;

  /// The programs whose whole run has passed the budget.
  llvm::DenseSet<uint64_t> tooLarge;
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_ENTRY_H
