#include "Signals.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <sys/time.h>
#include <unistd.h>

namespace {
class SignalStack {
public:
  SignalStack() {
    stack_t stack{.ss_sp = memory.get(), .ss_flags = 0, .ss_size = size};
    sigaltstack(&stack, nullptr);
  }
  ~SignalStack() {
    stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    sigaltstack(&none, nullptr);
  }

private:
  static constexpr size_t size = 1 << 18;
  std::unique_ptr<char[]> memory = std::make_unique_for_overwrite<char[]>(size);
};
} // namespace

void cg::installSignalStack() { static thread_local SignalStack stack; }

void cg::handleCrashes(void (*handler)(int, siginfo_t *, void *)) {
  installSignalStack();
  struct sigaction action = {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP})
    sigaction(signal, &action, nullptr);
}

void cg::dieFromSignal(int signal) {
  std::signal(signal, SIG_DFL);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, signal);
  sigprocmask(SIG_UNBLOCK, &blocked, nullptr);
  raise(signal);
  _exit(128 + signal);
}

static volatile std::sig_atomic_t notedInterrupt = 0;

void cg::noteInterrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int signal) { notedInterrupt = signal; };
  for (int signal : {SIGALRM, SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction before = {};
    // Under nohup, a hang-up stays ignored.
    if (sigaction(signal, &action, &before) == 0 && signal == SIGHUP &&
        before.sa_handler == SIG_IGN)
      sigaction(signal, &before, nullptr);
  }
}

int cg::getInterrupt() { return notedInterrupt; }

void cg::clearInterrupt() { notedInterrupt = 0; }

const char *cg::getSignalName(int signal) {
  static constexpr std::pair<int, const char *> names[] = {
      {SIGABRT, "SIGABRT"}, {SIGALRM, "SIGALRM"}, {SIGBUS, "SIGBUS"},
      {SIGFPE, "SIGFPE"},   {SIGHUP, "SIGHUP"},   {SIGILL, "SIGILL"},
      {SIGINT, "SIGINT"},   {SIGKILL, "SIGKILL"}, {SIGPIPE, "SIGPIPE"},
      {SIGSEGV, "SIGSEGV"}, {SIGSYS, "SIGSYS"},   {SIGTERM, "SIGTERM"},
      {SIGTRAP, "SIGTRAP"}, {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}};
  for (auto [number, name] : names)
    if (number == signal)
      return name;
  return "a signal";
}

void cg::raiseAlarmAfter(double seconds) {
  constexpr double year = 365 * 24 * 3600, second = 1e6;
  auto micros = int64_t(std::ceil(std::min(seconds, year) * second));
  itimerval timer{{}, {micros / int64_t(second), micros % int64_t(second)}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}
