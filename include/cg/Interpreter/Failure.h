// The ways in which a run can end early.

#ifndef CG_INTERPRETER_FAILURE_H
#define CG_INTERPRETER_FAILURE_H

#include "mlir/IR/Location.h"

#include <string>
#include <vector>

namespace cg::interp {

enum class Status {
  Success,
  UndefinedBehavior,
  /// The program's own assertion does not hold.
  AssertionFailed,
  /// Says nothing about the program: the interpreter lacks an op or a type.
  Unsupported,
  /// Says nothing about the program: it needs more steps or memory.
  BudgetExhausted,
};

enum class FailureKind {
  DataRace,
  OutOfBounds,
  Uninitialized,
  Poison,
  DivergentBarrier,
  Misaligned,
  UseAfterFree,
  /// Any other broken rule of an op, such as a cast to the wrong shape.
  InvalidOperation,
  Assertion,
  Unsupported,
  StepBudget,
  MemoryBudget,
};

/// The words that a message of this kind starts with, such as "data race".
llvm::StringRef getName(FailureKind kind);
/// A name for scripts, such as "undefined-behavior".
llvm::StringRef getName(Status status);
Status getStatus(FailureKind kind);

/// A sentence about a place in the IR.
struct Note {
  mlir::Location location;
  std::string message;
};

struct Failure {
  FailureKind kind;
  mlir::Location location;
  std::string detail;
  /// The other ops involved.
  std::vector<Note> notes = {};

  /// The name of the kind, then the detail.
  std::string getMessage() const;
  /// Reports an error with notes to the context's diagnostic handler.
  void emit() const;
};

} // namespace cg::interp

#endif // CG_INTERPRETER_FAILURE_H
