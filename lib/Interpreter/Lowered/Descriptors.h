// Where values of the higher dialects meet their lowered forms. A memref is a
// descriptor there, or a bare pointer.

#ifndef CG_INTERPRETER_LOWERED_DESCRIPTORS_H
#define CG_INTERPRETER_LOWERED_DESCRIPTORS_H

#include "Interpreter/Core/Decoder.h"

namespace cg::interp {

/// Emits the conversion of `values` to the lowered `types`, and gives the
/// places of the results. Emits nothing if those are no form of the values.
std::optional<Places> emitLowering(Decoder &d, mlir::ValueRange values,
                                   mlir::TypeRange types);

/// Emits an unrealized cast in either direction, or returns false.
bool emitLoweringCast(Decoder &d, mlir::ValueRange from, mlir::ValueRange to);

/// Sets `view` to the memref whose descriptor has `fields`, with numbers of the
/// type `index`.
bool readDescriptor(Thread &t, llvm::ArrayRef<Slot> fields, ScalarType index,
                    ElementLayout element, View &view);
/// Sets `view` to the memref whose descriptor lies at `pointer`.
bool loadDescriptor(Thread &t, const Slot &rank, const Slot &pointer,
                    ElementLayout element, View &view);

} // namespace cg::interp

#endif // CG_INTERPRETER_LOWERED_DESCRIPTORS_H
