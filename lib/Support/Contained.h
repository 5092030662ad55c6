// Running code that may crash, hang or eat memory, so that nothing is left of
// it afterwards: no process and no temporary file, even if we are killed.

#ifndef CG_SUPPORT_CONTAINED_H
#define CG_SUPPORT_CONTAINED_H

#include <atomic>
#include <functional>
#include <limits>
#include <string>
#include <vector>

namespace cg {

/// How long a run, or each lap of it, may take. Time spent waiting for a free
/// core does not count, so a busy machine causes no time-outs.
struct TimeLimit {
  static constexpr double never = std::numeric_limits<double>::infinity();

  /// The limit is `factor` times what came before the lap, within these bounds.
  double least = never;
  double factor = 0;
  double most = never;

  double getSeconds(double secondsBefore) const;
};

struct Limits {
  TimeLimit time;
  /// For each process; 0 for none.
  size_t memoryBytes = 0;
};

/// What contained code is given.
struct Container {
  /// An empty folder, which is also TMPDIR.
  std::string folder;
  /// Changing this starts a new lap.
  std::atomic<unsigned> &lap;
  static constexpr unsigned untimedLap = ~0U;
};

struct ContainedResult {
  enum class End { Interrupted, Exited, Signalled, TimedOut };
  End end = End::Interrupted;
  /// The exit status or the signal.
  int code = 0;
  std::string output, log;
  double seconds = 0;
  /// After a time-out, the limit that was passed.
  double limitSeconds = 0;
  size_t peakBytes = 0;

  bool hasSucceeded() const { return end == End::Exited && code == 0; }
  /// Such as `exited with status 3`.
  std::string describeEnd() const;
};

/// Gets each piece of standard output or error as it comes, and leaves what the
/// result is to have of it. Returns true to start a new lap.
using StreamFilter = std::function<bool(std::string &piece, bool isLog)>;

ContainedResult runContained(const Limits &limits,
                             const std::function<int(Container &)> &body,
                             const StreamFilter &filter = {});

/// Runs a command with one more argument: a file that holds `input`.
ContainedResult runCommandOn(std::vector<std::string> command,
                             std::string_view input, const Limits &limits,
                             const StreamFilter &filter = {});

/// Replaces this process by the command, or returns a shell's status for that.
int execute(const std::vector<std::string> &command);

/// Caps the memory that this process, and each of its descendants, may write.
void limitMemory(size_t bytes);

} // namespace cg

#endif // CG_SUPPORT_CONTAINED_H
