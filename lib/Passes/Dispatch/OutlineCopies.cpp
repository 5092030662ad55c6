#include "Passes.h"

#include "Names.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "Passes/Preprocess/Generics.h"

namespace cg {
#define GEN_PASS_DEF_OUTLINECOPIESPASS
#include "Passes/Dispatch/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Strategies apply to a linalg op, so a kernel that only stores what it loads
/// gets one. Canonicalization takes such an op away.
static void copyByGeneric(gpu::LaunchOp launch) {
  auto stores =
      collectKernelOps<bufferization::MaterializeInDestinationOp>(launch);
  if (stores.size() != 1 || !hasOneThread(launch))
    return;
  auto store = stores.front();
  auto load = store.getSource().getDefiningOp<bufferization::ToTensorOp>();
  if (!load || !isa<MemRefType>(store.getDest().getType()) ||
      mayOverlap(load.getBuffer(), store.getDest()))
    return;
  OpBuilder builder(store);
  Location loc = store.getLoc();
  SmallVector<OpFoldResult> sizes =
      memref::getMixedSizes(builder, loc, store.getDest());
  Value empty = tensor::EmptyOp::create(builder, loc, sizes,
                                        getElementTypeOrSelf(store.getDest()));
  store.getSourceMutable().assign(
      createElementMove(builder, loc, load,
                        builder.getMultiDimIdentityMap(sizes.size()), empty)
          .getResult(0));
}

static func::FuncOp createCopyKernel(memref::CopyOp copy, const Twine &name) {
  OpBuilder builder(copy.getContext());
  Location loc = copy.getLoc();
  auto function = func::FuncOp::create(
      loc, name.str(), builder.getFunctionType(copy->getOperandTypes(), {}));
  function.setPrivate();
  function.setNoInline(true);
  setAccess(function, 0, Access::Read);
  setAccess(function, 1, Access::Write);
  builder.setInsertionPointToStart(function.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder, loc));
  createSerialLaunch(builder, loc);
  storeTensor(builder, loc, loadTensor(builder, loc, function.getArgument(0)),
              function.getArgument(1))
      .setRestrict(true);
  return function;
}

namespace {
struct OutlineCopies final : cg::impl::OutlineCopiesPassBase<OutlineCopies> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto host : llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      Block::iterator position = std::next(host->getIterator());
      unsigned number = 0;
      for (auto copy : llvm::to_vector(host.getOps<memref::CopyOp>())) {
        if (!llvm::all_of(copy->getOperandTypes(), llvm::IsaPred<MemRefType>))
          continue;
        func::FuncOp kernel = createCopyKernel(
            copy, host.getName() + "_copy_" + Twine(number++) +
                      describeExtents(copy.getSource().getType().getShape()));
        symbols.insert(kernel, position);
        IRRewriter(copy).replaceOpWithNewOp<func::CallOp>(copy, kernel,
                                                          copy->getOperands());
      }
    }
    getOperation().walk(copyByGeneric);
  }
};
} // namespace
