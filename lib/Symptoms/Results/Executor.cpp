#include "Executor.h"

#include "cg/Emit/EntrySignature.h"
#include "cg/Interpreter/Interpreter.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

Program::Program(Operation *root)
    : silence(root->getContext(), [](Diagnostic &) {}),
      module(interp::convertInputDialects(root)) {}

SmallVector<func::FuncOp> Program::getEntries() const {
  if (!module)
    return {};
  return llvm::to_vector(llvm::make_first_range(getEntryFunctions(*module)));
}

func::FuncOp Program::findEntry(StringRef name) const {
  for (func::FuncOp function : getEntries())
    if (function.getName() == name)
      return function;
  return nullptr;
}

/// The interpreter tells of an op by its location, which all that were made of
/// one source op share. Of those, one that touches memory is the likeliest.
static Place locateFault(Operation *root, Location location) {
  Operation *found = nullptr;
  auto rank = [](Operation *op) {
    if (!op || op->hasTrait<OpTrait::ConstantLike>())
      return op ? 1 : 0;
    bool accesses = hasEffect<MemoryEffects::Read>(op) ||
                    hasEffect<MemoryEffects::Write>(op);
    return accesses && !op->getNumRegions() ? 3 : 2;
  };
  root->walk([&](Operation *op) {
    if (op->getLoc() == location && rank(op) > rank(found))
      found = op;
  });
  return found ? Place::of(found) : Place{.location = formatLocation(location)};
}

CallResult symptoms::interpretCall(func::FuncOp function,
                                   const Signature &signature, const Call &call,
                                   const interp::Options &options) {
  using Kind = CallResult::Kind;
  interp::Result result = interp::interpret(function, signature, call, options);
  CallResult ended{.kind = Kind::Finished,
                   .outputs = std::move(result.outputs),
                   .isSampled = result.isSampled(),
                   .steps = result.steps};
  if (!ended.isSampled)
    ended.printed = std::move(result.printed);
  if (result.failures.empty())
    return ended;

  const interp::Failure &failure = result.failures.front();
  interp::Status status = getStatus(failure.kind);
  ended.kind = failure.kind == interp::FailureKind::StepBudget
                   ? Kind::OutOfSteps
               : status == interp::Status::Unsupported ||
                       status == interp::Status::BudgetExhausted
                   ? Kind::Unsupported
                   : Kind::Faulted;
  ended.problem = StringRef(failure.getMessage()).split('\n').first;
  ended.faultKind = getName(failure.kind);
  ended.place = locateFault(function->getParentOp(), failure.location);
  for (const interp::Note &note : failure.notes) {
    std::string location = formatLocation(note.location);
    ended.notes.push_back(note.message +
                          (location.empty() ? "" : " (" + location + ")"));
  }
  return ended;
}
