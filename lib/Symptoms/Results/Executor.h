// Running the entry functions of IR in the interpreter.

#ifndef CG_SYMPTOMS_RESULTS_EXECUTOR_H
#define CG_SYMPTOMS_RESULTS_EXECUTOR_H

#include "cg/Interpreter/Options.h"
#include "cg/Runtime/Call.h"
#include "cg/Symptoms/Symptom.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace cg::symptoms {

/// How one call of a function ended.
struct CallResult {
  enum class Kind { Finished, Faulted, OutOfSteps, Unsupported };
  Kind kind = Kind::Unsupported;
  /// Unless it finished: what happened, where, and the name of its kind.
  std::string problem = {};
  Place place = {};
  std::vector<std::string> notes = {};
  std::string faultKind = {};

  std::vector<HostTensor> outputs = {};
  /// None where that is not captured in full.
  std::optional<std::string> printed = {};
  bool isSampled = false;
  int64_t steps = 0;
};

/// A copy of IR with the dialects of the input converted.
class Program {
public:
  explicit Program(mlir::Operation *root);

  /// The public functions; none if the IR could not be converted.
  llvm::SmallVector<mlir::func::FuncOp> getEntries() const;

  /// Null if there is none.
  mlir::func::FuncOp findEntry(llvm::StringRef name) const;

  mlir::ModuleOp getModule() const { return module.get(); }

private:
  /// All that goes wrong here is part of a result.
  mlir::ScopedDiagnosticHandler silence;
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

CallResult interpretCall(mlir::func::FuncOp function,
                         const Signature &signature, const Call &call,
                         const interp::Options &options);

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_EXECUTOR_H
