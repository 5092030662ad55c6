#include "Strand.h"

using namespace cg;

Trace cg::makeStrandTrace(const Trace &whole, Version input,
                          std::vector<TraceNode> nodes,
                          std::shared_ptr<IRStore> store) {
  llvm::erase_if(nodes, [&](const TraceNode &node) {
    return node.step.number > whole.countPassed();
  });
  return {whole.getPipeline().root, input, std::move(nodes),
          Outcome{.kind = Outcome::Kind::Passed}, std::move(store)};
}
