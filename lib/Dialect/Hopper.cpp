#include "Hopper.h"

#include "mlir/IR/TypeUtilities.h"

#include "Dialect/HopperDialect.cpp.inc"
#define GET_OP_CLASSES
#include "Dialect/HopperOps.cpp.inc"

void cg::hopper::HopperDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/HopperOps.cpp.inc"
      >();
}

bool cg::hopper::canMap(mlir::MemRefType type) {
  return type.hasStaticShape() && type.getLayout().isIdentity() &&
         type.getRank() >= 2 && type.getRank() <= 5 &&
         type.getNumElements() > 0 && type.getShape().back() % 8 == 0 &&
         *llvm::max_element(type.getShape()) <= INT32_MAX;
}

bool cg::hopper::isBlock(llvm::ArrayRef<int64_t> box,
                         llvm::ArrayRef<int64_t> steps) {
  auto isWithinLimits = [](int64_t size, int64_t step) {
    return size >= 1 && size <= blockSide && step >= 1 && step <= 8 &&
           size * step <= 256;
  };
  return !box.empty() && box.size() <= 5 &&
         llvm::all_of_zip(box, steps, isWithinLimits) &&
         box.back() == blockSide && steps.back() == 1 &&
         llvm::product_of(box) == blockElements;
}

static mlir::LogicalResult verifyBlock(auto op, mlir::MemRefType type) {
  if (!cg::hopper::canMap(type))
    return op.emitOpError("needs a dense buffer of rank 2 to 5, with rows of "
                          "a multiple of 16 bytes");
  if (std::ssize(op.getBox()) != type.getRank() ||
      !cg::hopper::isBlock(op.getBox(), op.getSteps()))
    return op.emitOpError("needs a box of the buffer's rank that is 64 rows of "
                          "64 adjacent elements, and at most 256 long");
  return mlir::success();
}

mlir::LogicalResult cg::hopper::TensorMapOp::verify() {
  return verifyBlock(*this, getSource().getType());
}

mlir::LogicalResult cg::hopper::LoadBlockOp::verify() {
  if (std::ssize(getIndices()) != getMap().getType().getRank())
    return emitOpError("needs an index for each dimension");
  return verifyBlock(*this, getMap().getType());
}
