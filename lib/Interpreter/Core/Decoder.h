// Turns a function into instructions, once, before it runs.

#ifndef CG_INTERPRETER_CORE_DECODER_H
#define CG_INTERPRETER_CORE_DECODER_H

#include "Support/Assert.h"
#include "Workgroup.h"
#include "mlir/IR/AffineMap.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/StringSet.h"

namespace cg::interp {

class Decoder;

/// Maps each supported op to the function that decodes it.
class OpTable {
public:
  using Handler = std::function<void(Decoder &, mlir::Operation *)>;

  template <typename... Ops>
  void add(void (*...decode)(Decoder &, Ops)) {
    (addAll<Ops>(
         [decode](Decoder &d, auto *op) { decode(d, llvm::cast<Ops>(op)); }),
     ...);
  }
  /// Gives several ops one handler.
  template <typename... Ops>
  void addAll(const Handler &handler) {
    (addHandler(mlir::TypeID::get<Ops>(), handler), ...);
  }
  /// For the op of this name, whether or not it is registered.
  void add(llvm::StringRef name, Handler handler);
  /// For the ops that `matches` accepts and that have no handler of their own.
  void addFallback(bool (*matches)(mlir::Operation *), Handler handler);

  /// For an op that returns from a function or a region with its operands, and
  /// has no interface that says so.
  void addExit(llvm::StringRef name) { exits.insert(name); }

  const Handler *find(mlir::Operation *op) const;
  /// The handler of `Op`, for an op that means the same.
  template <typename Op>
  Handler get() const {
    return handlers.at(mlir::TypeID::get<Op>());
  }
  bool isExit(mlir::Operation *op) const;

private:
  void addHandler(mlir::TypeID id, Handler handler);

  llvm::DenseMap<mlir::TypeID, Handler> handlers;
  llvm::StringMap<Handler> named;
  llvm::StringSet<> exits;
  std::vector<std::pair<bool (*)(mlir::Operation *), Handler>> fallbacks;
};

/// It starts with the ops of `Ops/`. Add others before anything is interpreted.
OpTable &getOpTable();

/// Whether values of `type` are views, not slots.
bool isView(mlir::Type type);
/// Whether registers can hold values of `type`.
bool isSupported(mlir::Type type);

/// Decodes `function` and all that it calls and launches.
const Function &decodeProgram(Machine &machine, const OpTable &table,
                              mlir::Operation *function);

class Decoder {
public:
  /// Functions that are referred to and not yet decoded.
  using Worklist = std::vector<mlir::Operation *>;

  Decoder(Machine &machine, const OpTable &table, Worklist &worklist,
          Function &function);

  /// Decodes a function, a `gpu.func` or the body of a `gpu.launch`.
  void decodeFunction(mlir::Operation *op);
  /// The code for such an op, which is complete by the time it runs.
  const Function *getFunction(mlir::Operation *op);

  // Registers. A value gets its own when it is first asked for.

  Reg reg(mlir::Value value);
  Regs regs(mlir::ValueRange values);
  Reg index(mlir::OpFoldResult value);
  Regs indices(llvm::ArrayRef<mlir::OpFoldResult> values);
  /// The extents of `shape`, with `dynamicSizes` for the dynamic ones.
  Regs sizes(llvm::ArrayRef<int64_t> shape, mlir::ValueRange dynamicSizes);
  Reg constant(int64_t value);
  Reg constants(llvm::ArrayRef<Slot> slots);
  Reg temporary(uint32_t count = 1);
  ViewReg view(mlir::Value value);
  /// As `view`, for an operand that the current op may consume.
  ViewReg consume(mlir::Value value);
  Places places(mlir::ValueRange values);
  /// As `places`, for operands that the current op may consume.
  Places consumeAll(mlir::ValueRange values);
  /// Defines `value` as the contents of `reg`, at no cost if possible.
  void alias(mlir::Value value, Reg reg);

  // Instructions.

  /// Appends an instruction that calls `action(thread)`. That returns nothing,
  /// or whether it succeeded, or the instruction to run next.
  template <typename Action>
  void emit(Action action) {
    append(std::make_unique<ActionInstruction<Action>>(std::move(action)));
  }
  /// Prices the current op's next instructions as touching `count` scalars.
  void setCost(int64_t count);
  void emitCollective(Collective collective);
  void emitCopy(Reg from, Reg to);
  /// Assigns all of `from` to `to` at once.
  void emitMoves(mlir::ValueRange from, mlir::ValueRange to);
  /// Moves the last values of a loop's arguments `from` to its `results`.
  void emitResults(mlir::ValueRange from, mlir::ValueRange results);
  /// Computes `expr` over `dims` and `symbols`.
  Reg emitAffine(mlir::AffineExpr expr, llvm::ArrayRef<Reg> dims,
                 llvm::ArrayRef<Reg> symbols = {});
  Regs emitAffine(mlir::AffineMap map, llvm::ArrayRef<Reg> operands);
  /// The current op fails if it is reached.
  void emitFailure(FailureKind kind, const llvm::Twine &detail);
  /// The current op, in the form that `what` describes, is unsupported.
  void emitUnsupported(const llvm::Twine &what);

  // Control flow.

  Label makeLabel();
  /// Points `label` at the next instruction.
  void bind(Label label);
  Label getLabel(mlir::Block *block);
  void emitJump(Label target);
  /// Jumps if the i1 `condition` is false.
  void emitJumpUnless(Reg condition, Label target);
  /// Goes before a loop that has no trip count; `header` identifies it.
  void emitLoopEntry(mlir::Block *header);
  /// Goes back to `target` in such a loop. Fails if the loop seems endless, and
  /// now and then gives way to the threads that it may be waiting for.
  void emitLoopRepeat(mlir::Block *header, Label target);

  /// Decodes the ops of `block` but for its terminator.
  void decodeBody(mlir::Block &block);
  /// Decodes `op`, which `decodeBody` left out.
  void decodeOp(mlir::Operation *op);
  /// Assigns the operands of `block`'s terminator, less the first `skip`.
  void emitYield(mlir::Block &block, mlir::ValueRange to, unsigned skip = 0);
  /// Decodes a region of any number of blocks that yields to `results`.
  void decodeRegion(mlir::Region &region, mlir::ValueRange results);
  /// Sets aside what `decode` emits, to be run by `Thread::runNested`.
  Label decodeNested(llvm::function_ref<void()> decode);
  /// Ends the life of the stack allocations directly within `scope`.
  void emitStackRelease(mlir::Operation *scope);

  mlir::Operation *getCurrentOp() const { return currentOp; }

  Machine &machine;
  mlir::DominanceInfo dominance;

private:
  template <typename Action>
  struct ActionInstruction final : Instruction {
    explicit ActionInstruction(Action action) : action(std::move(action)) {}
    const Instruction *run(Thread &thread) const override {
      using Result = decltype(action(thread));
      if constexpr (std::is_void_v<Result>) {
        action(thread);
        return next;
      } else if constexpr (std::is_same_v<Result, bool>) {
        return action(thread) ? next : nullptr;
      } else {
        return action(thread);
      }
    }
    Action action;
  };

  void append(std::unique_ptr<Instruction> instruction);
  void decodeBlocks(mlir::Region &region,
                    llvm::function_ref<void(mlir::Block &)> decodeExit);
  void emitAttributions(mlir::Operation *op);
  void emitReturn(mlir::Operation *terminator);
  void emitMove(const Place &from, const Place &to);
  bool checkTypes(mlir::Operation *op);
  Reg getLoopState(mlir::Block *header);

  const OpTable &table;
  Worklist &worklist;
  Function &function;
  mlir::Operation *currentOp = nullptr;
  uint32_t currentCost = 1;
  llvm::DenseMap<mlir::Value, Reg> valueRegs;
  llvm::DenseMap<mlir::Value, uint32_t> valueViews;
  std::map<int64_t, Reg> constantRegs;
  llvm::DenseMap<mlir::Block *, Label> blockLabels;
  llvm::DenseMap<mlir::Block *, Reg> loopStates;
  llvm::SmallVector<Label> pendingLabels;
};

/// Whether `op` applies scalar semantics to each element of a tensor or memref.
bool mapsOverViews(mlir::Operation *op);
/// Emits a loop over the elements, around what `handler` emits for scalars.
void emitMapOverViews(Decoder &d, mlir::Operation *op,
                      const OpTable::Handler &handler);

/// The values from outside that the regions of `op` use.
llvm::SmallVector<mlir::Value> getCaptures(mlir::Operation *op);

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_DECODER_H
