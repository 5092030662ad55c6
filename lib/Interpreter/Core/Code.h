// The decoded form of a function: linked instructions over numbered registers.

#ifndef CG_INTERPRETER_CORE_CODE_H
#define CG_INTERPRETER_CORE_CODE_H

#include "Interpreter/Numerics/Scalar.h"
#include "mlir/IR/Operation.h"

#include <atomic>
#include <deque>
#include <memory>

namespace cg::interp {

class Thread;

/// Consecutive slots of a frame: one for a scalar, one an element for a vector.
struct Reg {
  uint32_t first = 0;
  uint32_t count = 0;

  Reg slice(uint32_t offset, uint32_t length) const {
    return {first + offset, length};
  }
};
using Regs = llvm::SmallVector<Reg, 4>;

/// The place in a frame of a memref or a tensor.
struct ViewReg {
  uint32_t number = 0;
  /// Set where a tensor is used for the last time, so that it may be moved.
  bool lastUse = false;
};

/// The place of a value of any type.
struct Place {
  Reg reg;
  std::optional<ViewReg> view;
};
using Places = llvm::SmallVector<Place, 2>;

struct Instruction {
  virtual ~Instruction() = default;
  /// Returns what to run next, or null if the thread stops here.
  virtual const Instruction *run(Thread &thread) const = 0;

  const Instruction *next = nullptr;
  mlir::Operation *op = nullptr;
  /// Steps charged for running it.
  uint32_t cost = 1;
  /// Its position in the function.
  uint32_t order = 0;
  /// The taint of the undefined values that it makes, once it has made one.
  mutable std::atomic<Taint> taint = 0;
};

/// The target of a jump, which may be decoded after the jump.
struct Label {
  const Instruction **target = nullptr;

  const Instruction *operator*() const { return *target; }
};

struct Function {
  Places parameters;
  uint32_t slotCount = 0;
  uint32_t viewCount = 0;
  /// Slots that are set once, when a frame is made.
  std::vector<std::pair<uint32_t, Slot>> constants;
  /// The first is the entry.
  std::vector<std::unique_ptr<Instruction>> instructions;
  std::deque<const Instruction *> labels;
};

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_CODE_H
