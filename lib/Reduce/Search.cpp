// Each candidate is made in a fork, by editing that process's copy of the best
// IR. So nothing is cloned, and a verifier that crashes on a malformed
// candidate costs only that candidate. Candidates are started in order, each on
// the assumption that those before it fail, and their verdicts are taken in
// order.

#include "Search.h"

#include "Editor.h"
#include "Support/Child.h"
#include "Support/Files.h"
#include "Support/Signals.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/xxhash.h"

#include <deque>
#include <map>
#include <sys/time.h>
#include <unistd.h>
#include <unordered_set>

using namespace mlir;
using namespace cg;
using llvm::Error;

namespace {
/// A run of sites to edit at once: first all, then halves, down to single ones.
struct Batch {
  size_t begin = 0, length = 0;

  /// Moves on to shorter runs if this one lies beyond `count` sites.
  void settle(size_t count) {
    if (begin < count)
      return;
    *this = {0, length > count ? count : length > 1 ? (length + 1) / 2 : 0};
  }
  bool isValid() const { return length > 0; }
};

/// How far a variant of a strategy has got, and at which generation it began.
struct Turn {
  unsigned generation = 0;
  Batch next;
};

/// In a quick phase a strategy stops before it has more batches than
/// `quickBatches`, so that none goes through a large case site by site while
/// another could halve it.
struct Phase {
  ReducerStrategy::Stage stage;
  bool isQuick;
};
constexpr size_t quickBatches = 16;

/// After each phase that gains, the schedule starts over.
constexpr Phase schedule[] = {{ReducerStrategy::Stage::Coarse, true},
                              {ReducerStrategy::Stage::Fine, true},
                              {ReducerStrategy::Stage::Coarse, false},
                              {ReducerStrategy::Stage::Fine, false},
                              {ReducerStrategy::Stage::Polish, false}};

struct TestResult {
  /// Of the candidate, if it was tested.
  std::optional<uint64_t> hash;
  bool isInteresting = false;
};

/// The child writes the IR of an interesting candidate to its output.
struct Job {
  Batch batch;
  Pipeline pipeline;
  std::shared_ptr<TestResult> verdict = makeSharedWithChildren<TestResult>();
  std::unique_ptr<Child> child = nullptr;

  bool hasWon() const {
    return child->hasSucceeded() && verdict->isInteresting;
  }
};

class Engine {
public:
  explicit Engine(const SearchOptions &options) : options(options) {}

  Error run(Case start) {
    if (Error error = load(start.ir).moveInto(workItem))
      return error;
    best = std::move(start);
    bestSize = workItem->measure(best);
    if (Error error = options.onGain(best, bestSize))
      return error;
    for (size_t next = 0; next < std::size(schedule) && !mustStop();) {
      unsigned before = generation;
      runPhase(schedule[next]);
      next = generation != before ? 0 : next + 1;
    }
    return failure ? llvm::createStringError(*failure) : Error::success();
  }

private:
  bool mustStop() const { return failure || getInterrupt(); }

  llvm::Expected<std::unique_ptr<WorkItem>> load(StringRef ir) const {
    return WorkItem::load(ir, options.syntax, options.makeContext);
  }

  ReducerState getScene() const {
    ReducerState current{best, *workItem, options.needsStep,
                         [this](const Pipeline &steps) {
                           return options.runSteps({best.ir, steps});
                         }};
    if (options.observeValues)
      current.getObserved =
          [this, seen = std::optional<DenseMap<Value, Attribute>>()](
              Value value) mutable {
            if (!seen)
              seen = options.observeValues(workItem->getRoot());
            return seen->lookup(value);
          };
    return current;
  }

  void runPhase(Phase phase) {
    for (const ReducerStrategy *strategy : options.strategies)
      for (unsigned variant = 0;
           strategy->stage == phase.stage && variant < strategy->variants;
           ++variant)
        if (!mustStop())
          sweep(*strategy, variant, phase.isQuick);
  }

  std::vector<Site> findSites(const ReducerStrategy &strategy,
                              unsigned variant) const {
    std::vector<Site> sites = strategy.findSites(getScene(), variant);
    for (Site &site : sites)
      site.variant = variant;
    return sites;
  }

  void sweep(const ReducerStrategy &strategy, unsigned variant, bool isQuick) {
    std::vector<Site> sites = findSites(strategy, variant);
    // If nothing has changed since the last turn, this one goes on from there.
    Turn &turn = turns[{&strategy, variant}];
    if (turn.generation != generation)
      turn = {generation, {0, strategy.isBatched ? sites.size() : 1}};
    Batch &next = turn.next;
    auto hasNext = [&] {
      next.settle(sites.size());
      bool isLong =
          next.length * quickBatches < sites.size() && !strategy.editPipeline;
      return next.isValid() && !(isQuick && isLong);
    };
    std::deque<Job> jobs;
    while (!mustStop()) {
      for (; hasRoomFor(jobs) && hasNext(); next.begin += next.length)
        jobs.push_back(launch(strategy, sites, next));
      if (jobs.empty())
        return;
      if (!jobs.front().child->hasEnded()) {
        waitForAny(jobs);
        continue;
      }
      Job job = std::move(jobs.front());
      jobs.pop_front();
      if (job.hasWon() && adopt({std::move(job.child->output), job.pipeline})) {
        jobs.clear();
        sites = findSites(strategy, variant);
        next = job.batch;
        if (!strategy.isBatched)
          next.begin = findFirstAlternative(sites, next.begin);
      } else if (job.verdict->hash) {
        rejected.insert(*job.verdict->hash);
      }
      options.onProgress(strategy);
    }
  }

  /// Sites that differ only in their value are alternatives, the best first.
  static size_t findFirstAlternative(ArrayRef<Site> sites, size_t at) {
    while (at > 0 && at < sites.size() && sites[at - 1].op == sites[at].op &&
           sites[at - 1].index == sites[at].index)
      --at;
    return at;
  }

  bool hasRoomFor(const std::deque<Job> &jobs) const {
    size_t running = llvm::count_if(
        jobs, [](const Job &job) { return !job.child->hasEnded(); });
    return running < options.jobs &&
           llvm::none_of(jobs, std::mem_fn(&Job::hasWon));
  }

  static void waitForAny(const std::deque<Job> &jobs) {
    std::vector<Child *> running;
    for (const Job &job : jobs)
      if (!job.child->hasEnded())
        running.push_back(job.child.get());
    Child::waitForAny(running);
  }

  Job launch(const ReducerStrategy &strategy, ArrayRef<Site> allSites,
             Batch batch) const {
    ArrayRef<Site> sites =
        allSites.drop_front(batch.begin).take_front(batch.length);
    CG_ASSERT(!sites.empty() && (strategy.editIR || strategy.editPipeline));
    Job job{batch, best.pipeline};
    if (strategy.editPipeline)
      for (Site site : sites)
        strategy.editPipeline(site, job.pipeline);
    job.child = std::make_unique<Child>([&] {
      limitOwnResources();
      if (std::optional<Case> candidate = edit(strategy, sites, job.pipeline))
        judge(*candidate, *job.verdict);
      return 0;
    });
    return job;
  }

  bool adopt(Case candidate) {
    auto loaded = expectedToOptional(load(candidate.ir));
    // Reading may add to the IR what the edit took away, such as a default.
    if (!loaded || (*loaded)->measure(candidate) >= bestSize)
      return false;
    workItem = std::move(*loaded);
    best = std::move(candidate);
    bestSize = workItem->measure(best);
    ++generation;
    if (Error error = options.onGain(best, bestSize))
      failure = toString(std::move(error));
    return true;
  }

  //===--------------------------------------------------------------------===//
  // In the child
  //===--------------------------------------------------------------------===//

  void limitOwnResources() const {
    itimerval timer{{},
                    {static_cast<time_t>(std::ceil(options.editSeconds)), 0}};
    setitimer(ITIMER_PROF, &timer, nullptr);
    limitMemory(options.editBytes);
  }

  /// Returns the edited case if that is valid and smaller.
  std::optional<Case> edit(const ReducerStrategy &strategy,
                           ArrayRef<Site> sites,
                           const Pipeline &pipeline) const {
    Case candidate{best.ir, pipeline};
    const WorkItem *edited = workItem.get();
    if (strategy.editIR) {
      Operation *root = workItem->getRoot();
      root->getContext()->printOpOnDiagnostic(false);
      root->getContext()->getDiagEngine().registerHandler([](Diagnostic &) {});
      ReducerState current = getScene();
      Editor editor(root);
      for (Site site : sites) {
        Operation *listed =
            std::exchange(site.op, site.op ? editor.find(site.op) : nullptr);
        if (!listed || site.op)
          strategy.editIR(current, site, editor);
      }
      if (editor.getText()) {
        auto loaded = expectedToOptional(load(*editor.getText()));
        if (!loaded)
          return std::nullopt;
        edited = loaded->release();
      } else if (failed(verify(root))) {
        return std::nullopt;
      }
      candidate.ir = edited->print();
    }
    if (edited->measure(candidate) >= bestSize)
      return std::nullopt;
    return candidate;
  }

  void judge(const Case &candidate, TestResult &verdict) const {
    std::string content = candidate.pipeline.getText() + candidate.ir;
    for (const Step &step : candidate.pipeline.steps)
      content += " " + std::to_string(step.number);
    verdict.hash = llvm::xxh3_64bits(content);
    // Loading here first keeps a crash in that away from the parent.
    verdict.isInteresting = !rejected.contains(*verdict.hash) &&
                            options.isInteresting(candidate) &&
                            expectedToOptional(load(candidate.ir)) &&
                            writeAll(STDOUT_FILENO, candidate.ir);
  }

  const SearchOptions &options;
  Case best;
  Size bestSize;
  std::unique_ptr<WorkItem> workItem;
  /// Counts the gains, from 1.
  unsigned generation = 1;
  std::map<std::pair<const ReducerStrategy *, unsigned>, Turn> turns;
  std::unordered_set<uint64_t> rejected;
  std::optional<std::string> failure;
};
} // namespace

Error cg::search(Case start, const SearchOptions &options) {
  return Engine(options).run(std::move(start));
}
