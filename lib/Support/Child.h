// Work in a forked copy of this process, which has to have one thread.

#ifndef CG_SUPPORT_CHILD_H
#define CG_SUPPORT_CHILD_H

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <sys/types.h>

namespace cg {

/// A child that has a process group of its own, and gets SIGTERM when this
/// object or this process goes away.
class Child {
public:
  /// Runs `body`, whose result is the exit status, with nothing on its standard
  /// input and with its other two streams collected.
  explicit Child(const std::function<int()> &body);
  Child(const Child &) = delete;
  ~Child();

  /// Collects output until one of the children that are running has ended.
  /// Returns false if this process was interrupted first.
  static bool waitForAny(std::span<Child *const> children);
  bool wait();

  bool hasEnded() const { return pid < 0; }
  bool hasSucceeded() const { return hasEnded() && status == 0; }

  /// If set, gets each piece of the two streams, and leaves what is to be kept.
  std::function<void(std::string &piece, bool isLog)> filter;
  std::string output;
  /// Standard error; of a very long one, the start and the end.
  std::string log;

private:
  void collect(int &descriptor);
  void reap();

  pid_t pid = -1;
  int status = 0;
  int outputPipe = -1, logPipe = -1;
};

/// Makes this process the parent of its descendants once their own has died.
void adoptOrphans();

/// Waits until this process has no child left.
void waitForOrphans();

/// Zeroed memory that children forked from now on share with this process.
std::shared_ptr<void> mapSharedMemory(size_t size);

/// A `T` in such memory. It is never destructed, so it may own nothing.
template <typename T>
std::shared_ptr<T> makeSharedWithChildren() {
  std::shared_ptr<void> memory = mapSharedMemory(sizeof(T));
  return {memory, new (memory.get()) T()};
}

} // namespace cg

#endif // CG_SUPPORT_CHILD_H
