#include "Foreign/Leftovers.h"
#include "Foreign/Passes.h"
#include "Rocmlir.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"

namespace cg {
#define GEN_PASS_DEF_IMPORTROCMLIRPASS
#include "Foreign/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static WalkResult importKernel(func::FuncOp function) {
  if (function.isExternal() || !findForeignOp(function, Origin::Rocmlir))
    return WalkResult::advance();
  if (failed(convertMigraphx(function)) || failed(convertRock(function)))
    return WalkResult::interrupt();
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
  return WalkResult::advance();
}

namespace {
struct ImportRocmlir final : cg::impl::ImportRocmlirPassBase<ImportRocmlir> {
  void runOnOperation() override {
    if (getOperation().walk(importKernel).wasInterrupted() ||
        failed(refuseLeftovers(getOperation(), Origin::Rocmlir)))
      signalPassFailure();
  }
};
} // namespace
