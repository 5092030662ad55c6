// A thread of the interpreted program: the host's, or one of a workgroup.
//
// Here and in all code that runs on a thread, a `bool` result of false means
// that the thread has failed and its worker holds the reason.

#ifndef CG_INTERPRETER_CORE_THREAD_H
#define CG_INTERPRETER_CORE_THREAD_H

#include "Machine.h"
#include "Races.h"

namespace cg::interp {

class Workgroup;
struct Collective;

/// The registers of one call.
struct Frame {
  const Function *function = nullptr;
  ZeroedArray<Slot> slots;
  std::vector<View> views;
  /// Where the caller goes on, and takes the results.
  const Instruction *returnTo = nullptr;
  llvm::ArrayRef<Place> results;
  Reservation reservation;
};

/// An asynchronous copy that has read its source and not yet written.
struct PendingCopy {
  const Instruction *start;
  View source, destination;
  int64_t sourcePosition, position;
  /// How many scalars it reads.
  int64_t sourceCount;
  llvm::SmallVector<Slot, 8> scalars;
  /// How many groups had been committed before it.
  int64_t group;
};

class Thread {
public:
  enum class State { Ready, Waiting, Finished, Failed };

  explicit Thread(Worker &worker) : worker(worker), machine(worker.machine) {}
  Thread(Thread &&) = default;

  llvm::MutableArrayRef<Slot> operator[](Reg reg) const {
    return {slots + reg.first, reg.count};
  }
  View &operator[](ViewReg reg) const { return views[reg.number]; }
  Slot &scalar(Reg reg) const { return slots[reg.first]; }
  /// Sets `to` to the view in `from`, which it empties if that is a last use.
  void pass(ViewReg from, View &to) const;

  /// Fails if `slot` is undefined. `use` completes "a value is used ...".
  bool requireDefined(Slot slot, const char *use) {
    return !slot.taint || failUndefined(slot.taint, use);
  }
  /// Reads indices or sizes, which must be defined.
  bool readIndices(llvm::ArrayRef<Reg> regs, Indices &values);
  /// The taint for the memory that the current op leaves unset.
  Taint getUninitializedTaint();
  /// The taint for a result that the current op does not define.
  Taint getPoisonTaint(const char *reason);

  /// Stops the thread at the current op. Always returns false.
  bool fail(FailureKind kind, const llvm::Twine &detail,
            std::vector<Note> notes = {});
  /// Fails with the message that `what` does not fit in the memory budget.
  bool failOutOfMemory(const llvm::Twine &what);
  /// Fails with the message that `what` does not fit in the step budget.
  bool failOutOfSteps(const llvm::Twine &what);
  /// As in "thread (1, 0, 0) of workgroup (0, 0, 0)"; empty for the host.
  std::string describe() const;

  bool spend(int64_t steps) {
    return (worker.steps += steps) < worker.nextCheck || checkSteps();
  }
  /// Fails at once if `steps` more would exhaust the budget.
  bool expectSteps(int64_t steps);

  /// Makes a frame for `function` the current one.
  bool pushFrame(const Function &function);
  void popFrame();
  Frame &getFrame() { return frames.back(); }
  /// The frame below the current one, or null.
  Frame *getCallerFrame();

  /// Runs from `pc` until the thread finishes, fails, waits or gives way.
  void resume();
  /// Runs code from `Decoder::decodeNested` to its end.
  bool runNested(Label body);
  /// Whether `resume` may return in the middle of the current code.
  bool canPause() const;

  Worker &worker;
  Machine &machine;
  /// The instruction that runs, or that the thread waits at.
  const Instruction *pc = nullptr;
  State state = State::Ready;
  const Collective *waitingAt = nullptr;

  /// Null on the host.
  Workgroup *workgroup = nullptr;
  /// Its number in the workgroup, x varying fastest.
  int64_t linearId = 0;
  Accessor accessor;
  SyncPoint point;
  /// How many consecutive threads share the iteration of the mapped loop that
  /// it is in; 0 outside such loops.
  int64_t team = 0;
  /// The current iteration of each enclosing parallel loop that is checked.
  llvm::SmallVector<const Indices *, 2> iterations;

  std::vector<PendingCopy> pendingCopies;
  int64_t committedGroups = 0;

private:
  bool failUndefined(Taint taint, const char *use);
  bool checkSteps();
  Taint getTaint(FailureKind kind, const char *reason);

  Slot *slots = nullptr;
  View *views = nullptr;
  std::vector<Frame> frames;
  unsigned nesting = 0;
};

/// Copies values from one frame to another.
void copyValues(const Frame &from, llvm::ArrayRef<Place> sources, Frame &to,
                llvm::ArrayRef<Place> destinations);
/// As `copyValues`, but tensors at their last use are moved.
void moveValues(Frame &from, llvm::ArrayRef<Place> sources, Frame &to,
                llvm::ArrayRef<Place> destinations);

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_THREAD_H
