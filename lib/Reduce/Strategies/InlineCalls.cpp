// Moves the body of a function to its only call, and removes the function.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findCallees(const ReducerState &current, unsigned) {
  Editor index(current.getRoot());
  return strategies::findOpSites(current, [&](Operation *op) {
    return isFunctionDefinition(op) && op->getRegion(0).hasOneBlock() &&
           index.getUsers(op).size() == 1;
  });
}

static void inlineCallee(const ReducerState &, Site site, Editor &editor) {
  Operation *function = site.op, *call = editor.getUsers(function).front();
  std::optional<unsigned> first = findCallArguments(call, function);
  Block &body = function->getRegion(0).front();
  Operation *exit = getTerminator(body);
  if (!first || !exit || function->isAncestor(call))
    return;
  for (auto [argument, operand] :
       llvm::zip(body.getArguments(), call->getOperands().drop_front(*first)))
    argument.replaceAllUsesWith(operand);
  while (&body.front() != exit)
    body.front().moveBefore(call);
  for (auto [result, returned] :
       llvm::zip(call->getResults(), exit->getOperands()))
    editor.replaceUses(result, returned, call);
  editor.erase(call);
  editor.erase(function);
}

const ReducerStrategy strategies::inlineCalls{
    .name = "inline-calls",
    .summary = "Inline a function into its only call",
    .stage = ReducerStrategy::Stage::Fine,
    .findSites = findCallees,
    .editIR = inlineCallee,
};
