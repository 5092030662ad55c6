#include "cg/Trace/Trace.h"

#include "IRStore.h"
#include "Support/Assert.h"

using namespace mlir;
using namespace cg;

IRStore::~IRStore() = default;

SharedIR IRStore::getIR(Version version) {
  constexpr size_t cachedVersions = 4;
  for (const auto &[cached, ir] : cache)
    if (cached == version)
      return ir;
  if (cache.size() == cachedVersions)
    cache.pop_front();
  SharedIR ir = read(version);
  if (ir && annotate)
    annotate(ir.get());
  return cache.emplace_back(version, ir).second;
}

SharedIR IRStore::read(Version version) {
  std::optional<std::string> bytes = getBytes(version);
  return bytes ? reader->read(*bytes) : nullptr;
}

Trace::Trace(std::string root, Version input, std::vector<TraceNode> steps,
             Outcome ending, std::shared_ptr<IRStore> store)
    : pipeline{std::move(root), {}}, input(input), nodes(std::move(steps)),
      outcome(std::move(ending)), store(std::move(store)) {
  outcome.step.reset();
  for (auto [index, node] : llvm::enumerate(nodes)) {
    pipeline.steps.push_back(node.step);
    CG_ASSERT(!(node.hasFailed && outcome.step) && "a run ends only once");
    if (node.hasFailed)
      outcome.step = index;
  }
  CG_ASSERT(!(outcome.step && outcome.kind == Outcome::Kind::Passed));
}

const TraceNode &Trace::getNode(size_t step) const {
  CG_ASSERT(step < nodes.size());
  return nodes[step];
}

size_t Trace::countPassed() const {
  return outcome.kind == Outcome::Kind::Passed ? nodes.size()
                                               : outcome.step.value_or(0);
}

std::optional<Version> Trace::getVersion(size_t state) const {
  if (state > nodes.size())
    return std::nullopt;
  return state == 0 ? input : nodes[state - 1].after;
}

bool Trace::hasChanged(size_t step) const {
  std::optional<Version> before = getVersion(step),
                         after = getVersion(step + 1);
  return !before || !after || !store->areEqual(*before, *after);
}

bool Trace::hasInnerSteps() const {
  return llvm::any_of(
      nodes, [](const TraceNode &node) { return !node.inner.empty(); });
}

static void appendLeaves(const TraceNode &node,
                         std::vector<TraceNode> &leaves) {
  if (node.inner.empty())
    leaves.push_back(node);
  for (const TraceNode &inner : node.inner)
    appendLeaves(inner, leaves);
}

Trace Trace::expand(size_t begin, size_t end) const {
  CG_ASSERT(begin <= countPassed() && begin <= end && end <= nodes.size());
  std::vector<TraceNode> leaves;
  for (const TraceNode &node : ArrayRef(nodes).slice(begin, end - begin))
    appendLeaves(node, leaves);
  Outcome ending = outcome;
  if (outcome.step && end <= *outcome.step)
    ending = {.kind = Outcome::Kind::Passed};
  // That counts the ops from before the outermost step.
  if (ending.step && !nodes[*ending.step].inner.empty())
    ending.opOnStack.reset();
  return {pipeline.root, *getVersion(begin), std::move(leaves),
          std::move(ending), store};
}

SharedIR Trace::getIR(size_t state) const {
  std::optional<Version> version = getVersion(state);
  return version ? store->getIR(*version) : nullptr;
}

std::optional<std::string> Trace::getText(size_t state,
                                          PrintOptions options) const {
  std::optional<Version> version = getVersion(state);
  return version ? store->getText(*version, options) : std::nullopt;
}

std::optional<std::string> Trace::getBytes(size_t state) const {
  std::optional<Version> version = getVersion(state);
  return version ? store->getBytes(*version) : std::nullopt;
}

MLIRContext &Trace::getContext() const { return store->reader->getContext(); }

bool Trace::isWhole(size_t state) const {
  return store->isWhole(getVersion(state).value_or(input));
}

size_t Trace::getFirstState() const { return !store->has(input); }

bool Trace::showsFunction(size_t state, StringRef function) const {
  return isWhole(state) || function.empty() ||
         StringRef(getBytes(state).value_or(""))
             .contains(function.rsplit('@').second);
}

size_t Trace::findStateBefore(size_t step, StringRef function) const {
  for (size_t state = step + 1; state-- > 0;)
    if (showsFunction(state, function))
      return state;
  return step;
}
