// Spreads the workgroups of a launch over the host's cores.

#include "Workgroup.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/Threading.h"

#include <condition_variable>
#include <thread>

using namespace mlir;

namespace cg::interp {
namespace {

/// Hands out workgroups in order, and takes in their outcomes in that order.
/// Each may take all the steps that were left at the launch, whatever the
/// others take meanwhile. So no result or message depends on timing.
class GridRun {
public:
  GridRun(Thread &host, const Launch &launch, int64_t count,
          ArrayRef<int64_t> sample)
      : host(host), launch(launch), sample(sample), count(count),
        allowance(host.worker.getStepsLeft()), end(count) {}

  bool run(unsigned jobs);

private:
  struct Finished {
    int64_t steps;
    WorkerOutcome outcome;
  };

  /// How far past the first unfinished workgroup the others may get.
  static constexpr int64_t maxLead = 1 << 14;

  void work(unsigned job);
  void handIn(int64_t ordinal, Finished finished);
  bool accept(Finished &finished);
  bool checkBudget(int64_t steps);

  Thread &host;
  const Launch &launch;
  /// The workgroups to run; empty for all.
  ArrayRef<int64_t> sample;
  const int64_t count;
  const int64_t allowance;
  std::atomic<int64_t> next = 0;
  /// Workgroups from this one on need not run.
  std::atomic<int64_t> end;

  /// Guards what follows, and the host's worker.
  std::mutex mutex;
  std::condition_variable progress;
  int64_t accepted = 0;
  std::map<int64_t, Finished> early;
};

} // namespace

/// `steps` are those of the workgroup that is being accepted.
bool GridRun::checkBudget(int64_t steps) {
  // A grid that is far too large is refused now, not when the budget runs out.
  // The first workgroup is no guide, since it often has extra work.
  constexpr int64_t margin = 2;
  if (accepted == 1 && getSaturatedProduct({steps, count}) / margin >
                           host.machine.options.maxSteps)
    return host.failOutOfSteps(llvm::formatv(
        "{0} workgroups of about {1} steps would pass", count, steps));
  return host.worker.getStepsLeft() >= 0 ||
         host.failOutOfSteps("the program has not ended within");
}

bool GridRun::accept(Finished &finished) {
  WorkerOutcome &total = host.worker.outcome;
  WorkerOutcome &own = finished.outcome;
  host.worker.steps += finished.steps;
  total.printed += own.printed;
  total.printedFloats.append(own.printedFloats);
  total.repeatedWrites.insert_range(own.repeatedWrites);
  if (!own.failure)
    return checkBudget(finished.steps);
  total.failure = std::move(own.failure);
  total.suspect = own.suspect;
  total.needsSkipped = own.needsSkipped;
  host.state = Thread::State::Failed;
  return false;
}

void GridRun::handIn(int64_t ordinal, Finished finished) {
  std::unique_lock lock(mutex);
  if (ordinal >= end)
    return;
  if (finished.outcome.failure)
    end = ordinal + 1;
  early.emplace(ordinal, std::move(finished));
  while (accepted < end && !early.empty() && early.begin()->first == accepted) {
    if (accept(early.begin()->second))
      ++accepted;
    else
      end = accepted;
    early.erase(early.begin());
  }
  progress.notify_all();
  progress.wait(lock,
                [&] { return ordinal >= end || ordinal < accepted + maxLead; });
}

void GridRun::work(unsigned job) {
  Worker worker(host.machine, job);
  Workgroup workgroup(worker, launch, host);
  int64_t ordinal = 0;
  auto isCancelled = [&] { return ordinal >= end; };
  worker.isCancelled = isCancelled;
  worker.stepLimit = allowance;

  while ((ordinal = next++) < end) {
    int64_t turn = host.machine.plan.isReversed ? count - 1 - ordinal : ordinal;
    worker.steps = worker.nextCheck = 0;
    workgroup.run(sample.empty() ? turn : sample[turn], ordinal);
    handIn(ordinal, {worker.steps, std::exchange(worker.outcome, {})});
  }
}

bool GridRun::run(unsigned jobs) {
  std::vector<std::thread> helpers;
  for (unsigned job = 1; job < jobs; ++job)
    helpers.emplace_back([this, job] { work(job); });
  work(0);
  for (std::thread &helper : helpers)
    helper.join();
  return !host.worker.outcome.failure;
}

static unsigned countJobs(const Machine &machine, int64_t workgroups) {
  if (machine.hasAtomics || machine.plan.watch || machine.graph)
    return 1;
  return std::min<int64_t>(
      llvm::hardware_concurrency(machine.options.jobs).compute_thread_count(),
      workgroups);
}

/// The buffer of a view, or those at which any slots point.
static SmallVector<const BufferRef *> listBuffers(Thread &host,
                                                  const Place &place) {
  if (place.view)
    return {&host[*place.view].buffer};
  SmallVector<const BufferRef *> buffers;
  for (const Slot &slot : host[place.reg])
    if (const BufferRef *buffer = findBuffer(host, slot.bits))
      buffers.push_back(buffer);
  return buffers;
}

/// Tracks the buffers that the kernel may write, and freezes the others.
static bool prepareBuffers(Thread &host, const Launch &launch,
                           RaceScope &scope) {
  for (const View &global : llvm::make_second_range(host.machine.globals))
    if (!scope.track(host, global.buffer))
      return false;
  if (launch.findsPointers)
    for (const BufferRef &buffer : host.machine.addresses.buffers)
      if (!buffer->freedAt && !scope.track(host, buffer))
        return false;
  for (auto [argument, written] : llvm::zip(launch.arguments, launch.written))
    if (written || launch.findsPointers)
      for (const BufferRef *buffer : listBuffers(host, argument))
        if (!scope.track(host, *buffer))
          return false;
  // Without checks nothing is tracked, so a frozen buffer might be written.
  if (host.machine.options.checks)
    for (const Place &argument : launch.arguments)
      if (argument.view)
        scope.freeze(host[*argument.view].buffer);
  return true;
}

/// A skipped workgroup may have written whatever the sample has not.
static void markSkipped(const RaceScope &scope) {
  for (const BufferRef &buffer : scope.getTracked())
    for (int64_t granule : llvm::seq(buffer->getGranuleCount()))
      if (!buffer->races->isWritten(granule))
        buffer->taints.get()[granule] = skippedTaint;
}

static bool checkSizes(Thread &host, const Launch &launch) {
  if (host.workgroup)
    return host.fail(FailureKind::Unsupported, "a launch within a kernel");
  if (*llvm::min_element(launch.gridSize) < 0 ||
      *llvm::min_element(launch.workgroupSize) < 0 ||
      getSaturatedProduct(launch.workgroupSize) > Accessor::maxThreads)
    return host.fail(FailureKind::InvalidOperation,
                     "no GPU can launch " + formatShape(launch.gridSize) +
                         " workgroups of " + formatShape(launch.workgroupSize) +
                         " threads");
  for (auto [cluster, grid] : llvm::zip(launch.clusterSize, launch.gridSize))
    if (cluster < 1 || grid % cluster)
      return host.fail(FailureKind::InvalidOperation,
                       "clusters of " + formatShape(launch.clusterSize) +
                           " do not divide a grid of " +
                           formatShape(launch.gridSize));
  return true;
}

bool runLaunch(Thread &host, const Launch &launch) {
  if (!checkSizes(host, launch))
    return false;
  Machine &machine = host.machine;
  int64_t total = getSaturatedProduct(launch.gridSize);
  int64_t threads = getSaturatedProduct(launch.workgroupSize);
  if (total == 0 || threads == 0)
    return true;

  std::vector<int64_t> sample;
  bool maySample = machine.launches++ >= machine.plan.firstSampledLaunch &&
                   !machine.hasAtomics;
  if (maySample && machine.options.sample && machine.options.sample < total)
    sample = sampleWorkgroups(launch.gridSize, machine.options.sample,
                              machine.options.seed);
  int64_t count = sample.empty() ? total : std::ssize(sample);
  if (!host.expectSteps(getSaturatedProduct({count, threads})))
    return false;
  machine.workgroups += total;
  machine.workgroupsRun += count;

  unsigned jobs = countJobs(machine, count);
  llvm::SaveAndRestore parallelism(machine.jobs, jobs);
  RaceScope scope;
  if (!prepareBuffers(host, launch, scope) ||
      !GridRun(host, launch, count, sample).run(jobs))
    return false;
  if (!sample.empty())
    markSkipped(scope);
  return true;
}

} // namespace cg::interp
