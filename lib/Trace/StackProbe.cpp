#include "StackProbe.h"

#include <pthread.h>
#include <unistd.h>

using namespace mlir;
using namespace cg;

/// Null while its table changes, and on other threads.
static thread_local StackProbe *volatile activeProbe = nullptr;

StackProbe::StackProbe(std::atomic<int64_t> &found) : found(found) {
  pthread_attr_t attributes;
  void *stack = nullptr;
  size_t size = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &stack, &size);
  pthread_attr_destroy(&attributes);
  stackBegin = reinterpret_cast<uintptr_t>(stack);
  stackEnd = stackBegin + size;

  struct sigaction action = {};
  action.sa_sigaction = [](int, siginfo_t *, void *interrupted) {
    probe(interrupted);
  };
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigaction(SIGVTALRM, &action, nullptr);
  sigevent event = {};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGVTALRM;
  event._sigev_un._tid = gettid();
  constexpr timespec period{0, 50'000'000};
  itimerspec schedule{period, period};
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0)
    timer_settime(timer, 0, &schedule, nullptr);
}

StackProbe::~StackProbe() {
  activeProbe = nullptr;
  timer_delete(timer);
}

void StackProbe::watch(Operation *root) {
  activeProbe = nullptr;
  numbers.clear();
  int64_t number = 0;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    // A pass looks at constants for the sake of other ops.
    bool counts = op != root && !op->hasTrait<OpTrait::ConstantLike>();
    if (counts)
      numbers[reinterpret_cast<uintptr_t>(op)] = number;
    if (counts && op->getNumResults())
      numbers[reinterpret_cast<uintptr_t>(
          op->getResult(0).getAsOpaquePointer())] = number;
    ++number;
  });
  found = -1;
  activeProbe = this;
}

void StackProbe::probe(void *interrupted) {
  if (StackProbe *self = activeProbe)
    self->search(*static_cast<const ucontext_t *>(interrupted));
}

void StackProbe::search(const ucontext_t &interrupted) {
#if defined(__x86_64__)
  const auto &registers = interrupted.uc_mcontext.gregs;
  uintptr_t top = registers[REG_RSP];
#elif defined(__aarch64__)
  const auto &registers = interrupted.uc_mcontext.regs;
  uintptr_t top = interrupted.uc_mcontext.sp;
#else
  std::array<uintptr_t, 0> registers;
  uintptr_t top = stackEnd;
#endif
  auto isOp = [&](uintptr_t word) {
    // The map keeps the two largest numbers for itself.
    auto entry = word % alignof(Operation) ? numbers.end() : numbers.find(word);
    if (entry != numbers.end())
      found = entry->second;
    return entry != numbers.end();
  };
  if (llvm::any_of(registers, isOp))
    return;
  constexpr uintptr_t depthBytes = 1 << 16;
  top = llvm::alignTo(std::max(top, stackBegin), sizeof(uintptr_t));
  for (uintptr_t at = top; at < std::min(top + depthBytes, stackEnd);
       at += sizeof(uintptr_t))
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a register holds the address.
    if (isOp(*reinterpret_cast<const uintptr_t *>(at)))
      return;
}
