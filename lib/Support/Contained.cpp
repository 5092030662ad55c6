// Between the caller and the contained code stands a keeper process. It watches
// the clock, and cleans up when the code ends or the caller goes away.

#include "Contained.h"

#include "Child.h"
#include "Files.h"
#include "Signals.h"
#include "WriteFailure.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace cg;
using End = ContainedResult::End;

double TimeLimit::getSeconds(double secondsBefore) const {
  return std::min(std::max(least, factor * secondsBefore), most);
}

std::string ContainedResult::describeEnd() const {
  switch (end) {
  case End::Exited:
    return "exited with status " + std::to_string(code);
  case End::Signalled:
    return std::string("died from ") + getSignalName(code);
  case End::TimedOut:
    return "timed out";
  case End::Interrupted:
    break;
  }
  return "was interrupted";
}

namespace {
struct KeeperReport {
  End end = End::Interrupted;
  int code = 0;
  double seconds = 0, limitSeconds = 0;
  size_t peakBytes = 0;
  std::atomic<unsigned> lap = 0;
};

/// Wall time, less the time for which a process was ready but had no core.
class FairClock {
public:
  explicit FairClock(pid_t pid)
      : tasks("/proc/" + std::to_string(pid) + "/task") {}

  double getSeconds() {
    std::chrono::duration<double> wall =
        std::chrono::steady_clock::now() - start;
    std::error_code error;
    for (std::filesystem::directory_iterator task(tasks, error), end;
         !error && task != end; task.increment(error)) {
      double running = 0, waiting = 0;
      std::ifstream(task->path() / "schedstat") >> running >> waiting;
      waited = std::max(waited, waiting * 1e-9);
    }
    return std::max(0.0, wall.count() - waited);
  }

private:
  std::filesystem::path tasks;
  std::chrono::steady_clock::time_point start =
      std::chrono::steady_clock::now();
  double waited = 0;
};
} // namespace

/// Returns once the process has ended, has timed out or is no longer wanted.
static void watch(pid_t pid, const sigset_t &wakers, const TimeLimit &limit,
                  KeeperReport &report) {
  constexpr timespec tick{0, 10'000'000};
  FairClock clock(pid);
  double lapStart = 0;
  unsigned lap = 0, ticksOver = 0;
  // A wait for a core is booked only when it ends, so one reading may be high.
  while (ticksOver < 2 && sigtimedwait(&wakers, nullptr, &tick) != SIGTERM) {
    report.seconds = clock.getSeconds();
    int status = 0;
    rusage usage{};
    if (wait4(pid, &status, WNOHANG, &usage) == pid) {
      report.end = WIFEXITED(status) ? End::Exited : End::Signalled;
      report.code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
      report.peakBytes = static_cast<size_t>(usage.ru_maxrss) * 1024;
      return;
    }
    if (lap != report.lap) {
      lap = report.lap;
      lapStart = report.seconds;
    }
    report.limitSeconds = lap == Container::untimedLap
                              ? TimeLimit::never
                              : limit.getSeconds(lapStart);
    ticksOver =
        report.seconds - lapStart > report.limitSeconds ? ticksOver + 1 : 0;
  }
  if (ticksOver >= 2)
    report.end = End::TimedOut;
}

/// Kills the process group, and then whatever had left it and was adopted.
static void killDescendants(pid_t group) {
  kill(-group, SIGKILL);
  std::string listing =
      "/proc/self/task/" + std::to_string(getpid()) + "/children";
  for (bool found = true; found;) {
    found = false;
    std::ifstream children(listing);
    for (pid_t child = 0; children >> child; found = true) {
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
    }
  }
}

static int keep(const Limits &limits,
                const std::function<int(Container &)> &body,
                KeeperReport &report) {
  sigset_t wakers;
  sigemptyset(&wakers);
  sigaddset(&wakers, SIGCHLD);
  sigaddset(&wakers, SIGTERM);
  sigprocmask(SIG_BLOCK, &wakers, nullptr);
  adoptOrphans();

  const char *base = std::getenv("TMPDIR");
  Container container{std::string(base && *base ? base : "/tmp") + "/cg-XXXXXX",
                      report.lap};
  if (!mkdtemp(container.folder.data())) {
    noteWriteFailure({errno, std::generic_category()});
    return 1;
  }
  pid_t pid = fork();
  if (pid == 0) {
    setpgid(0, 0);
    sigprocmask(SIG_UNBLOCK, &wakers, nullptr);
    setenv("TMPDIR", container.folder.c_str(), /*overwrite=*/1);
    rlimit noCoreFiles{0, 0};
    setrlimit(RLIMIT_CORE, &noCoreFiles);
    limitMemory(limits.memoryBytes);
    _exit(body(container));
  }
  if (pid > 0) {
    setpgid(pid, pid);
    watch(pid, wakers, limits.time, report);
    killDescendants(pid);
  }
  if (report.end == End::Signalled && report.code == SIGXFSZ)
    noteWriteFailure(std::make_error_code(std::errc::file_too_large));
  // A script need not say that it ran out of room.
  std::error_code ignored;
  if (!std::filesystem::is_empty(container.folder, ignored))
    noteWriteFailure(checkForRoom(container.folder));
  std::filesystem::remove_all(container.folder, ignored);
  return 0;
}

ContainedResult cg::runContained(const Limits &limits,
                                 const std::function<int(Container &)> &body,
                                 const StreamFilter &filter) {
  auto report = makeSharedWithChildren<KeeperReport>();
  Child keeper([&] { return keep(limits, body, *report); });
  if (filter)
    keeper.filter = [&](std::string &piece, bool isLog) {
      report->lap += filter(piece, isLog);
    };
  if (!keeper.wait())
    return {};
  return {report->end,           report->code,    std::move(keeper.output),
          std::move(keeper.log), report->seconds, report->limitSeconds,
          report->peakBytes};
}

ContainedResult cg::runCommandOn(std::vector<std::string> command,
                                 std::string_view input, const Limits &limits,
                                 const StreamFilter &filter) {
  ContainedResult result = runContained(
      limits,
      [&](Container &container) {
        command.push_back(container.folder + "/input.mlir");
        std::error_code error = writeFileAtomically(command.back(), input);
        noteWriteFailure(error);
        return error ? 126 : execute(command);
      },
      filter);
  // A command that cleans up after a failed write leaves only its words.
  if (!result.hasSucceeded() && !findWriteFailure(input))
    noteWriteFailure(findWriteFailure(result.log));
  exitOnWriteFailure();
  return result;
}

int cg::execute(const std::vector<std::string> &command) {
  std::vector<char *> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string &word : command)
    arguments.push_back(const_cast<char *>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments.front(), arguments.data());
  std::perror(arguments.front());
  return 127;
}

void cg::limitMemory(size_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  if (bytes != 0)
    limit.rlim_cur = std::min<rlim_t>(bytes, limit.rlim_max);
  setrlimit(RLIMIT_DATA, &limit);
}
