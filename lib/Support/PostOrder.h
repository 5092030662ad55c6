// Walking a graph, such as that of uses and definitions, without recursion.

#ifndef CG_SUPPORT_POSTORDER_H
#define CG_SUPPORT_POSTORDER_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace cg {

/// Calls `visit` on `root` and on all that it depends on, each node after those
/// that `getSources` lists for it. The walk stops at a node that `isDone`, as
/// each must be once it has been visited.
template <typename Node>
void visitSourcesFirst(Node root, auto isDone, auto getSources, auto visit) {
  // Each node with whether its sources have had their turn.
  llvm::SmallVector<std::pair<Node, bool>, 8> stack = {{root, false}};
  while (!stack.empty()) {
    auto [node, isReady] = stack.pop_back_val();
    if (isReady) {
      visit(node);
    } else if (!isDone(node)) {
      stack.emplace_back(node, true);
      auto sources = getSources(node);
      for (Node source : llvm::reverse(sources))
        stack.emplace_back(std::move(source), false);
    }
  }
}

/// What `known` has for `root`. Missing entries come from `compute`, which
/// finds those of a node's sources in place.
template <typename Node>
auto lookUpOrCompute(auto &known, Node root, auto getSources, auto compute) {
  visitSourcesFirst(
      root, [&](Node node) { return known.contains(node); }, getSources,
      [&](Node node) {
        auto result = compute(node);
        known[node] = std::move(result);
      });
  return known.find(root)->second;
}

} // namespace cg

#endif // CG_SUPPORT_POSTORDER_H
