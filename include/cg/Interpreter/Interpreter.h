// Executes MLIR with GPU semantics, and finds its undefined behaviour.

#ifndef CG_INTERPRETER_INTERPRETER_H
#define CG_INTERPRETER_INTERPRETER_H

#include "cg/Interpreter/Failure.h"
#include "cg/Interpreter/Options.h"
#include "cg/Interpreter/Shadowing.h"
#include "cg/Runtime/Call.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace cg::interp {

/// What a run has left in a `memref.global`. Undefined elements are `unknown`.
struct GlobalState {
  HostTensor values;
  Shadows shadows;
};

struct Result {
  Status getStatus() const {
    return failures.empty() ? Status::Success
                            : interp::getStatus(failures.back().kind);
  }
  bool isSampled() const { return workgroupsRun < workgroups; }

  /// The `cg.check` ops that failed, then what ended the run, if anything did.
  std::vector<Failure> failures;
  /// Whether the function returned, which it may after a check has failed.
  bool hasReturned = false;
  /// What may make a GPU give other outputs.
  std::vector<Note> warnings;
  /// In the signature's order; empty if the run ended early. After a sampled
  /// run, elements outside the sample are `unknown`.
  std::vector<HostTensor> outputs;
  /// By name, the globals that the function can write.
  llvm::StringMap<GlobalState> globals;
  /// What `vector.print` and `gpu.printf` wrote.
  std::string printed;

  /// Of a shadow run: one for each output; then the floats that stand as `?` in
  /// `printed`; then the values that `cg.check` ops were given.
  std::vector<Shadows> shadows;
  /// Whether it read a float that integer ops made of another.
  bool computesOnBits = false;

  int64_t steps = 0;
  int64_t workgroups = 0;
  int64_t workgroupsRun = 0;
};

/// Runs `function` on the data in `call`, which comes from `prepareCall` for
/// its `signature`. Changes neither the IR nor the data, and emits no
/// diagnostics, so one call's data serves every step of a pipeline.
Result interpret(mlir::FunctionOpInterface function, const Signature &signature,
                 const Call &call, const Options &options = {});

/// A warning if a sum in a narrow type has stalled, and so spoilt an output of
/// `real`. That is what `interpret` gave for the other arguments.
std::optional<Note> findStalledSum(mlir::FunctionOpInterface function,
                                   const Signature &signature, const Call &call,
                                   Options options, const Result &real);

/// A module with a copy of `root`, in which what IREE, rocMLIR and TOSA add is
/// converted to ops that the interpreter knows. Null, after an error, if that
/// fails.
mlir::OwningOpRef<mlir::ModuleOp> convertInputDialects(mlir::Operation *root);

/// The refusal of a call whose arguments alone exceed the memory budget. It
/// takes no time, unlike making up their data.
std::optional<Failure> checkArgumentSizes(mlir::FunctionOpInterface function,
                                          const Signature &signature,
                                          const DataOptions &data,
                                          const Options &options);

} // namespace cg::interp

#endif // CG_INTERPRETER_INTERPRETER_H
