// Having a last word when the process crashes or is told to stop.

#ifndef CG_SUPPORT_SIGNALS_H
#define CG_SUPPORT_SIGNALS_H

#include <csignal>

namespace cg {

/// Gives the calling thread a stack for signal handlers, so that they run after
/// a stack overflow too.
void installSignalStack();

/// Calls `handler` on each signal that means a crash. It has to end the
/// process; if it crashes itself, it is called again.
void handleCrashes(void (*handler)(int signal, siginfo_t *info, void *context));

/// Ends the process as `signal` would have without a handler.
[[noreturn]] void dieFromSignal(int signal);

/// From now on SIGINT, SIGTERM, SIGHUP and SIGALRM are only noted.
void noteInterrupts();

/// Has SIGALRM come after this long, or at the latest after a year.
void raiseAlarmAfter(double seconds);

/// The signal that was noted, or 0.
int getInterrupt();
void clearInterrupt();

/// Such as `SIGSEGV`. Safe in a signal handler.
const char *getSignalName(int signal);

} // namespace cg

#endif // CG_SUPPORT_SIGNALS_H
