#include "cg/Interpreter/Failure.h"

#include "mlir/IR/Diagnostics.h"

namespace cg::interp {

llvm::StringRef getName(FailureKind kind) {
  switch (kind) {
  case FailureKind::DataRace:
    return "data race";
  case FailureKind::OutOfBounds:
    return "out of bounds";
  case FailureKind::Uninitialized:
    return "uninitialized value";
  case FailureKind::Poison:
    return "poison value";
  case FailureKind::DivergentBarrier:
    return "divergent barrier";
  case FailureKind::Misaligned:
    return "misaligned access";
  case FailureKind::UseAfterFree:
    return "use after free";
  case FailureKind::InvalidOperation:
    return "invalid operation";
  case FailureKind::Assertion:
    return "assertion failed";
  case FailureKind::Unsupported:
    return "unsupported";
  case FailureKind::StepBudget:
    return "step budget exhausted";
  case FailureKind::MemoryBudget:
    return "memory budget exhausted";
  }
  llvm_unreachable("unknown kind of failure");
}

llvm::StringRef getName(Status status) {
  switch (status) {
  case Status::Success:
    return "success";
  case Status::UndefinedBehavior:
    return "undefined-behavior";
  case Status::AssertionFailed:
    return "assertion-failed";
  case Status::Unsupported:
    return "unsupported";
  case Status::BudgetExhausted:
    return "budget-exhausted";
  }
  llvm_unreachable("unknown status");
}

Status getStatus(FailureKind kind) {
  switch (kind) {
  case FailureKind::Assertion:
    return Status::AssertionFailed;
  case FailureKind::Unsupported:
    return Status::Unsupported;
  case FailureKind::StepBudget:
  case FailureKind::MemoryBudget:
    return Status::BudgetExhausted;
  default:
    return Status::UndefinedBehavior;
  }
}

std::string Failure::getMessage() const {
  return (getName(kind) + ": " + detail).str();
}

void Failure::emit() const {
  mlir::InFlightDiagnostic error = mlir::emitError(location, getMessage());
  for (const Note &note : notes)
    error.attachNote(note.location) << llvm::Twine(note.message);
}

} // namespace cg::interp
