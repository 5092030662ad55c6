#include "Child.h"

#include "Assert.h"
#include "Signals.h"
#include "WriteFailure.h"

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <poll.h>
#include <set>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>
#include <vector>

using namespace cg;

/// The children whose status a `Child` is going to ask for.
static std::set<pid_t> ownedChildren;

[[noreturn]] static void giveUp(const char *what) {
  std::perror(what);
  _exit(2);
}

static void becomeChild(pid_t parent, int output, int log) {
  setpgid(0, 0);
  for (int signal = 1; signal < NSIG; ++signal)
    std::signal(signal, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent)
    _exit(1);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  close(output);
  close(log);
}

Child::Child(const std::function<int()> &body) {
  int outputEnds[2], logEnds[2];
  if (pipe2(outputEnds, O_CLOEXEC) != 0 || pipe2(logEnds, O_CLOEXEC) != 0)
    giveUp("cannot create a pipe");
  // Until the child has dropped our handlers, signals have to wait.
  sigset_t all, none, before;
  sigfillset(&all);
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &all, &before);
  pid_t parent = getpid();
  pid = fork();
  if (pid < 0)
    giveUp("cannot start a process");
  if (pid == 0) {
    becomeChild(parent, outputEnds[1], logEnds[1]);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    _exit(body());
  }
  sigprocmask(SIG_SETMASK, &before, nullptr);
  ownedChildren.insert(pid);
  close(outputEnds[1]);
  close(logEnds[1]);
  outputPipe = outputEnds[0];
  logPipe = logEnds[0];
}

Child::~Child() {
  if (hasEnded())
    return;
  kill(pid, SIGTERM);
  reap();
  for (int descriptor : {outputPipe, logPipe})
    if (descriptor >= 0)
      close(descriptor);
}

static void reapOrphans() {
  for (siginfo_t ended{};
       waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
       ended.si_pid != 0 && !ownedChildren.contains(ended.si_pid);
       ended = {})
    waitpid(ended.si_pid, nullptr, 0);
}

void Child::reap() {
  CG_ASSERT(pid > 0 && "otherwise this would wait for any child");
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
    ;
  ownedChildren.erase(std::exchange(pid, -1));
  reapOrphans();
  exitOnWriteFailure();
}

void Child::collect(int &descriptor) {
  char buffer[1 << 16];
  ssize_t count = read(descriptor, buffer, sizeof(buffer));
  if (count > 0) {
    std::string piece(buffer, count);
    if (filter)
      filter(piece, descriptor == logPipe);
    (descriptor == logPipe ? log : output) += piece;
    // LLVM writes dumps a word at a time. To wake for each takes far longer.
    if (constexpr ssize_t fewBytes = 4096; filter && count < fewBytes)
      usleep(500);
  } else if (count == 0 || errno != EINTR) {
    close(descriptor);
    descriptor = -1;
  }
  constexpr size_t kept = 1 << 20;
  if (log.size() > 4 * kept)
    log.erase(kept, log.size() - 2 * kept);
  if (outputPipe < 0 && logPipe < 0)
    reap();
}

bool Child::waitForAny(std::span<Child *const> children) {
  // The time-out covers an interrupt that comes just before `poll`.
  constexpr int pollMilliseconds = 200;
  while (!getInterrupt()) {
    std::vector<pollfd> pipes;
    for (Child *child : children)
      for (int descriptor : {child->outputPipe, child->logPipe})
        pipes.push_back({descriptor, POLLIN, 0});
    if (poll(pipes.data(), pipes.size(), pollMilliseconds) <= 0)
      continue;
    for (size_t i = 0; i < pipes.size(); ++i) {
      Child &child = *children[i / 2];
      if (!pipes[i].revents)
        continue;
      child.collect(i % 2 ? child.logPipe : child.outputPipe);
      if (child.hasEnded())
        return true;
    }
  }
  return false;
}

bool Child::wait() {
  Child *self = this;
  return hasEnded() || waitForAny({&self, 1});
}

void cg::adoptOrphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

void cg::waitForOrphans() {
  while (::wait(nullptr) > 0 || errno == EINTR)
    ;
}

std::shared_ptr<void> cg::mapSharedMemory(size_t size) {
  void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    giveUp("cannot map shared memory");
  return {memory, [size](void *start) { munmap(start, size); }};
}
