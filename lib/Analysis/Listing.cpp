#include "Listing.h"

#include "llvm/ADT/SCCIterator.h"

using namespace cg::analysis;

namespace {
struct FlowNode {
  llvm::SmallVector<FlowNode *, 2> successors;
};
} // namespace

template <>
struct llvm::GraphTraits<FlowNode *> {
  using NodeRef = FlowNode *;
  using ChildIteratorType = FlowNode **;
  static NodeRef getEntryNode(NodeRef node) { return node; }
  // NOLINTBEGIN(readability-identifier-naming)
  static auto child_begin(NodeRef node) { return node->successors.begin(); }
  static auto child_end(NodeRef node) { return node->successors.end(); }
  // NOLINTEND(readability-identifier-naming)
};

void Listing::addLabel(const llvm::Twine &label) {
  labels[label.str()].push_back(instructions.size());
}

void Listing::addJump(const llvm::Twine &label) {
  if (!instructions.empty())
    jumps.emplace_back(instructions.size() - 1, label.str());
}

void Listing::endBlock() {
  if (!instructions.empty())
    blockEnds.push_back(instructions.size() - 1);
}

std::vector<Instruction> Listing::finish() const {
  // The last node stands for the end of the function.
  std::vector<FlowNode> nodes(instructions.size() + 1);
  for (size_t i = 0; i < instructions.size(); ++i)
    nodes[i].successors.push_back(&nodes[i + 1]);
  for (size_t last : blockEnds)
    nodes[last].successors.clear();
  for (const auto &[from, label] : jumps) {
    auto isNearer = [from](size_t a, size_t b) {
      return llvm::AbsoluteDifference(a, from) <
             llvm::AbsoluteDifference(b, from);
    };
    if (auto to = labels.find(label); to != labels.end())
      nodes[from].successors.push_back(
          &nodes[*llvm::min_element(to->second, isNearer)]);
  }

  std::vector<Instruction> marked = instructions;
  for (auto group = llvm::scc_begin(nodes.data()); !group.isAtEnd(); ++group)
    if (group.hasCycle())
      for (FlowNode *node : *group)
        marked[node - nodes.data()].isInLoop = true;
  return marked;
}
