// The cg_hopper dialect.

#ifndef CG_DIALECT_HOPPER_H
#define CG_DIALECT_HOPPER_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

#include "Dialect/HopperDialect.h.inc"
#define GET_OP_CLASSES
#include "Dialect/HopperOps.h.inc"

namespace cg::hopper {

constexpr int64_t blockSide = 64;
constexpr int64_t blockElements = blockSide * blockSide;
constexpr int64_t blockBytes = 2 * blockElements;
constexpr int64_t blockAlignment = 1024;
constexpr int64_t warpgroupSize = 128;

/// Whether a tensor map can describe a buffer of `type`, if that is aligned.
bool canMap(mlir::MemRefType type);

/// Whether the copy engine can fetch a block as `box` elements, `steps` apart.
bool isBlock(llvm::ArrayRef<int64_t> box, llvm::ArrayRef<int64_t> steps);

} // namespace cg::hopper

#endif // CG_DIALECT_HOPPER_H
