// Moves the body of a function to its only call, and removes the function.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findCallees(const Scene &scene, unsigned) {
  Editor index(scene.getRoot());
  return strategies::findOpSites(scene, [&](Operation *op) {
    return isFunctionDefinition(op) && op->getRegion(0).hasOneBlock() &&
           index.getUsers(op).size() == 1;
  });
}

static void inlineCallee(const Scene &, Site site, Editor &editor) {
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

const Strategy strategies::inlineCalls{
    .name = "inline-calls",
    .summary = "Inline a function into its only call",
    .stage = Strategy::Stage::Fine,
    .findSites = findCallees,
    .editIR = inlineCallee,
};
