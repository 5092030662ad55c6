// Spreads the workgroups of a launch over the host's cores.

#include "cg/Interpreter/Workgroup.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/Threading.h"

#include <thread>

using namespace mlir;

namespace cg::interp {
namespace {

/// Hands out workgroups in order. The failure that counts is that of the first
/// workgroup to have one, so it does not depend on timing.
class GridRun {
public:
  GridRun(Thread &host, const Launch &launch, int64_t count,
          ArrayRef<int64_t> sample)
      : host(host), launch(launch), sample(sample), count(count), end(count) {}

  bool run(unsigned jobs);

private:
  void work();
  bool runWorkgroup(Workgroup &workgroup, Worker &worker, int64_t ordinal);

  Thread &host;
  const Launch &launch;
  /// The workgroups to run; empty for all.
  ArrayRef<int64_t> sample;
  int64_t count;
  std::atomic<int64_t> next = 0;
  /// Workgroups from this one on need not run.
  std::atomic<int64_t> end;

  /// Guards what follows, and the host's worker.
  std::mutex mutex;
  std::map<int64_t, std::string> printed;
};

} // namespace

bool GridRun::runWorkgroup(Workgroup &workgroup, Worker &worker,
                           int64_t ordinal) {
  int64_t before = worker.steps;
  if (!workgroup.run(sample.empty() ? ordinal : sample[ordinal],
                     ordinal % Accessor::maxGroups))
    return false;
  // A grid that is far too large is refused now, not when the budget runs out.
  // The first workgroup is no guide, since it often has extra work.
  constexpr int64_t margin = 2;
  int64_t each = worker.steps - before;
  int64_t limit = host.machine.options.maxSteps;
  if (ordinal != 1 || getSaturatedProduct({each, count}) / margin <= limit)
    return true;
  worker.failure = {
      FailureKind::StepBudget, host.pc->op->getLoc(),
      llvm::formatv("{0} workgroups of about {1} steps would pass "
                    "the limit of {2} steps",
                    count, each, limit)};
  return false;
}

void GridRun::work() {
  Worker worker(host.machine);
  Workgroup workgroup(worker, launch, host);
  int64_t current = 0;
  auto isCancelled = [&] { return current >= end; };
  worker.isCancelled = isCancelled;

  while ((current = next++) < end) {
    bool succeeded = runWorkgroup(workgroup, worker, current);
    if (succeeded && worker.printed.empty())
      continue;
    std::scoped_lock lock(mutex);
    printed[current] = std::exchange(worker.printed, {});
    if (succeeded)
      continue;
    if (current < end) {
      end = current;
      host.worker.failure = std::move(worker.failure);
      host.worker.suspect = worker.suspect;
    }
    break;
  }
  worker.reportSteps();
  std::scoped_lock lock(mutex);
  host.worker.steps += worker.steps;
  host.worker.reportedSteps += worker.steps;
}

bool GridRun::run(unsigned jobs) {
  std::vector<std::thread> helpers;
  for (unsigned job = 1; job < jobs; ++job)
    helpers.emplace_back([this] { work(); });
  work();
  for (std::thread &helper : helpers)
    helper.join();

  for (const auto &[workgroup, text] : printed)
    if (workgroup <= end)
      host.worker.printed += text;
  if (host.worker.failure)
    host.state = Thread::State::Failed;
  return !host.worker.failure;
}

static unsigned countJobs(const Machine &machine, int64_t workgroups) {
  if (machine.hasAtomics || machine.plan.watch)
    return 1;
  return std::min<int64_t>(
      llvm::hardware_concurrency(machine.options.jobs).compute_thread_count(),
      workgroups);
}

/// Tracks the buffers that the kernel may write, and freezes the others.
static bool prepareBuffers(Thread &host, const Launch &launch,
                           RaceScope &scope) {
  for (const View &global : llvm::make_second_range(host.machine.globals))
    if (!scope.track(host, global.buffer))
      return false;
  for (auto [argument, written] : llvm::zip(launch.arguments, launch.written))
    if (written && !scope.track(host, host[*argument.view].buffer))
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
  llvm::SaveAndRestore concurrent(machine.concurrent, jobs > 1);
  RaceScope scope;
  if (!prepareBuffers(host, launch, scope) ||
      !GridRun(host, launch, count, sample).run(jobs))
    return false;
  if (!sample.empty())
    markSkipped(scope);
  return true;
}

} // namespace cg::interp
