#include "OtherFailures.h"

#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace cg;

/// Leaves a function as a declaration. Any other symbol goes, with its users.
static LogicalResult takeOut(Operation *symbol, Operation *root) {
  if (auto function = dyn_cast<FunctionOpInterface>(symbol)) {
    function.eraseBody();
    function.setPrivate();
    return success();
  }
  SetVector<Operation *> users;
  if (auto uses = SymbolTable::getSymbolUses(symbol, root))
    for (const SymbolTable::SymbolUse &use : *uses)
      if (use.getUser()->getNumRegions() == 0)
        users.insert(use.getUser());
  if (!llvm::all_of(users, [](Operation *user) { return user->use_empty(); }))
    return failure();
  for (Operation *user : users)
    user->erase();
  symbol->erase();
  return success();
}

/// The steps that the kernels which did not fail at `step` have yet to pass.
static Pipeline getRemainder(const Pipeline &pipeline, const Step *step) {
  size_t next = step - pipeline.steps.data();
  // A pass manager takes each op through a whole run of nested steps.
  while (next < pipeline.steps.size() && !pipeline.steps[next].nesting.empty())
    ++next;
  return pipeline.slice(next, pipeline.steps.size());
}

static bool isValid(Operation *root) {
  ScopedDiagnosticHandler silence(root->getContext(),
                                  [](Diagnostic &) { return success(); });
  return succeeded(verify(root));
}

void cg::reportOtherFailures(const Tool &tool, const Pipeline &pipeline,
                             Operation *root, StepFailure failure) {
  if (!tool.getDispatchNames)
    return;
  std::vector<std::string> lines;
  // The failure points into the pipeline that it came from.
  std::optional<Pipeline> remainder;
  while (failure.kind != Outcome::Kind::Crash) {
    bool progress = false, stuck = false;
    for (auto [step, symbol] : failure.symbols) {
      std::vector<std::string> names = tool.getDispatchNames(symbol);
      for (const std::string &name : names)
        lines.push_back(name + ": " + step->describe());
      bool removed = !names.empty() && succeeded(takeOut(symbol, root));
      progress |= removed;
      // A step on the whole module only suggests where it failed.
      stuck |= !removed && !step->nesting.empty();
    }
    if (!progress || stuck || !isValid(root))
      break;
    remainder = getRemainder(remainder ? *remainder : pipeline, failure.step);
    PassManager manager(root->getName(), PassManager::Nesting::Implicit);
    remainder->populate(manager);
    std::optional<StepFailure> next = runSteps(*remainder, manager, root);
    if (!next)
      break;
    failure = std::move(*next);
  }
  if (lines.size() > 1)
    (void)tool.fail(llvm::createStringError(Twine(lines.size()) +
                                            " dispatches failed:\n  " +
                                            llvm::join(lines, "\n  ")));
}
