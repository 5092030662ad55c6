// Running the entry functions of IR in the interpreter.

#ifndef CG_SYMPTOMS_RESULTS_EXECUTOR_H
#define CG_SYMPTOMS_RESULTS_EXECUTOR_H

#include "Interpreter/LoweredEntries.h"
#include "Symptoms/Symptom.h"
#include "cg/Interpreter/Interpreter.h"
#include "cg/Runtime/Call.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"

namespace cg::symptoms {

/// How one call of a function ended.
struct CallResult {
  /// It has them if it has finished, or has only failed a `cg.check`.
  bool hasOutputs() const { return kind == Kind::Finished || hasReturned; }
  bool isEndless() const {
    return kind == Kind::OutOfSteps &&
           llvm::StringRef(problem).contains("loop has not ended");
  }
  /// An element of an output: unrounded, if this is a shadow run.
  double getValue(size_t output, int64_t position) const {
    return shadows.empty() ? outputs[output].getDouble(position)
                           : shadows[output].values[position];
  }

  enum class Kind { Finished, Faulted, OutOfSteps, Unsupported };
  Kind kind = Kind::Unsupported;
  /// Unless it finished: what happened, where, and the name of its kind.
  std::string problem = {};
  OpSite place = {};
  std::vector<std::string> notes = {};
  std::string faultKind = {};

  std::vector<HostTensor> outputs = {};
  std::vector<interp::Shadows> shadows = {};
  llvm::StringMap<interp::GlobalState> globals = {};
  /// None where that is not captured in full.
  std::optional<std::string> printed = {};
  bool isSampled = false, hasReturned = false, computesOnBits = false;
  int64_t steps = 0;
};

/// A copy of IR with the dialects of the input converted.
class Program {
public:
  /// `root` may be null. `id` is the number of its state. `find` tells of the
  /// entries that have become an `llvm.func`.
  Program(SharedIR root, size_t id, interp::FindDeclaration find = nullptr);

  /// The public functions; none if the IR could not be converted.
  llvm::SmallVector<mlir::func::FuncOp> getEntries() const;

  /// Null if there is none.
  mlir::func::FuncOp findEntry(llvm::StringRef name) const;

  mlir::ModuleOp getModule() const { return module.get(); }

  bool hasLaunches() const;

  /// Whether any kernels were read from LLVM's bitcode.
  bool hasBitcode() const;

  /// Why there is no entry.
  std::string describeAbsence() const;

  const SharedIR root;
  const size_t id;

private:
  std::string firstError;
  /// All that goes wrong here is part of a result.
  std::optional<mlir::ScopedDiagnosticHandler> silence;
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

using SharedProgram = std::shared_ptr<const Program>;

/// The globals beside `function` in which a call may leave something behind.
llvm::SmallVector<mlir::memref::GlobalOp>
listVariables(mlir::func::FuncOp function);

CallResult interpretCall(mlir::func::FuncOp function,
                         const Signature &signature, const Call &call,
                         const interp::Options &options);

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_EXECUTOR_H
