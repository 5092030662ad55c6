#include "Executor.h"

#include "Support/Walk.h"
#include "cg/Emit/EntrySignature.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "Llvm/Import.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

SmallVector<memref::GlobalOp> symptoms::listVariables(func::FuncOp function) {
  return llvm::filter_to_vector(
      function->getBlock()->getOps<memref::GlobalOp>(),
      [](memref::GlobalOp global) {
        return !global.getConstant() && !global.getType().getMemorySpace() &&
               global.getType().getLayout().isIdentity();
      });
}

/// The interpreter tells of the globals that a function names. A public one
/// counts even after a step has dropped all its uses.
static void namePublicVariables(func::FuncOp function) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (memref::GlobalOp global : listVariables(function))
    if (global.isPublic())
      memref::GetGlobalOp::create(builder, global.getLoc(), global.getType(),
                                  global.getName());
}

Program::Program(SharedIR ir, size_t id, interp::FindDeclaration find)
    : root(std::move(ir)), id(id) {
  if (!root)
    return;
  silence.emplace(root->getContext(), [this](Diagnostic &diagnostic) {
    if (firstError.empty() &&
        diagnostic.getSeverity() == DiagnosticSeverity::Error)
      firstError = diagnostic.str();
  });
  module = interp::convertInputDialects(root.get());
  if (module)
    interp::raiseLoweredEntries(*module, find);
  llvm::for_each(getEntries(), namePublicVariables);
}

bool Program::hasLaunches() const {
  return module && containsOp<gpu::LaunchOp, gpu::LaunchFuncOp>(getModule());
}

bool Program::hasBitcode() const {
  return module && anyOp(getModule(), [](Operation *op) {
           return isa<gpu::GPUModuleOp>(op) && op->hasAttr(importedAttrName);
         });
}

std::string Program::describeAbsence() const {
  return !root    ? "the IR cannot be read here"
         : module ? "there is no public function to run"
                  : firstError;
}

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
static OpSite locateFault(Operation *root, Location location) {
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
  return found ? OpSite::of(found)
               : OpSite{.location = formatLocation(location)};
}

CallResult symptoms::interpretCall(func::FuncOp function,
                                   const Signature &signature, const Call &call,
                                   const interp::Options &options) {
  using Kind = CallResult::Kind;
  interp::Result result = interp::interpret(function, signature, call, options);
  CallResult ended{.kind = Kind::Finished,
                   .outputs = std::move(result.outputs),
                   .shadows = std::move(result.shadows),
                   .globals = std::move(result.globals),
                   .isSampled = result.isSampled(),
                   .hasReturned = result.hasReturned,
                   .computesOnBits = result.computesOnBits,
                   .steps = result.steps};
  if (!ended.isSampled)
    ended.printed = std::move(result.printed);
  if (result.failures.empty())
    return ended;

  const interp::Failure &failure =
      result.hasReturned ? result.failures.front() : result.failures.back();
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
