// The instructions of NVIDIA's PTX ISA. Each has its meaning once, here in this
// folder; inline assembly, the nvvm dialect, LLVM's intrinsics, nvgpu and
// cg_hopper only say which instruction they stand for.

#ifndef CG_INTERPRETER_NVIDIA_PTX_H
#define CG_INTERPRETER_NVIDIA_PTX_H

#include "Interpreter/Core/Decoder.h"

namespace cg::interp {

constexpr int64_t warpLanes = 32;
constexpr int64_t warpgroupLanes = 4 * warpLanes;

/// One scalar, or the elements of a short vector.
struct PtxRegister {
  Reg reg;
  ScalarType type;
  bool isWritable = false;
  std::optional<int64_t> literal = {};
};

/// A register, a list of them, or none for the sink `_`. An address is its
/// register, and `[map, {coordinates}]` is two operands.
using PtxOperand = llvm::SmallVector<PtxRegister, 1>;

/// The registers of `values`, those of a struct member by member. The results
/// of the current op are writable.
PtxOperand getPtxOperand(Decoder &d, mlir::ValueRange values);
PtxOperand getPtxLiteral(Decoder &d, int64_t value);
/// A new register of an integer of `width` bits.
PtxOperand makePtxRegister(Decoder &d, unsigned width);

/// What a modifier such as `.s8` or `.tf32` says.
struct PtxType {
  static std::optional<PtxType> find(Decoder &d, llvm::StringRef name);

  llvm::StringRef name;
  ScalarType scalar;
  bool isSigned;
};

struct MatrixShape {
  /// As in `m16n8k16`.
  static std::optional<MatrixShape> parse(llvm::StringRef name);
  std::string str() const;

  int64_t m, n, k;
};

struct PtxInstruction {
  bool has(llvm::StringRef part) const {
    return llvm::is_contained(parts, part);
  }
  /// The first register of an operand. It has no slots if there is none.
  Reg operator[](size_t operand) const;
  std::optional<int64_t> getLiteral(size_t operand) const;

  /// The opcode and its modifiers, and those of them that are types or a shape.
  llvm::SmallVector<llvm::StringRef> parts;
  llvm::SmallVector<PtxType> types;
  std::optional<MatrixShape> shape;
  llvm::ArrayRef<PtxOperand> operands;
};

struct PtxDefinition {
  /// The start of the instruction's name.
  llvm::StringRef opcode;
  /// A letter for each operand: `s` for one scalar, `n` for a literal, `v` for
  /// a list, `d` for one scalar or the sink to write, and `D` for a list to
  /// write. Those after a `|` may be left out.
  llvm::StringRef signature;
  /// The modifiers that `emit` knows, other than types and a shape.
  llvm::StringRef modifiers;
  /// Returns false for a form that it lacks, and then another definition with
  /// this opcode or a shorter one is tried. Null if there is nothing to do.
  bool (*emit)(Decoder &, const PtxInstruction &);
};

llvm::ArrayRef<PtxDefinition> getBarrierInstructions();
llvm::ArrayRef<PtxDefinition> getCopyInstructions();
llvm::ArrayRef<PtxDefinition> getFloatInstructions();
llvm::ArrayRef<PtxDefinition> getIntegerInstructions();
llvm::ArrayRef<PtxDefinition> getWarpInstructions();
llvm::ArrayRef<PtxDefinition> getWarpMatrixInstructions();
llvm::ArrayRef<PtxDefinition> getWarpgroupInstructions();

/// Emits one instruction, or the failure that it is unsupported.
void emitPtx(Decoder &d, const llvm::Twine &opcode,
             llvm::ArrayRef<PtxOperand> operands = {});
/// Emits what `emitBody` does, for threads in which `predicate` is true or for
/// all if it is null.
void emitPredicated(Decoder &d, mlir::Value predicate,
                    llvm::function_ref<void()> emitBody);

/// Slots for the elements of `type` that the registers of `operand` hold. They
/// may be its own. Nothing unless each register holds whole elements.
std::optional<Reg> getElementSlots(Decoder &d, const PtxOperand &operand,
                                   ScalarType type);
/// Move between the registers and the slots from `getElementSlots`.
void emitUnpack(Decoder &d, const PtxOperand &operand, ScalarType type,
                Reg elements);
void emitPack(Decoder &d, Reg elements, ScalarType type,
              const PtxOperand &operand);

/// The pointer for an operand that is an address, perhaps a short one.
inline Slot readAddress(const Thread &t, Reg address) {
  return {widenSharedAddress(t, t.scalar(address).bits),
          t.scalar(address).taint};
}

/// Emits the address of the element of `memref` at `index`, where `count`
/// elements must lie; without an index, that of its start.
PtxOperand emitAddress(Decoder &d, mlir::Value memref, mlir::Value index = {},
                       int64_t count = 1);

} // namespace cg::interp

#endif // CG_INTERPRETER_NVIDIA_PTX_H
