#include "cg/Dialect/Hopper.h"

#include "mlir/IR/TypeUtilities.h"

#include "cg/Dialect/HopperDialect.cpp.inc"
#define GET_OP_CLASSES
#include "cg/Dialect/HopperOps.cpp.inc"

void cg::hopper::HopperDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "cg/Dialect/HopperOps.cpp.inc"
      >();
}

bool cg::hopper::canMap(mlir::MemRefType type) {
  return type.hasStaticShape() && type.getLayout().isIdentity() &&
         type.getRank() >= 2 && type.getRank() <= 5 &&
         type.getNumElements() > 0 && type.getShape().back() % 8 == 0 &&
         *llvm::max_element(type.getShape()) <= INT32_MAX;
}

static mlir::LogicalResult
verifyBlockRows(mlir::Operation *op, mlir::MemRefType type, uint64_t rows) {
  if (!cg::hopper::canMap(type))
    return op->emitOpError("needs a dense buffer of rank 2 to 5, with rows of "
                           "a multiple of 16 bytes");
  if (rows >= uint64_t(type.getRank() - 1))
    return op->emitOpError("needs its rows along a dimension before the last");
  return mlir::success();
}

mlir::LogicalResult cg::hopper::TensorMapOp::verify() {
  return verifyBlockRows(*this, getSource().getType(), getRows());
}

mlir::LogicalResult cg::hopper::LoadBlockOp::verify() {
  if (std::ssize(getIndices()) != getMap().getType().getRank())
    return emitOpError("needs an index for each dimension");
  return verifyBlockRows(*this, getMap().getType(), getRows());
}
