#include "Recording.h"
#include "Support/Assert.h"

using namespace mlir;
using namespace cg;
using Tag = Journal::Tag;

Version PatchStore::add(Version base, ArrayRef<Patch> patches) {
  if (patches.empty())
    return base;
  versions.emplace_back(base, patches);
  return versions.size() - 1;
}

PatchStore::Parts PatchStore::collect(Version version) const {
  Parts parts;
  auto isReplaced = [&](StringRef path) {
    for (size_t size = 0; size < path.size();) {
      size = path.find('/', size) + 1;
      if (parts.contains(path.take_front(size)))
        return true;
    }
    return false;
  };
  for (;; version = versions[version].first) {
    for (const Patch &patch : llvm::reverse(versions[version].second)) {
      if (isReplaced(patch.path))
        continue;
      if (patch.ir.empty())
        return {};
      parts[patch.path] = patch.ir;
      if (patch.path.empty())
        return parts;
    }
    if (version == 0)
      return {};
  }
}

namespace {
/// A node, until it is known which versions lie around it.
struct Draft {
  std::optional<size_t> getFailedInner() const {
    return running ? running : culprit;
  }

  TraceNode node;
  std::vector<Patch> patches = {};
  std::deque<Draft> inner = {};
  /// Those that no inner step has.
  std::vector<Message> ownMessages = {};
  /// Inner steps: the one that has not ended, and the one that made the first
  /// failed run of this step fail.
  std::optional<size_t> running = {}, culprit = {};
  /// In the run at hand, the first inner step that failed, and on which op. A
  /// pass manager goes on to other ops; to go on with that op is to bear the
  /// failure.
  std::optional<size_t> suspect = {};
  StringRef suspectPath = {}, runningPath = {};
  unsigned innerCount = 0;
  bool isGivenUp = false;
};

class TraceReader {
public:
  TraceReader(const Pipeline &pipeline, Outcome outcome,
              const std::shared_ptr<PatchStore> &store)
      : outcome(std::move(outcome)), store(store) {
    for (const Step &step : pipeline.steps)
      run.inner.push_back({{step}});
  }

  Trace read(const std::string &root) {
    for (const Journal::Entry &entry : store->journal->read())
      take(entry.tag, entry.fields);
    store->journal->releaseMemory();
    std::optional<size_t> failed;
    if (outcome.kind != Outcome::Kind::Passed &&
        outcome.kind != Outcome::Kind::NotRun)
      failed = outcome.step.value_or(lastStep);
    std::optional<Version> version = 0;
    if (outcome.kind == Outcome::Kind::NotRun)
      version.reset();
    std::vector<TraceNode> nodes = finishAll(run.inner, failed, version);
    return {root, 0, std::move(nodes), std::move(outcome), store};
  }

private:
  void take(Tag tag, ArrayRef<StringRef> fields) {
    switch (tag) {
    case Tag::Input:
      return store->setInput(fields[0]);
    case Tag::GiveUp:
      run.inner[lastStep].isGivenUp = true;
      return;
    case Tag::Constant:
      return store->reader->constants.add(fields[0], fields[1], store->journal);
    case Tag::Begin:
      return begin(std::stoul(fields[0].str()), fields.drop_front());
    case Tag::End:
      return end(fields);
    case Tag::Message:
      return addMessage({static_cast<Message::Kind>(fields[0].front() - '0'),
                         fields[1].str(),
                         {fields[2].str(), fields[3].str(), fields[4].str()},
                         fields[5].str(),
                         fields[6].str(),
                         fields[7].str()});
    case Tag::Rewrite:
      return outcome.rewrites.push_back({fields[0].str(),
                                         {"", fields[1].str(), fields[2].str()},
                                         !fields[3].empty()});
    }
  }

  static Step describeInner(Draft &outer, ArrayRef<StringRef> fields) {
    const Step &around = outer.node.step;
    if (fields[0].empty())
      return around;
    Step step{.number = around.number,
              .inner = around.inner,
              .name = fields[0].str()};
    step.inner.push_back(++outer.innerCount);
    step.use = llvm::count_if(outer.inner, [&](const Draft &earlier) {
      const Step &other = earlier.node.step;
      return other.name == step.name && earlier.node.isPass;
    });
    for (StringRef option : llvm::split(fields[1], '\n'))
      if (!option.empty())
        step.options.push_back(option.str());
    for (StringRef op : llvm::split(fields[2], '\n'))
      if (!op.empty())
        step.nesting.push_back(std::make_shared<Anchor>(Anchor{op.str(), {}}));
    return step;
  }

  void begin(size_t index, ArrayRef<StringRef> fields) {
    Draft &outer = *open.back();
    CG_ASSERT(index < outer.inner.size() + (&outer != &run));
    if (index == outer.inner.size())
      outer.inner.push_back({{.step = describeInner(outer, fields),
                              .isPass = !fields[0].empty()}});
    if (&outer == &run)
      lastStep = index;
    outer.running = index;
    outer.runningPath = fields.empty() ? "" : fields[3];
    if (outer.runningPath == outer.suspectPath)
      outer.suspect.reset();
    open.push_back(&outer.inner[index]);
  }

  void end(ArrayRef<StringRef> fields) {
    Draft &ended = *open.back();
    open.pop_back();
    ended.node.seconds =
        ended.node.seconds.value_or(0) + std::stod(fields[0].str());
    std::optional<size_t> suspect = std::exchange(ended.suspect, std::nullopt);
    Draft &outer = *open.back();
    if (!fields[1].empty() && !ended.culprit)
      ended.culprit = suspect;
    if (!fields[1].empty() && !outer.suspect)
      std::tie(outer.suspect, outer.suspectPath) =
          std::tie(outer.running, outer.runningPath);
    outer.running.reset();
    if (fields.size() > 2)
      ended.patches.push_back({fields[2], fields[3]});
  }

  /// What is said between two steps is the verifier's word on the first.
  void addMessage(const Message &message) {
    if (run.inner.empty())
      return;
    Draft *last = &run.inner[lastStep];
    auto around =
        open.size() > 1 ? ArrayRef(open).drop_front() : ArrayRef<Draft *>(last);
    for (Draft *draft : around)
      draft->node.messages.push_back(message);
    around.back()->ownMessages.push_back(message);
  }

  /// Takes `version` from before the steps to after them.
  std::vector<TraceNode> finishAll(std::deque<Draft> &drafts,
                                   std::optional<size_t> failed,
                                   std::optional<Version> &version) {
    std::vector<TraceNode> nodes;
    for (auto [index, draft] : llvm::enumerate(drafts))
      nodes.push_back(finish(draft, index == failed, version));
    return nodes;
  }

  TraceNode finish(Draft &draft, bool hasFailed,
                   std::optional<Version> &version) {
    TraceNode &node = draft.node;
    if (draft.isGivenUp) {
      draft.inner.clear();
      draft.running = draft.culprit = std::nullopt;
      node.messages.push_back({Message::Kind::Remark,
                               "it runs too many passes for them to be traced",
                               {}});
    }
    std::optional<size_t> failedInner =
        hasFailed ? draft.getFailedInner() : std::nullopt;
    // The verifier speaks when the pass that it checks has ended.
    if (Draft *inner = failedInner ? &draft.inner[*failedInner] : nullptr;
        inner &&
        !llvm::is_contained(
            llvm::map_range(inner->node.messages, std::mem_fn(&Message::kind)),
            Message::Kind::Error)) {
      llvm::append_range(inner->node.messages, draft.ownMessages);
      llvm::append_range(inner->ownMessages,
                         std::exchange(draft.ownMessages, {}));
    }
    std::optional<Version> before = version;
    node.inner = finishAll(draft.inner, failedInner, version);
    node.hasFailed = hasFailed;
    if (before && (!hasFailed || !draft.patches.empty()))
      node.after = store->add(version.value_or(*before), draft.patches);
    if (!node.inner.empty()) {
      double innerSeconds = 0;
      for (const TraceNode &inner : node.inner)
        innerSeconds += inner.seconds.value_or(0);
      node.seconds = std::max(node.seconds.value_or(0), innerSeconds);
      TraceNode own{node.step, failedInner ? std::nullopt : node.after,
                    *node.seconds - innerSeconds, std::move(draft.ownMessages)};
      own.hasFailed = hasFailed && !failedInner;
      own.isPass = false;
      node.inner.push_back(std::move(own));
    }
    version = hasFailed ? std::nullopt : node.after;
    return std::move(node);
  }

  Outcome outcome;
  std::shared_ptr<PatchStore> store;
  Draft run;
  std::vector<Draft *> open{&run};
  size_t lastStep = 0;
};
} // namespace

Trace cg::readTrace(const Pipeline &pipeline, Outcome outcome,
                    const std::shared_ptr<PatchStore> &store) {
  return TraceReader(pipeline, std::move(outcome), store).read(pipeline.root);
}
