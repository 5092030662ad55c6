// How the lanes of a warp hold matrices. They form 8 groups of 4 lanes. A group
// holds a row of A, C or D, or a column of B, and each of its lanes one
// register's worth of it.

#ifndef CG_INTERPRETER_NVIDIA_WARPMATRICES_H
#define CG_INTERPRETER_NVIDIA_WARPMATRICES_H

#include "Interpreter/Ops/MatrixUnit.h"
#include "Ptx.h"

namespace cg::interp {

/// The holder of element `along` of line `line`, in a matrix of `lines` lines.
Holder locateInWarp(int64_t line, int64_t along, int64_t lines,
                    int64_t perRegister);

inline int64_t countPerRegister(ScalarType type) {
  return std::max(32U / type.getWidth(), 1U);
}

/// `fragment` as a factor of `type`.
MatrixOperand getFactor(Reg fragment, const PtxType &type,
                        decltype(MatrixOperand::layout) layout);
/// As `emitMatrixProduct`. If it `saturates`, integer sums stop at the ends of
/// their type, and its sums must be its result.
void emitTensorCoreProduct(Decoder &d, MatrixProduct product, bool saturates);

/// Moves tiles of 8 rows of 16 bytes between memory and a warp. Lane `8 * i +
/// j` accesses row `j` of tile `i`, and each lane holds one register of each
/// tile.
struct TileTransfer {
  Reg fragment;
  int64_t perRegister;
  bool isTransposed, isStore;
  std::function<bool(Thread &, llvm::MutableArrayRef<Slot>)> accessRow;
};
void emitTileTransfer(Decoder &d, const TileTransfer &transfer);

} // namespace cg::interp

#endif // CG_INTERPRETER_NVIDIA_WARPMATRICES_H
