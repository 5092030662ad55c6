// AMD's intrinsics. A rocdl op and the `llvm.amdgcn.*` call that it translates
// to are one `IntrinsicCall`, and have one handler.

#ifndef CG_INTERPRETER_AMD_INTRINSICS_H
#define CG_INTERPRETER_AMD_INTRINSICS_H

#include "Interpreter/Core/Decoder.h"

namespace cg::interp::amd {

struct IntrinsicCall {
  mlir::Value operator[](llvm::StringRef parameter) const {
    return values.lookup(parameter);
  }
  /// An immediate, or 0 if the intrinsic has none of that name.
  uint64_t getNumber(llvm::StringRef parameter) const {
    return numbers.lookup(parameter);
  }
  mlir::Value getResult() const { return op->getResult(0); }

  mlir::Operation *op;
  /// As in `mfma.f32.16x16x16f16`. Overloaded types may follow.
  llvm::StringRef name;
  llvm::StringMap<mlir::Value> values = {};
  llvm::StringMap<uint64_t> numbers = {};
};

struct Intrinsic {
  /// It stands for all names that start with these words.
  std::string name;
  /// As in `value #mask -> result`. `#` marks an immediate, which a rocdl op
  /// may hold in an attribute of that name.
  llvm::StringRef parameters;
  std::function<void(Decoder &, const IntrinsicCall &)> decode;
};
using Intrinsics = std::vector<Intrinsic>;

/// `name` is as in `llvm.amdgcn.ballot.i64`. Returns false, having emitted
/// nothing, unless it is known and `op` has the operands and results for it.
bool emitIntrinsic(Decoder &d, mlir::Operation *op, llvm::StringRef name);

// Each part has intrinsics, and the amdgpu ops that stand for them.
void addBufferIntrinsics(Intrinsics &intrinsics);
void addBufferOps(OpTable &table);
void addFloatPartIntrinsics(Intrinsics &intrinsics);
void addLaneIntrinsics(Intrinsics &intrinsics);
void addLaneOps(OpTable &table);
void addMatrixIntrinsics(Intrinsics &intrinsics);
void addMatrixOps(OpTable &table);
/// Ids, barriers, hints and math.
void addScalarIntrinsics(Intrinsics &intrinsics);

/// As in `gfx942`, from the ops around `op`; empty if they name none.
std::string findChip(mlir::Operation *op);

} // namespace cg::interp::amd

#endif // CG_INTERPRETER_AMD_INTRINSICS_H
